"""The trainer's own matrix products, against NumPy's."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from grovegym_agents.learning.fast.products import DEPTH, Product

RANDOM = np.random.default_rng(0)


def noise(*shape):
    return RANDOM.standard_normal(shape, np.float32)


@pytest.mark.parametrize("height", [1, 5, 6, 7, 8, 25])
@pytest.mark.parametrize("depth", [1, 17, DEPTH, 2 * DEPTH + 1])
def test_every_shape_of_tile_gives_the_product_and_writes_nothing_else(height, depth):
    for width in range(16, 145, 16):
        left, right, bias = noise(depth, height).T, noise(depth, width), noise(width)
        around = np.full((height + 2, width + 2), np.nan, np.float32)
        Product(left, right, around[1:-1, 1:-1], bias, floor=0.0)()
        np.testing.assert_allclose(around[1:-1, 1:-1], (left @ right + bias).clip(0), atol=1e-4)
        assert np.isnan(around).sum() == around.size - height * width


def test_a_stack_is_separate_products_of_what_the_arrays_hold_at_the_call():
    left, right, out = noise(3, 7, 5), noise(3, 5, 32), noise(3, 7, 32)
    product = Product(left, right, out, is_stack=True)
    left *= 2
    product()
    np.testing.assert_allclose(out, left @ right, atol=1e-5)


def test_overlapping_rows_all_add_to_what_was_there():
    left, right, line = noise(9, 4), noise(4, 48), noise(11 * 16)
    expected = line.copy()
    for row, added in enumerate(left @ right):
        expected[16 * row :][:48] += added
    Product(left, right, sliding_window_view(line, 48, writeable=True)[::16], adds=True)()
    np.testing.assert_allclose(line, expected, atol=1e-5)


def test_a_diverged_weight_is_not_hidden_by_the_floor():
    out = noise(1, 16)
    Product(np.full((1, 1), np.nan, np.float32), noise(1, 16), out, floor=0.0)()
    assert np.isnan(out).all()


@pytest.mark.parametrize(
    ("left", "right", "out"),
    [
        (noise(3, 4), noise(5, 16), noise(3, 16)),
        (noise(3, 4), noise(4, 16), noise(2, 16)),
        (noise(3, 4), noise(4, 16), noise(3, 32)),
        (noise(3, 4), noise(4, 10), noise(3, 10)),
        (noise(3, 4), noise(16, 4).T, noise(3, 16)),
        (noise(3, 0), noise(0, 16), noise(3, 16)),
        (noise(3, 4).astype(np.float16), noise(4, 16), noise(3, 16)),
    ],
)
def test_arrays_that_the_kernel_would_overrun_are_refused(left, right, out):
    with pytest.raises(ValueError, match="cannot multiply"):
        Product(left, right, out)


def test_a_processor_without_wide_registers_gets_the_product_too(tmp_path):
    code = """
import numpy as np
from grovegym_agents.learning.fast import products
left, right, out = (np.float32(np.random.rand(*s)) for s in [(13, 200), (200, 112), (13, 112)])
products.Product(left, right, out)()
print(products.HAS_AVX512, np.allclose(out, left @ right))
"""
    plain = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", code], env=plain, text=True)
    assert printed.split() == ["False", "True"]
