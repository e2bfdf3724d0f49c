"""Matrix products over views of any shape, so that a convolution or a transpose needs no copy.

They are small, and BLAS would repack them at every call and leave the bias and the ReLU for another
pass. NumPy's reaches half of an AMD EPYC's peak on them, and these nine tenths.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.compiler.vectors import HAS_AVX512, LINE, tile_product
from grovegym.engine.jit import compiled
from grovegym_agents.learning.layers import Floats

Addresses = NDArray[np.int64]

DEPTH = 160  # terms added up in one go, so that their part of `right` stays in the nearest cache
# A tile's sums must fit in the registers. They hold 32 lines with AVX-512, and there a narrow tile
# needs more rows to keep the processor busy. With AVX2 or on Arm they hold 8.
_SHORT, _TALL, _WIDE = 6, 8, 4 if HAS_AVX512 else 1
_wide_tile = tile_product(_SHORT, _WIDE)
_double_tile, _single_tile = tile_product(_TALL, 2), tile_product(_TALL, 1)


def padded(width: int) -> int:
    return -(-width // LINE) * LINE


class Product:
    """Each call sets `out` to max(tensordot(left, right) + bias, floor), as they are at the time.

    The last axis of `right`, `out` and `bias` is contiguous, and a whole number of lines. With
    `is_stack`, the first axis of all three counts separate products. With `adds`, the result is
    added to `out`, whose rows may then overlap.
    """

    def __init__(
        self,
        left: Floats,
        right: Floats,
        out: Floats,
        bias: Floats | None = None,
        floor: float = -np.inf,
        *,
        adds: bool = False,
        is_stack: bool = False,
    ) -> None:
        width, stack, split = out.shape[-1], len(out) if is_stack else 1, out.ndim - 1
        bias = np.zeros(width, np.float32) if bias is None else bias
        if (
            left.shape != (*out.shape[:-1], *right.shape[is_stack:-1])
            or (is_stack and len(right) != stack)
            or width % LINE
            or any((each.shape[-1], each.strides[-1]) != (width, 4) for each in (right, out, bias))
            or any(each.dtype != np.float32 or not each.size for each in (left, right, out, bias))
        ):  # the kernel goes by addresses, and checks nothing
            raise ValueError(f"cannot multiply {left.shape} by {right.shape} into {out.shape}")
        self._kept = left, right, out, bias
        self._arguments = (
            _row_addresses(left, split).reshape(stack, -1),
            _offsets(left.shape[split:], left.strides[split:]),
            _row_addresses(right, -1).reshape(stack, -1),
            _row_addresses(out, -1).reshape(stack, -1),
            width,
            0 if adds else bias.ctypes.data,  # with no bias, a tile adds to `out`
            floor,
        )

    def __call__(self) -> None:
        _multiply(*self._arguments)


def _row_addresses(array: Floats, axes: int) -> Addresses:
    return array.ctypes.data + _offsets(array.shape[:axes], array.strides[:axes])


def _offsets(shape: Sequence[int], strides: Sequence[int]) -> Addresses:
    offsets = np.zeros(1, np.int64)
    for count, stride in zip(shape, strides, strict=True):
        offsets = np.add.outer(offsets, stride * np.arange(count)).ravel()
    return offsets


@compiled
def _multiply(
    left_rows: Addresses,
    left_columns: Addresses,
    right_rows: Addresses,
    out_rows: Addresses,
    width: int,
    bias: int,
    floor: float,
) -> None:
    height, depth = left_rows.shape[1], len(left_columns)
    blocks = -(-depth // DEPTH)
    for product in range(len(left_rows)):
        left, right, out = left_rows[product], right_rows[product], out_rows[product]
        for block in range(blocks):
            first, end = depth * block // blocks, depth * (block + 1) // blocks
            addend = bias if block == 0 else 0
            least = np.float32(floor if end == depth else -np.inf)
            terms, done = (first, end, addend, least), 0  # floats of each row
            while done < width:
                if width - done >= _WIDE * LINE:
                    for row in range(0, height, _SHORT):
                        _wide_tile(left, left_columns, right, out, row, 4 * done, *terms)
                    done += _WIDE * LINE
                elif width - done >= 2 * LINE:
                    for row in range(0, height, _TALL):
                        _double_tile(left, left_columns, right, out, row, 4 * done, *terms)
                    done += 2 * LINE
                else:
                    for row in range(0, height, _TALL):
                        _single_tile(left, left_columns, right, out, row, 4 * done, *terms)
                    done += LINE
