"""Float32 arithmetic for learners, at the processor's full width. A game's rules never use it."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from grovegym.engine.compiler.cache import host_cpu_features

LINE = 16  # floats in a cache line. LLVM splits one over several registers where they are narrower.

_FEATURES = numba.config.CPU_FEATURES
HAS_AVX512 = "+avx512f" in (host_cpu_features() if _FEATURES is None else _FEATURES)


def _loosely(emit: Callable[..., Any]) -> Any:
    """An operation on two floats that a loop may do in any order, and so several at a time."""
    return intrinsic(
        lambda typing_context, first, second: (
            types.float32(types.float32, types.float32),
            lambda context, builder, signature, both: emit(builder, *both),
        )
    )


def _larger(builder: Any, first: Any, second: Any) -> Any:
    flags = "nnan", "nsz"
    return builder.select(
        builder.fcmp_ordered(">", first, second, flags=flags), first, second, flags=flags
    )


loose_sum = _loosely(lambda builder, first, second: builder.fadd(first, second, flags=["reassoc"]))
loose_max = _loosely(_larger)


def tile_product(height: int, lines: int) -> Any:
    """A kernel that multiplies out `height` rows by `lines` lines, with every sum in a register.

    Matrices are tables of addresses, so they may lie in memory in any order. For i from `row`,
    where the tables have such a row, and j over the lines that start `column` bytes in:

        total = sum(float_at(lefts[i] + offsets[k]) * rights[k][j] for k in range(first, end))
        outs[i][j] = max(total + (bias[j] if bias else outs[i][j]), floor)
    """

    return intrinsic(
        lambda _, lefts, offsets, rights, outs, row, column, first, end, bias, floor: (
            types.void(*[types.int64[::1]] * 4, *[types.int64] * 5, types.float32),
            lambda *given: _emit_tile(height, lines, *given),
        )
    )


def _emit_tile(
    height: int, lines: int, context: Any, builder: Any, signature: Any, arguments: Any
) -> Any:
    word, line = ir.IntType(64), ir.VectorType(ir.FloatType(), LINE)
    lefts, offsets, rights, outs = (
        context.make_array(kind)(context, builder, table)
        for kind, table in zip(signature.args[:4], arguments, strict=False)
    )
    row, column, first, end, bias, floor = arguments[4:]
    multiply_add = builder.module.declare_intrinsic(
        f"llvm.fmuladd.v{LINE}f32", (), ir.FunctionType(line, [line] * 3)
    )

    def entry(table: ir.Value, index: ir.Value) -> ir.Value:
        return builder.load(builder.gep(table.data, [index]))

    def lines_at(address: ir.Value) -> list[ir.Value]:
        start = builder.inttoptr(builder.add(address, column), line.as_pointer())
        return [builder.gep(start, [word(place)]) for place in range(lines)]

    def spread(value: ir.Value) -> ir.Value:
        one = builder.insert_element(line(None), value, ir.IntType(32)(0))
        return builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), LINE)(None))

    rows = [builder.add(row, word(down)) for down in range(height)]
    exists = [builder.icmp_signed("<", each, lefts.nitems) for each in rows]
    starts = [entry(lefts, builder.select(*each, row)) for each in zip(exists, rows, strict=True)]

    before, loop, after = builder.block, builder.append_basic_block(), builder.append_basic_block()
    builder.branch(loop)
    builder.position_at_end(loop)
    k, so_far = builder.phi(word), [[builder.phi(line) for _ in range(lines)] for _ in rows]
    factors = [builder.load(each, align=4) for each in lines_at(entry(rights, k))]
    offset, totals = entry(offsets, k), []
    for start, sums in zip(starts, so_far, strict=True):
        address = builder.inttoptr(builder.add(start, offset), line.element.as_pointer())
        left = spread(builder.load(address))
        totals.append(
            [builder.call(multiply_add, [left, *each]) for each in zip(factors, sums, strict=True)]
        )
        for old, new in zip(sums, totals[-1], strict=True):
            old.add_incoming(line(None), before)
            old.add_incoming(new, loop)
    k.add_incoming(first, before)
    k.add_incoming(following := builder.add(k, word(1)), loop)
    builder.cbranch(builder.icmp_signed("<", following, end), loop, after)

    builder.position_at_end(after)
    floors, has_bias = spread(floor), builder.icmp_signed("!=", bias, word(0))
    for each, is_there, sums in zip(rows, exists, totals, strict=True):
        with builder.if_then(is_there, likely=True):  # a row at a time, as rows may overlap
            out = entry(outs, each)
            addends = lines_at(builder.select(has_bias, bias, out))
            for total, addend, target in zip(sums, addends, lines_at(out), strict=True):
                value = builder.fadd(total, builder.load(addend, align=4))
                is_low = builder.fcmp_ordered("<", value, floors)
                builder.store(builder.select(is_low, floors, value), target, align=4)
    return context.get_dummy_value()
