"""A mosaic's tiles in groups, each a unit of work. They are those of a whole-image run."""

from dataclasses import dataclass
from itertools import batched, product

from crackdist.imaging.boxes import Box
from crackdist.segment.tiles import Span, Tile, plan_spans


@dataclass(frozen=True)
class Window:
    box: Box  # what its tiles read
    core: Box  # what they answer for
    rows: tuple[Span, ...]  # these two from the corner of `box`
    columns: tuple[Span, ...]

    @property
    def tiles(self) -> list[Tile]:
        return [Tile(*spans) for spans in product(self.rows, self.columns)]


def plan_windows(
    size_wh: tuple[int, int], tile_px: int, halo_px: int, window_px: int, is_tiled: bool
) -> list[Window]:
    """Of about `window_px` squared, and wide and low for a file stored in strips."""
    count = max(window_px // (tile_px - 2 * halo_px), 1)
    down = count if is_tiled else max(count // 3, 1)
    columns, rows = (plan_spans(length_px, tile_px, halo_px) for length_px in size_wh)
    groups = product(batched(rows, down, strict=False), batched(columns, count**2 // down, strict=False))
    return [_window(*spans, Box(0, 0, *size_wh)) for spans in groups]


def _window(rows: tuple[Span, ...], columns: tuple[Span, ...], whole: Box) -> Window:
    box = Box(columns[0].start, rows[0].start, columns[-1].stop, rows[-1].stop).cut_to(whole)
    return Window(
        box,
        Box(columns[0].core.start, rows[0].core.start, columns[-1].core.stop, rows[-1].core.stop),
        tuple(span.counted_from(box.top) for span in rows),
        tuple(span.counted_from(box.left) for span in columns),
    )
