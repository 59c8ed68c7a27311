"""Samples of any depth to 8 bits, such that a picture gives the same pixels in every lossless form."""

import numpy as np

from crackdist.imaging.photo import UnreadablePhoto

_SENSOR_BITS = (8, 10, 12, 14, 16, 32)
_SAMPLE_COUNT = 250_000
_ROWS_AT_ONCE = 256


def to_8_bits(
    samples: np.ndarray, bits: int | None = None, valid: np.ndarray | None = None, gain: float | None = None
) -> np.ndarray:
    """Without a `gain`, by the one that suits the valid pixels."""
    if samples.dtype == np.uint8 and bits in (None, 8):
        return samples
    gain = gain or gain_to_8_bits(spread_sample(samples, valid), bits)
    result = np.empty(samples.shape, np.uint8)
    for top in range(0, len(samples), _ROWS_AT_ONCE):
        rows = slice(top, top + _ROWS_AT_ONCE)
        with np.errstate(over="ignore"):  # no-data is often the largest float
            scaled = samples[rows].astype(np.float32) * gain + 0.5
        result[rows] = np.fmin(np.fmax(scaled, 0), 255)  # unlike clip, these drop NaN
    return result


def gain_to_8_bits(sample: np.ndarray, bits: int | None) -> float:
    """By the declared `bits`, or else by the range that the sample uses."""
    return _gain(sample, bits) if bits else _gain_for_range_in_use(sample)


def spread_sample(pixels: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
    """(N,) or (N, C): pixels from all over the picture, few enough to sort."""
    step = int((pixels.shape[0] * pixels.shape[1] / _SAMPLE_COUNT) ** 0.5) | 1
    sample = pixels[::step, ::step]
    return sample.reshape(-1, *pixels.shape[2:]) if valid is None else sample[valid[::step, ::step]]


def _gain(sample: np.ndarray, bits: int) -> float:
    """Undo whichever way the levels were widened: by a shift, or by a stretch to the full range."""
    step = 2 ** (bits - 8)
    return 1 / step if bits >= 8 and not (sample % float(step)).any() else 255 / (2**bits - 1)


def _gain_for_range_in_use(sample: np.ndarray) -> float:
    """Industrial cameras put 10 to 14 bits in 16-bit files, which would come out almost black."""
    if not sample.size:
        return 1
    if sample.dtype == np.uint16 and not ((sample % 257).any() and (sample % 256).any()):
        return _gain(sample, 16)  # widened from 8 bits, however dark
    darkest, brightest = np.quantile(sample, [0.001, 0.999])  # hot pixels do not count
    if darkest < -0.1 * abs(brightest):
        raise UnreadablePhoto("holds negative values, so it is not a photo. Leave out elevation rasters.")
    if sample.dtype.kind == "f" and brightest < 4:  # 0 to 1, with room for highlights
        return 255
    return _gain(sample, next((bits for bits in _SENSOR_BITS if brightest < 2**bits), 32))
