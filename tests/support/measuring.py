"""Short ways to draw a scene and measure it."""

import numpy as np

from benchmarks.drawn_cracks import Stroke, draw, photograph
from crackdist.measure.cracks import MeasureSettings, measure_cracks

SHAPE = (380, 380)


def stroke(width_px, *points_xy, square_ends=False):
    return Stroke(np.array(points_xy, float), width_px, square_ends)


def measure_scene(grey, mask, **settings):
    return measure_cracks(photograph(grey), mask, MeasureSettings(**settings))


def measure_strokes(*strokes, mask_excess_px=4, **settings):
    return measure_scene(*draw(list(strokes), SHAPE, mask_excess_px), **settings).cracks


def only_crack(grey, mask):
    (crack,) = measure_scene(grey, mask).cracks
    return crack
