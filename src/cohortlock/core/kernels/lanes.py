"""Thirty-two numbers side by side in the processor's registers, for compiled loops.

Numba keeps a running sum of whole rows in memory; with these it stays in registers. Arithmetic is lane by lane, and a
single number stands for itself in every lane. Nothing checks an index.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

LANES = 32
intrinsic: Callable[..., Callable[..., Any]] = extending.intrinsic  # callers leave out the first argument
Instruction = Callable[..., Any]  # takes LLVM's builder, then its operands


class LanesType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(LanesType)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), LANES))


FLOATS = LanesType(types.float64)
TRUTHS = LanesType(types.boolean)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of `matrix[row, column]`, from the first three arguments."""
    kind = signature.args[0]
    matrix = context.make_array(kind)(context, builder, arguments[0])
    first = cgutils.get_item_pointer(context, builder, kind, matrix, arguments[1:3])
    return builder.bitcast(first, context.get_value_type(LanesType(kind.dtype)).as_pointer())


@intrinsic
def load(typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    """`matrix[row, column : column + LANES]`."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=1)

    return LanesType(matrix.dtype)(matrix, types.intp, types.intp), code


@intrinsic
def store(typing: Any, matrix: Any, row: Any, column: Any, lanes: Any) -> Any:
    """`matrix[row, column : column + LANES] = lanes`."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=1)

    return types.none(matrix, types.intp, types.intp, LanesType(matrix.dtype)), code


@intrinsic
def send(typing: Any, matrix: Any, row: Any, column: Any, lanes: Any) -> Any:
    """As `store`, but past the cache. The first cell must start a cache line."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        stored = builder.store(arguments[3], _address(context, builder, signature, arguments), align=64)
        stored.set_metadata("nontemporal", builder.module.add_metadata([cgutils.int32_t(1)]))

    return types.none(matrix, types.intp, types.intp, LanesType(matrix.dtype)), code


def _spread(builder: Any, value: Any) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    empty = ir.VectorType(value.type, LANES)(None)
    first = builder.insert_element(empty, value, cgutils.int32_t(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(cgutils.int32_t, LANES)(None))


def _code(instruction: Instruction) -> Callable[..., Any]:
    return lambda context, builder, signature, values: instruction(builder, *(_spread(builder, v) for v in values))


@intrinsic
def zeros(typing: Any, matrix: Any) -> Any:
    """Of this matrix's type."""
    kind = LanesType(matrix.dtype)
    return kind(matrix), lambda context, *_: context.get_value_type(kind)(None)


@intrinsic
def sqrt(typing: Any, lanes: Any) -> Any:
    def root(builder: Any, values: Any) -> Any:
        kind = ir.FunctionType(values.type, [values.type])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{LANES}f64"), [values])

    return FLOATS(FLOATS), _code(root)


@intrinsic
def where(typing: Any, truths: Any, then: Any, otherwise: Any) -> Any:
    return FLOATS(TRUTHS, then, otherwise), _code(lambda builder, *values: builder.select(*values))


def _define(operation: Callable[..., Any], on_floats: Instruction, on_others: Instruction, gives: Any = None) -> None:
    @intrinsic
    def by_lane(typing: Any, left: Any, right: Any) -> Any:
        right = right if isinstance(right, LanesType) else left.dtype
        return (gives or left)(left, right), _code(on_floats if left == FLOATS else on_others)

    @overload(operation)
    def on_lanes(left: Any, right: Any) -> Any:
        def apply(left: Any, right: Any) -> Any:
            return by_lane(left, right)

        return apply if isinstance(left, LanesType) else None


FUSED = ["contract"]
_define(operator.add, lambda builder, x, y: builder.fadd(x, y, flags=FUSED), ir.IRBuilder.add)
_define(operator.sub, lambda builder, x, y: builder.fsub(x, y, flags=FUSED), ir.IRBuilder.sub)
_define(operator.mul, lambda builder, x, y: builder.fmul(x, y, flags=FUSED), ir.IRBuilder.mul)
_define(operator.and_, ir.IRBuilder.and_, ir.IRBuilder.and_)
_define(
    operator.gt,
    lambda builder, x, y: builder.fcmp_ordered(">", x, y),
    lambda builder, x, y: builder.icmp_signed(">", x, y),
    TRUTHS,
)
