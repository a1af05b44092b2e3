"""Teach numba a machine type, or a function that is a few machine instructions."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from circumflex.compiled.jit import Function

ARITHMETIC = {operator.add: "fadd", operator.sub: "fsub", operator.mul: "fmul"} | {
    operator.truediv: "fdiv"
}


class MachineType(types.Type):  # type: ignore[misc]
    """A numba type whose values are one LLVM value."""

    def __init__(self, name: str, llvm_type: Any) -> None:
        super().__init__(name)
        self.llvm_type = llvm_type


register_model(MachineType)(
    lambda manager, machine_type: models.PrimitiveModel(
        manager, machine_type, machine_type.llvm_type
    )
)


class Site:
    """The place in a compiled function where instructions are being written."""

    def __init__(self, context: Any, builder: Any, argument_types: Any) -> None:
        self.context, self.builder, self.types = context, builder, argument_types

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, arguments)

    def double(self, position: int, value: Any) -> Any:
        """The number passed at `position`, as a double."""
        return self.context.cast(self.builder, value, self.types[position], types.float64)

    def array(self, position: int, value: Any) -> Any:
        """The contiguous vector passed at `position`."""
        kind = self.types[position]
        if kind.layout != "C" or kind.ndim != 1:
            raise TypeError(f"Expected a contiguous vector, not {kind}.")
        return self.context.make_array(kind)(self.context, self.builder, value)

    def address(self, array: Any, start: Any, count: int, position: int = 0) -> Any:
        """A pointer to `array[start : start + count]`, the arguments at `position` and after it."""
        offset = self.context.cast(self.builder, start, self.types[position + 1], types.intp)
        vector = self.array(position, array)
        self.check_bounds(offset, offset.type(count), vector.nitems)
        return self.builder.gep(vector.data, [offset])

    def check_bounds(self, start: Any, count: Any, length: Any) -> None:
        """With NUMBA_BOUNDSCHECK=1, raise IndexError unless `count` entries from `start` fit.

        numba checks only its own indexing, not the instructions that are written here.
        """
        if self.context.enable_boundscheck:
            builder = self.builder
            is_outside = builder.or_(
                builder.icmp_signed("<", start, start.type(0)),
                builder.icmp_signed(">", builder.add(start, count), length),
            )
            with cgutils.if_unlikely(builder, is_outside):
                message = ("vector access is out of bounds",)
                self.context.call_conv.return_user_exc(builder, IndexError, message)


def compiled_as(result: Any, emit: Callable[..., Any]) -> Callable[[Function], Function]:
    """In kernels, replace the decorated function by the instructions that `emit` writes.

    The Python body states the meaning, and runs when compilation is switched off.
    """

    def decorate(function: Function) -> Function:
        _declare(function, lambda *_: result)
        lower_builtin(function, types.VarArg(types.Any))(_lowering(emit))
        return function

    return decorate


def define_operator(
    symbol: Callable[..., Any], operand: MachineType, result: Any, emit: Callable[..., Any]
) -> None:
    """Define a binary operator on `operand`; either side may also be a plain number."""

    def result_type(*given: Any) -> Any:
        fits = all(each == operand or isinstance(each, types.Number) for each in given)
        return result if fits and operand in given else None

    _declare(symbol, result_type)
    for sides in ((operand, operand), (operand, types.Number), (types.Number, operand)):
        lower_builtin(symbol, *sides)(_lowering(emit))


def _declare(function: Callable[..., Any], result_type: Callable[..., Any]) -> None:
    def typer(a: Any, b: Any = None, c: Any = None, d: Any = None) -> Any:
        return result_type(*(each for each in (a, b, c, d) if each is not None))

    type_callable(function)(lambda context: typer)


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = emit(Site(context, builder, signature.args), *arguments)
        return context.get_dummy_value() if signature.return_type == types.none else value

    return lower
