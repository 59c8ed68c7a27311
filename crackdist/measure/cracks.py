"""The cracks of one photo and their figures. Pixel (row r, column c) has its centre at x=c, y=r."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from crackdist.errors import InputError
from crackdist.measure.centre_lines import find_centre_lines
from crackdist.measure.figures import WidthFigures, as_seen_deg, orientations_deg, width_figures
from crackdist.measure.groups import Floats, Indices, group_bounds
from crackdist.measure.lines import Lines
from crackdist.measure.pieces import Pieces
from crackdist.measure.ranges import width_ranges_px
from crackdist.measure.rays import value_at
from crackdist.measure.skeleton import Skeleton
from crackdist.measure.sparse import blank_like
from crackdist.measure.traits import read_traits
from crackdist.measure.widths import Widths, measure_widths
from crackdist.models.files import ModelInfo, threshold_level

MEASURING_VERSION = 2  # raise it whenever the same photo and mask would give other figures
MIN_MEASURABLE_WIDTH_PX = 2.5  # below this the lens's blur decides the width
SURE_CONFIDENCE = 0.7
# A soft photo spreads a hairline wider than that, but leaves it faint: the fainter, the wider it can look.
_FAINT_CONTRASTS, _SPREAD_HAIRLINES_PX = (0.08, 0.22), (12, MIN_MEASURABLE_WIDTH_PX)
_SHARP_WIDTH_PER_BLUR = 5.5  # a spread hairline has about 3.5, and up to 5 in grain
# However dark the line, the correction for blur is good to about 0.3 px only from these widths on.
_SOFT_BLURS_PX, _CORRECTED_WIDTHS_PX = (0.85, 1.05, 3.1), (MIN_MEASURABLE_WIDTH_PX, 3.6, 12)
_CORNER_BEND_PX = 0.5  # a turn of 30° at one point

type Pattern = Literal["single", "branched", "network"]
type WidthSource = Literal["profile", "mixed", "mask"]


class MeasureSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    min_length_px: float = Field(default=30, ge=0, description="Shorter cracks are dropped.")
    max_gap_px: float = Field(default=20, ge=0, le=200, description="Longest gap bridged along one crack.")
    min_doubtful_length_px: float | None = Field(
        default=None, ge=0, description="Shorter cracks that the model doubts are dropped. None: its own."
    )

    def for_model(self, min_doubtful_length_px: float) -> Self:
        if self.min_doubtful_length_px is not None:
            return self
        return self.model_copy(update={"min_doubtful_length_px": min_doubtful_length_px})

    def keeps(self, crack: Crack, was_judged: bool = False) -> bool:
        is_unsure = crack.confidence is not None and crack.confidence < SURE_CONFIDENCE
        is_doubtful = crack.doubtful if was_judged else is_unsure
        return crack.length_px >= max(self.min_length_px, is_doubtful * (self.min_doubtful_length_px or 0))


@dataclass
class Branch:
    """The centre line between two junctions or ends, with the width at each point."""

    x_px: NDArray[np.float32]
    y_px: NDArray[np.float32]
    width_px: NDArray[np.float32]
    width_measured: NDArray[np.bool_]  # False where the mask stood in for the photo


@dataclass
class Crack:
    branches: list[Branch]
    length_px: float
    mean_width_px: float
    p95_width_px: float
    max_width_px: float
    area_px: float  # length times mean width: the opening itself, not the painted mask
    orientation_deg: float  # 0 horizontal, counter-clockwise as seen, under 180
    pattern: Pattern
    confidence: float | None  # the model's mean probability along the centre line, 0 to 1
    below_resolution: bool
    width_source: WidthSource
    measured_share: float  # of the length, with a width from the photo
    box_xyxy_px: tuple[int, int, int, int]  # mask[y0:y1, x0:x1] holds the crack
    widest_xy_px: tuple[float, float]
    widest_normal_deg: float  # the direction across the crack there, counted as orientation_deg is
    # Where the true widths lie; None in rows of result format 1.
    mean_width_low_px: float | None = None
    mean_width_high_px: float | None = None
    p95_width_low_px: float | None = None
    p95_width_high_px: float | None = None
    doubtful: bool = False  # left to a person, and out of every total until then
    traits: tuple[float, ...] = ()  # what a judge reads; none for a mask that no model made

    def shifted(self, right_px: int, down_px: int) -> Self:
        """From a window's coordinates to its photo's."""
        left, top, right, bottom = self.box_xyxy_px
        return replace(
            self,
            branches=[
                replace(each, x_px=each.x_px + right_px, y_px=each.y_px + down_px) for each in self.branches
            ],
            box_xyxy_px=(left + right_px, top + down_px, right + right_px, bottom + down_px),
            widest_xy_px=(self.widest_xy_px[0] + right_px, self.widest_xy_px[1] + down_px),
        )


@dataclass
class Measurement:
    cracks: list[Crack]  # by their topmost pixel, from the top of the photo down
    mask: NDArray[np.bool_]  # exactly the cracks that are not doubtful, with their bridged gaps


def measure_cracks(
    rgb: NDArray[np.uint8],
    mask: NDArray[np.bool_],
    settings: MeasureSettings,
    probability: NDArray[np.uint8] | None = None,
    valid: NDArray[np.bool_] | None = None,
    model: ModelInfo | None = None,
) -> Measurement:
    """Find the cracks in the mask and measure them in the photo.

    `probability` is the model's, with 255 for a sure crack; `valid` is False where the photo has no data.
    With `probability`, `model` joins pieces and judges each crack, where its file says how.
    Raises InputError for a mask that is nearly all crack, or speckle.
    """
    if mask.shape != rgb.shape[:2]:
        raise InputError(
            f"The mask's height and width are {mask.shape}, but the photo's are {rgb.shape[:2]}."
        )
    found = find_centre_lines(mask, valid, settings.max_gap_px, _faint_mask(probability, model))
    if found is None:
        return Measurement([], blank_like(mask, mask.shape))
    skeleton = found.skeleton
    # Following the photo can lengthen a line, but never by this much.
    mask_length_px = np.bincount(skeleton.piece, skeleton.lines.lengths_px)[skeleton.piece]
    skeleton = skeleton.only(mask_length_px >= max(0.7 * settings.min_length_px, 1))
    if not len(skeleton.piece):
        return Measurement([], blank_like(mask, mask.shape))
    widths = measure_widths(rgb, valid, skeleton, found.solid)
    crack_of = np.unique(skeleton.piece, return_inverse=True)[1][widths.lines.line_of]
    figures = width_figures(widths, crack_of)
    cracks = _describe(skeleton, widths, figures, crack_of, found.pieces, probability)
    judge = None
    if model and probability is not None:
        judge, traits = (
            model.judge,
            read_traits(rgb, probability, skeleton.lines.xy, widths, figures, crack_of),
        )
        doubts = judge.doubts(traits) if judge else np.zeros(len(traits), bool)
        for crack, own_traits, is_doubted in zip(
            cracks.values(), traits.tolist(), doubts.tolist(), strict=True
        ):
            crack.traits, crack.doubtful = tuple(own_traits), is_doubted
    cracks = {piece: crack for piece, crack in cracks.items() if settings.keeps(crack, judge is not None)}
    listed = [piece for piece, crack in cracks.items() if not crack.doubtful]
    return Measurement(list(cracks.values()), found.pieces.mask_of(listed, mask))


def _faint_mask(probability: NDArray[np.uint8] | None, model: ModelInfo | None) -> NDArray[np.bool_] | None:
    if probability is None or model is None or model.link_threshold is None:
        return None
    return probability >= threshold_level(min(model.link_threshold, model.threshold))


def _describe(
    skeleton: Skeleton,
    widths: Widths,
    figures: WidthFigures,
    crack_of: Indices,
    pieces: Pieces,
    probability: NDArray[np.uint8] | None,
) -> dict[int, Crack]:
    """The crack of each piece."""
    bounds = group_bounds(skeleton.piece)
    branches, branch_lengths_px = _branches(widths.lines, figures)
    lengths_px = np.add.reduceat(branch_lengths_px, bounds[:-1])
    orientations = orientations_deg(widths.lines, crack_of)
    normals_deg = as_seen_deg(widths.normal[figures.widest])
    confidences = _confidences(probability, skeleton.lines, crack_of)
    is_fine = figures.mean_px < _narrowest_resolved_px(figures)
    mean_ranges_px, p95_ranges_px = (width_ranges_px(figures, name, is_fine) for name in ("mean", "p95"))
    boxes = pieces.boxes_xyxy()
    cracks = {}
    for index, piece in enumerate(skeleton.piece[bounds[:-1]].tolist()):
        own_branches = branches[bounds[index] : bounds[index + 1]]
        mean_px, share = float(figures.mean_px[index]), float(figures.measured_share[index])
        cracks[piece] = Crack(
            branches=own_branches,
            length_px=float(lengths_px[index]),
            mean_width_px=mean_px,
            p95_width_px=float(figures.p95_px[index]),
            max_width_px=float(figures.max_px[index]),
            area_px=float(lengths_px[index]) * mean_px,
            orientation_deg=float(orientations[index]),
            pattern=_pattern(len(own_branches), pieces.cell_counts[piece]),
            confidence=None if confidences is None else float(confidences[index]),
            below_resolution=bool(is_fine[index]),
            width_source="mask" if share == 0 else "profile" if share == 1 else "mixed",
            measured_share=share,
            box_xyxy_px=tuple(boxes[piece].tolist()),
            widest_xy_px=(float(figures.widest_xy[index].real), float(figures.widest_xy[index].imag)),
            widest_normal_deg=float(normals_deg[index]),
            mean_width_low_px=mean_ranges_px[index][0],
            mean_width_high_px=mean_ranges_px[index][1],
            p95_width_low_px=p95_ranges_px[index][0],
            p95_width_high_px=p95_ranges_px[index][1],
        )
    return cracks


def _narrowest_resolved_px(figures: WidthFigures) -> Floats:
    """For each crack, the mean width below which its blur decides what is read."""
    spread_px = np.interp(figures.contrast, _FAINT_CONTRASTS, _SPREAD_HAIRLINES_PX)
    faint_px = np.minimum(_SHARP_WIDTH_PER_BLUR * figures.blur_px, spread_px)
    return np.maximum(faint_px, np.interp(figures.blur_px, _SOFT_BLURS_PX, _CORRECTED_WIDTHS_PX))


def _branches(lines: Lines, figures: WidthFigures) -> tuple[list[Branch], Floats]:
    """Every second point, with the ends, corners and widest, and the length along exactly those points."""
    kept = (lines.steps_from_ends[0] % 2 == 0) | (lines.bend_px(1) > _CORNER_BEND_PX)
    kept[lines.last] = kept[figures.widest] = True
    lines = lines.only(kept)
    x_px, y_px, width_px = np.array([lines.xy.real, lines.xy.imag, figures.width_px[kept]], np.float32)
    measured = figures.measured[kept]
    parts = map(slice, lines.first.tolist(), (lines.last + 1).tolist(), strict=True)
    return [
        Branch(x_px[part], y_px[part], width_px[part], measured[part]) for part in parts
    ], lines.lengths_px


def _confidences(probability: NDArray[np.uint8] | None, lines: Lines, crack_of: Indices) -> Floats | None:
    if probability is None:
        return None
    return np.bincount(crack_of, value_at(probability, lines.xy)) / (255 * np.bincount(crack_of))


def _pattern(branch_count: int, cell_count: int) -> Pattern:
    """A crack that only parts around one island and joins again has four branches, and is no network."""
    if cell_count >= 2 or (cell_count == 1 and branch_count > 4):
        return "network"
    return "single" if branch_count == 1 else "branched"
