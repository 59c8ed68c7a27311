"""Cutting a photo into overlapping tiles. The tiler knows no model."""

from dataclasses import dataclass
from itertools import groupby, pairwise, product

from crackdist.models.files import MIN_TILE_PX, TILE_MULTIPLE_PX
from crackdist.segment.arrays import HOST, Array, Arrays


@dataclass(frozen=True)
class Span:
    """A tile along one axis: it reads `start` to `stop`, and answers for `core`, in photo pixels."""

    start: int
    stop: int
    core: slice

    @property
    def core_in_tile(self) -> slice:
        return slice(self.core.start - self.start, self.core.stop - self.start)

    def counted_from(self, origin: int) -> Span:
        core = slice(self.core.start - origin, self.core.stop - origin)
        return Span(self.start - origin, self.stop - origin, core)


@dataclass(frozen=True)
class Tile:
    rows: Span
    columns: Span

    @property
    def core(self) -> tuple[slice, slice]:
        return self.rows.core, self.columns.core

    @property
    def core_in_tile(self) -> tuple[slice, slice]:
        return self.rows.core_in_tile, self.columns.core_in_tile

    def cut(self, rgb: Array, arrays: Arrays = HOST) -> Array:
        """Real pixels, and a mirror image of them for the last few past the photo's edge."""
        pixels = rgb[self.rows.start : self.rows.stop, self.columns.start : self.columns.stop]
        below = max(0, self.rows.stop - rgb.shape[0])
        beside = max(0, self.columns.stop - rgb.shape[1])
        return arrays.mirror(pixels, below, beside)

    def clear_halo(self, plane: Array) -> None:
        rows, columns = self.core_in_tile
        plane[: rows.start] = plane[rows.stop :] = plane[:, : columns.start] = plane[:, columns.stop :] = 0


@dataclass(frozen=True)
class Band:
    """Whole rows of tiles, which count their rows from the band's start."""

    rows: Span
    tiles: list[Tile]


def plan_tiles(size_hw: tuple[int, int], tile_px: int, halo_px: int) -> list[Tile]:
    """Equal tiles, as few and as small as will do, whose cores cover each pixel once.

    Every tile starts on the networks' coarsest stride, so a pixel meets the same filters in any tile.
    """
    rows, columns = (plan_spans(length_px, tile_px, halo_px) for length_px in size_hw)
    return [Tile(*spans) for spans in product(rows, columns)]


def group_bands(tiles: list[Tile], most_px: int) -> list[Band]:
    """Each reads at most `most_px` pixels, or a single row of tiles."""
    groups: list[list[Tile]] = []
    for rows, row in groupby(tiles, lambda tile: tile.rows):
        if not groups or (rows.stop - groups[-1][0].rows.start) * tiles[-1].columns.stop > most_px:
            groups.append([])
        groups[-1].extend(row)
    return [_as_band(group) for group in groups]


def _as_band(tiles: list[Tile]) -> Band:
    first, last = tiles[0].rows, tiles[-1].rows
    rows = Span(first.start, last.stop, slice(first.core.start, last.core.stop))
    return Band(rows, [Tile(tile.rows.counted_from(first.start), tile.columns) for tile in tiles])


def plan_spans(length_px: int, tile_px: int, halo_px: int) -> list[Span]:
    cell_px = TILE_MULTIPLE_PX
    cells, overlap = _divide_up(max(length_px, MIN_TILE_PX), cell_px), 2 * halo_px // cell_px
    count = max(1, _divide_up(cells - overlap, tile_px // cell_px - overlap))
    size = _divide_up(cells + (count - 1) * overlap, count)
    starts = [(cells - size) * index // max(count - 1, 1) * cell_px for index in range(count)]
    size_px = size * cell_px
    borders = [0, *((a + size_px + b) // 2 for a, b in pairwise(starts)), length_px]
    return [Span(start, start + size_px, slice(*borders[i : i + 2])) for i, start in enumerate(starts)]


def _divide_up(total: int, part: int) -> int:
    return -(-total // part)
