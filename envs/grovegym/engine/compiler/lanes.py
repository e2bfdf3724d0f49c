"""The machine instructions behind `engine/lanes.py`, through Numba's extension API alone."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 8  # LLVM splits them over several registers where those are narrower

_VECTOR, _WORD = ir.VectorType(ir.DoubleType(), LANES), ir.IntType(64)
_PLACES, _FLAGS = ir.VectorType(ir.IntType(32), LANES), ir.VectorType(ir.IntType(1), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def register_operation(function: Callable[..., Any]) -> None:
    """By its name."""
    result, parameters, emit = _OPERATIONS[function.__name__]
    type_callable(function)(lambda context: lambda first, second=None, third=None: result)
    lower_builtin(function, *[types.Any] * len(parameters))(partial(_lower, parameters, emit))


def _lower(
    parameters: tuple[Any, ...],
    emit: Callable[..., Any],
    context: Any,
    builder: Any,
    signature: Any,
    arguments: Any,
) -> Any:
    values = []
    for wanted, kind, value in zip(parameters, signature.args, arguments, strict=True):
        if wanted is types.NestedArray:
            if kind != types.NestedArray(types.float64, (LANES,)):
                raise TypeError(f"expected a record's field of lanes, got {kind}")
            first = context.make_array(kind)(context, builder, value).data
            values.append(builder.bitcast(first, _VECTOR.as_pointer()))
        elif wanted == _LANES != kind:
            number = context.cast(builder, value, kind, types.float64)
            one = builder.insert_element(_VECTOR(None), number, _PLACES.element(0))
            values.append(builder.shuffle_vector(one, one, _PLACES(None)))
        else:
            values.append(context.cast(builder, value, kind, wanted))
    return emit(builder, *values)


def _store(builder: Any, field: Any, lanes: Any) -> None:
    builder.store(lanes, field, align=8)


def _compare(how: str, builder: Any, first: Any, second: Any) -> Any:
    flags = builder.fcmp_ordered(how, first, second)
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), _WORD)


def _where(builder: Any, bits: Any, first: Any, second: Any) -> Any:
    flags = builder.bitcast(builder.trunc(bits, ir.IntType(LANES)), _FLAGS)
    return builder.select(flags, first, second)


def _pick(how: str, builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(how, first, second), first, second)


def _pick_among(how: str, builder: Any, lanes: Any) -> Any:
    for bit in reversed(range(LANES.bit_length() - 1)):
        partners = _PLACES([lane ^ 1 << bit for lane in range(LANES)])
        lanes = _pick(how, builder, lanes, builder.shuffle_vector(lanes, lanes, partners))
    return builder.extract_element(lanes, _PLACES.element(0))


def _call(name: str, builder: Any, lanes: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR])
    function = builder.module.declare_intrinsic(f"llvm.{name}.v{LANES}f64", (), kind)
    return builder.call(function, [lanes])


# By the function's name: its result's type, its parameters' types, and its instructions.
_OPERATIONS: dict[str, tuple[Any, tuple[Any, ...], Callable[..., Any]]] = {
    "load": (_LANES, (types.NestedArray,), lambda builder, field: builder.load(field, align=8)),
    "store": (types.void, (types.NestedArray, _LANES), _store),
    "less": (types.int64, (_LANES, _LANES), partial(_compare, "<")),
    "less_equal": (types.int64, (_LANES, _LANES), partial(_compare, "<=")),
    "where": (_LANES, (types.int64, _LANES, _LANES), _where),
    "minimum": (_LANES, (_LANES, _LANES), partial(_pick, "<")),
    "maximum": (_LANES, (_LANES, _LANES), partial(_pick, ">")),
    "lowest": (types.float64, (_LANES,), partial(_pick_among, "<")),
    "highest": (types.float64, (_LANES,), partial(_pick_among, ">")),
    "absolute": (_LANES, (_LANES,), partial(_call, "fabs")),
    "sqrt": (_LANES, (_LANES,), partial(_call, "sqrt")),
    "first_lane": (
        types.int64,
        (types.int64,),
        lambda builder, bits: builder.cttz(bits, ir.IntType(1)(0)),
    ),
}

_ARITHMETIC = {
    operator.add: ir.IRBuilder.fadd,
    operator.sub: ir.IRBuilder.fsub,
    operator.mul: ir.IRBuilder.fmul,
    operator.truediv: ir.IRBuilder.fdiv,
}
for _operator, _emit in _ARITHMETIC.items():
    type_callable(_operator)(lambda context: lambda a, b: _LANES if _LANES in (a, b) else None)
    for _pair in ((_LANES, _LANES), (_LANES, types.Number), (types.Number, _LANES)):
        lower_builtin(_operator, *_pair)(partial(_lower, (_LANES, _LANES), _emit))
