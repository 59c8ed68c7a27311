"""Any box of a TIFF page, from only the tiles or strips ("segments") that it touches."""

from collections import OrderedDict
from collections.abc import Iterator

import numpy as np
from tifffile import COMPRESSION, PLANARCONFIG

from crackdist.imaging import tiff, zero_tails
from crackdist.imaging.boxes import Box
from crackdist.storage import Location

_KEPT_BYTES = 2**27
_KEPT_STRIP_BYTES = 2**28  # a strip spans the whole raster, so boxes side by side share it
_LARGEST_REQUEST_BYTES = 2**24
_LARGEST_GAP_BYTES = 2**16  # cheaper to read than to ask again


class Segments:
    def __init__(self, file: Location, page: tiff.Page) -> None:
        self._file, self._page = file, page
        self.whole = Box(0, 0, page.imagewidth, page.imagelength)
        self._width = page.tilewidth or page.imagewidth
        self._height = page.tilelength or page.rowsperstrip
        self._plane_count = page.samplesperpixel if page.planarconfig == PLANARCONFIG.SEPARATE else 1
        self._channel_count = page.samplesperpixel // self._plane_count
        self._dtype = np.dtype(np.uint8 if page.dtype == bool else page.dtype)
        self._row_bytes = self._width * self._channel_count * self._dtype.itemsize
        # (planes, rows, columns)
        shape = self._plane_count, -1, -(-page.imagewidth // self._width)
        self._offsets = np.array(page.dataoffsets, np.int64).reshape(shape)
        self._sizes = np.array(page.databytecounts, np.int64).reshape(shape)
        self._is_plain = (
            page.compression == COMPRESSION.NONE and page.bitspersample == 8 * self._dtype.itemsize
        )
        self._is_by_rows = self._is_plain and not page.is_tiled
        if self._is_by_rows:  # such a file is often a single strip
            strip, row = np.divmod(np.arange(page.imagelength), self._height)
            self._offsets = self._offsets[:, strip] + row[:, None] * self._row_bytes
            self._sizes = (self._sizes[:, strip] > 0) * self._row_bytes
            self._height = 1
        self.decoded_bytes = self._height * self._row_bytes  # of one segment
        self._kept_count = (_KEPT_BYTES if page.is_tiled else _KEPT_STRIP_BYTES) // self.decoded_bytes
        self._kept: OrderedDict[int, np.ndarray] = OrderedDict()

    @property
    def end_in_file(self) -> int:
        return int((self._offsets + self._sizes).max())

    def holds_data(self, box: Box) -> bool:
        """False where the file leaves out every segment of the box."""
        return bool(self._sizes[self._touched(box)].any())

    def written_boxes(self) -> Iterator[Box]:
        """Of every segment that the file holds, in a scattered order that is always the same."""
        for index in np.random.default_rng(0).permutation(np.flatnonzero(self._sizes[0])):
            yield self._place_of(int(index))[1].cut_to(self.whole)

    def read(self, box: Box, absent: float = 0) -> np.ndarray:
        """(H, W, C). Segments that the file leaves out have the value `absent`."""
        channels = np.full((*box.size_hw, self._page.samplesperpixel), absent, self._dtype)
        touched = self._touched(box)
        places = np.nonzero(self._sizes[touched])
        indices = np.ravel_multi_index(
            [at + (s.start or 0) for at, s in zip(places, touched, strict=True)], self._sizes.shape
        )
        for index, samples in self._decoded(indices.tolist()):
            plane, place = self._place_of(index)
            shared = place.cut_to(box)
            channels[(*shared.slices_in(box), slice(plane, plane + self._channel_count))] = samples[
                shared.slices_in(place)
            ]
        return channels

    def refuse_zero_tail(self) -> None:
        """A copy that stopped half-way. Only uncompressed zeros decode, and would pass for a black collar."""
        if not self._is_plain:
            return
        end = cut = self.end_in_file
        step = 2**16
        while cut and not (data := self._file.read_range(max(cut - step, 0), cut).rstrip(b"\0")):
            cut, step = max(cut - step, 0), min(2 * step, _LARGEST_REQUEST_BYTES)
        cut = cut and max(cut - step, 0) + len(data)
        is_cut = (self._offsets < cut) & (cut < self._offsets + self._sizes)
        if is_cut.any():
            start = max(cut - 6 * self._row_bytes, 0)
            around = self._file.read_range(start, min(cut + 2 * self._row_bytes, end))
            zero_tails.refuse_broken_row(around, int(self._offsets[is_cut][0]) - start, self._row_bytes)

    def _touched(self, box: Box) -> tuple[slice, slice, slice]:
        return np.s_[
            :,
            box.top // self._height : -(-box.bottom // self._height),
            box.left // self._width : -(-box.right // self._width),
        ]

    def _place_of(self, index: int) -> tuple[int, Box]:
        plane_and_row, column = divmod(index, self._sizes.shape[2])
        plane, row = divmod(plane_and_row, self._sizes.shape[1])
        left, top = column * self._width, row * self._height
        return plane, Box(left, top, left + self._width, top + self._height)

    def _decoded(self, indices: list[int]) -> Iterator[tuple[int, np.ndarray]]:
        missing = []
        for index in indices:
            if index in self._kept:
                self._kept.move_to_end(index)
                yield index, self._kept[index]
            else:
                missing.append(index)
        for index, data in self._fetched(missing):
            samples = self._kept[index] = self._decode(index, data)
            if len(self._kept) > self._kept_count:
                self._kept.popitem(last=False)
            yield index, samples

    def _fetched(self, indices: list[int]) -> Iterator[tuple[int, bytes]]:
        """Segments that lie together in the file are read in one request."""
        requests: list[list[tuple[int, int, int]]] = []
        for start, size, index in sorted(
            zip(
                self._offsets.take(indices).tolist(), self._sizes.take(indices).tolist(), indices, strict=True
            )
        ):
            last = requests[-1] if requests else None
            if (
                not last
                or start - last[-1][1] > _LARGEST_GAP_BYTES
                or start - last[0][0] > _LARGEST_REQUEST_BYTES
            ):
                requests.append([])
            requests[-1].append((start, start + size, index))
        for request in requests:
            first = request[0][0]
            data = self._file.read_range(first, request[-1][1])
            yield from ((index, data[start - first : stop - first]) for start, stop, index in request)

    def _decode(self, index: int, data: bytes) -> np.ndarray:
        page = self._page
        if self._is_by_rows:
            row = np.frombuffer(data, self._dtype.newbyteorder(page.parent.byteorder))
            return row.reshape(1, self._width, self._channel_count)
        tiff.require_intact_segment(page, data)
        with tiff.refusing_padding():
            return page.decode(data, index, jpegtables=page.jpegtables, jpegheader=page.jpegheader)[0][0]
