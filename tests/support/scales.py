import cv2
import numpy as np

from crackdist.scale.sources import choose_scale, read_scale_facts


def find_scale(photo, settings, row=None):
    """By way of JSON, as a result folder keeps the facts."""
    facts = read_scale_facts(photo, settings.with_row(row).marker_search)
    return choose_scale(facts.model_validate_json(facts.as_json()), settings, row)


def camera_view(size_wh, tilt_deg, turn_deg):
    """From the pixels of a square-on photo to those of a slanted one, with a lens that sees 53°."""
    width, height = size_wh
    lens = np.array([[width, 0, width / 2], [0, width, height / 2], [0, 0, 1]])
    pose = cv2.Rodrigues(np.radians([tilt_deg, 0, 0]))[0] @ cv2.Rodrigues(np.radians([0, 0, turn_deg]))[0]
    pose[:, 2] = (0, 0, 1)
    return lens @ pose @ np.linalg.inv(lens)
