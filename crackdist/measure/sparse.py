"""An image that is nearly all zeros, in place of the arrays that measuring holds a mask in.

With it, the same code measures a crack across gigapixels, at a cost that follows the crack. It offers only
what that code asks of an array: points, small windows, and the flattened view.
"""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from crackdist.measure.groups import Flags, Indices

BLOCK_PX = 32
_CHUNK_POINTS = 1 << 18


class SparseImage:
    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike = bool) -> None:
        self.shape, self.size = shape, shape[0] * shape[1]
        self._blocks_per_row = -(-shape[1] // BLOCK_PX)
        # Sorted, with a last one beyond all, whose slot holds the block of zeros.
        self._keys, self._slots = np.array([np.iinfo(np.intp).max]), np.zeros(1, np.intp)
        self._blocks = np.zeros((1, BLOCK_PX, BLOCK_PX), dtype)

    def add_blocks(self, block_rows: Indices, block_columns: Indices, blocks: NDArray[Any]) -> None:
        """Adds (N, BLOCK_PX, BLOCK_PX) values to what is there. No block may come twice."""
        slots = self._claim(block_rows * self._blocks_per_row + block_columns)
        self._blocks[slots] += blocks

    def __getitem__(self, key: tuple[Any, Any]) -> NDArray[Any]:
        """A window is a copy."""
        keys, y, x = self._split(*self._points(key))
        return self._blocks[self._slots_of(keys), y, x]

    def __setitem__(self, key: tuple[Any, Any], values: Any) -> None:
        keys, y, x = self._split(*self._points(key))
        slots = self._claim(keys)
        self._blocks[slots, y, x] = values

    def __ge__(self, level: int) -> SparseImage:
        assert level > 0
        flags = self._blocks >= level
        kept = flags.any(axis=(1, 2))[self._slots]
        mask = SparseImage(self.shape)
        slots = mask._claim(self._keys[kept])
        mask._blocks[slots] = flags[self._slots[kept]]
        return mask

    def __and__(self, other: Any) -> SparseImage:
        rows, columns = np.divmod(self.flatnonzero(), self.shape[1])
        gone = ~other[rows, columns]
        both = self.copy()
        both[rows[gone], columns[gone]] = False
        return both

    def __array__(self, *arguments: Any, **options: Any) -> NDArray[Any]:
        raise TypeError("A mosaic's mask cannot be held whole. Read it at points, or in small windows.")

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if function is np.flatnonzero:
            return self.flatnonzero()
        return np.count_nonzero(self._blocks) if function is np.count_nonzero else NotImplemented

    def any(self) -> bool:
        return bool(self._blocks.any())

    def copy(self) -> SparseImage:
        other = SparseImage(self.shape)
        other._keys, other._slots, other._blocks = (
            self._keys,
            self._slots,
            self._blocks[: len(self._keys)].copy(),
        )
        return other

    def reshape(self, length: int) -> _Flattened:
        assert length == -1
        return _Flattened(self)

    def flatnonzero(self) -> Indices:
        key_of_slot = np.empty_like(self._keys)
        key_of_slot[self._slots] = self._keys
        tops, lefts = np.multiply(np.divmod(key_of_slot[1:], self._blocks_per_row), BLOCK_PX)
        within = (np.arange(BLOCK_PX)[:, None] * self.shape[1] + np.arange(BLOCK_PX)).ravel()
        slots, places = np.divmod(np.flatnonzero(self._blocks[1:]), BLOCK_PX**2)
        pixels = (tops * self.shape[1] + lefts)[slots] + within[places]
        pixels.sort()
        return pixels

    def _points(self, key: tuple[Any, Any]) -> tuple[Indices, Indices]:
        if not isinstance(key[0], slice):
            return key
        rows, columns = (np.arange(*s.indices(length)) for s, length in zip(key, self.shape, strict=True))
        return rows[:, None], columns

    def _split(self, rows: Indices, columns: Indices) -> tuple[Indices, Indices, Indices]:
        keys = rows // BLOCK_PX * self._blocks_per_row + columns // BLOCK_PX
        return keys, rows & (BLOCK_PX - 1), columns & (BLOCK_PX - 1)

    def _slots_of(self, keys: Indices) -> Indices:
        at = np.searchsorted(self._keys, keys)
        return self._slots[at] * (self._keys[at] == keys)

    def _claim(self, keys: Indices) -> Indices:
        """The slots of those blocks, which are made where they are missing."""
        slots = self._slots_of(keys)
        if slots.all():
            return slots
        new, count = np.unique(keys[slots == 0]), len(self._keys)
        at = np.searchsorted(self._keys, new)
        self._keys = np.insert(self._keys, at, new)
        self._slots = np.insert(self._slots, at, count + np.arange(len(new)))
        if (missing := len(self._keys) - len(self._blocks)) > 0:
            self._blocks = np.pad(self._blocks, ((0, max(missing, count // 4)), (0, 0), (0, 0)))
        return self._slots_of(keys)


class _Flattened:
    def __init__(self, image: SparseImage, start: int = 0) -> None:
        self.image, self._start = image, start

    def take(self, pixels: Indices) -> Flags:
        flat, found = pixels.ravel(), np.empty(pixels.size, bool)
        for start in range(0, len(flat), _CHUNK_POINTS):
            chunk = slice(start, start + _CHUNK_POINTS)
            found[chunk] = self.image[self._as_points(flat[chunk])]
        return found.reshape(pixels.shape)

    def __getitem__(self, pixels: Indices | slice) -> Any:
        return _Flattened(self.image, pixels.start) if isinstance(pixels, slice) else self.take(pixels)

    def __setitem__(self, pixels: Indices, value: bool) -> None:
        flat = pixels.ravel()
        for start in range(0, len(flat), _CHUNK_POINTS):
            self.image[self._as_points(flat[start : start + _CHUNK_POINTS])] = value

    def _as_points(self, pixels: Indices) -> tuple[Indices, Indices]:
        rows = (pixels + self._start) // self.image.shape[1]
        return rows, pixels + self._start - rows * self.image.shape[1]


def blank_like(mask: Any, shape: tuple[int, ...]) -> Any:
    """An empty mask of the same kind."""
    return SparseImage(shape) if isinstance(mask, SparseImage) else np.zeros(shape, bool)
