"""SIMD arithmetic: eight doubles, the lanes of a vector, computed side by side.

Lanes take `+ - * /`, comparisons and `&`, with each other or with numbers. LLVM maps them to
whatever vector registers the processor has. Arithmetic is IEEE in the order written, so results
do not depend on the processor, except for the last bit of `multiply_add` and `exp`.

Arrays that are read or written in lanes are padded to a multiple of `WIDTH`.
"""

import ctypes
import functools
import math
import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from circumflex.arrays import Bools, Floats, Singles
from circumflex.compiled.intrinsics import (
    ARITHMETIC,
    MachineType,
    Site,
    compiled_as,
    define_operator,
)
from circumflex.compiled.jit import inline

WIDTH = 8
Lanes = Floats

DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)
LANES = MachineType("Lanes", DOUBLES)
_MASK = MachineType("Mask", ir.VectorType(ir.IntType(1), WIDTH))
_COMPARISONS = {
    operator.lt: "<",
    operator.le: "<=",
    operator.eq: "==",
    operator.ge: ">=",
    operator.gt: ">",
}


def shuffled(site: Site, lanes: Any, order: list[int], more: Any = None) -> Any:
    indices = ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order)
    return site.builder.shuffle_vector(lanes, lanes if more is None else more, indices)


def _as_lanes(site: Site, position: int, value: Any) -> Any:
    if site.types[position] == LANES:
        return value
    first = site.builder.insert_element(
        ir.Constant(DOUBLES, None), site.double(position, value), ir.IntType(32)(0)
    )
    return shuffled(site, first, [0] * WIDTH)


def _emit_arithmetic(instruction: str, site: Site, a: Any, b: Any) -> Any:
    return getattr(site.builder, instruction)(_as_lanes(site, 0, a), _as_lanes(site, 1, b))


def _emit_comparison(symbol: str, site: Site, a: Any, b: Any) -> Any:
    return site.builder.fcmp_ordered(symbol, _as_lanes(site, 0, a), _as_lanes(site, 1, b))


for _symbol, _instruction in ARITHMETIC.items():
    define_operator(_symbol, LANES, LANES, functools.partial(_emit_arithmetic, _instruction))
for _symbol, _text in _COMPARISONS.items():
    define_operator(_symbol, LANES, _MASK, functools.partial(_emit_comparison, _text))
define_operator(operator.and_, _MASK, _MASK, lambda site, a, b: site.builder.and_(a, b))


def _vector_pointer(site: Site, values: Any, start: Any) -> tuple[Any, Any]:
    stored = ir.VectorType(site.context.get_value_type(site.types[0].dtype), WIDTH)
    return site.builder.bitcast(site.address(values, start, WIDTH), stored.as_pointer()), stored


def _emit_load(site: Site, values: Any, start: Any) -> Any:
    pointer, stored = _vector_pointer(site, values, start)
    loaded = site.builder.load(pointer, align=4, typ=stored)
    return site.builder.fpext(loaded, DOUBLES)


def _emit_store(site: Site, values: Any, start: Any, lanes: Any) -> None:
    pointer, stored = _vector_pointer(site, values, start)
    site.builder.store(site.builder.fptrunc(lanes, stored), pointer, align=4)


def _emit_larger(site: Site, a: Any, b: Any) -> Any:
    return site.builder.select(site.builder.fcmp_ordered(">", a, b), a, b)


def _emit_fold(site: Site, lanes: Any, combine: Any) -> Any:
    for gap in (4, 2, 1):
        lanes = combine(lanes, shuffled(site, lanes, [lane ^ gap for lane in range(WIDTH)]))
    return site.builder.extract_element(lanes, ir.IntType(32)(0))


def _emit_power_of_two(site: Site, exponent: Any) -> Any:
    integers = ir.VectorType(ir.IntType(64), WIDTH)
    in_low_bits = site.builder.fadd(exponent, ir.Constant(DOUBLES, 2.0**52 + 1023))
    bits = site.builder.shl(site.builder.bitcast(in_low_bits, integers), ir.Constant(integers, 52))
    return site.builder.bitcast(bits, DOUBLES)


@compiled_as(LANES, _emit_load)
def load(values: Floats | Singles, start: int) -> Lanes:
    return values[start : start + WIDTH].astype(np.float64)


@compiled_as(types.none, _emit_store)
def store(values: Floats | Singles, start: int, lanes: Lanes) -> None:
    values[start : start + WIDTH] = lanes


@compiled_as(LANES, lambda site, value: _as_lanes(site, 0, value))
def spread(value: float) -> Lanes:
    return np.full(WIDTH, float(value))


@compiled_as(
    LANES,
    lambda site, mask, a, b: site.builder.select(
        mask, _as_lanes(site, 1, a), _as_lanes(site, 2, b)
    ),
)
def where(mask: Bools, a: Lanes | float, b: Lanes | float) -> Lanes:
    return np.where(mask, a, b)


@compiled_as(
    LANES, lambda site, a, b: _emit_larger(site, _as_lanes(site, 0, a), _as_lanes(site, 1, b))
)
def maximum(a: Lanes | float, b: Lanes | float) -> Lanes:
    """The larger of each pair, and `b` where either is NaN."""
    return np.where(a > b, a, b)


@compiled_as(
    types.float64,
    lambda site, lanes: _emit_fold(site, lanes, functools.partial(_emit_larger, site)),
)
def largest(lanes: Lanes) -> float:
    return float(lanes.max())


@compiled_as(types.float64, lambda site, lanes: _emit_fold(site, lanes, site.builder.fadd))
def total(lanes: Lanes) -> float:
    return float(lanes.sum())


@compiled_as(types.float64, lambda site, lanes: _emit_fold(site, lanes, site.builder.fmul))
def product_of(lanes: Lanes) -> float:
    return float(lanes.prod())


def _emit_product_sum(name: str, site: Site, *terms: Any) -> Any:
    lanes = (_as_lanes(site, position, term) for position, term in enumerate(terms))
    return site.call(f"llvm.{name}.v{WIDTH}f64", DOUBLES, *lanes)


@compiled_as(LANES, functools.partial(_emit_product_sum, "fma"))
def fused(a: Lanes | float, b: Lanes | float, c: Lanes | float) -> Lanes:
    """a * b + c, always rounded once."""
    return np.asarray(a * b + c)


@compiled_as(LANES, functools.partial(_emit_product_sum, "fmuladd"))
def multiply_add(a: Lanes | float, b: Lanes | float, c: Lanes | float) -> Lanes:
    """a * b + c, rounded once where the processor can."""
    return np.asarray(a * b + c)


@compiled_as(LANES, _emit_power_of_two)
def power_of_two(exponent: Lanes) -> Lanes:
    return 2.0**exponent


_TAYLOR = tuple(1 / math.factorial(power) for power in range(2, 14))
LOG2_HIGH, LOG2_LOW = 0.6931471803691238, 1.9082149292705877e-10
ROUNDER = 1.5 * 2.0**52  # Adding and then subtracting it rounds to a whole number.


@inline
def exp(x: Lanes) -> Lanes:
    """e**x within one unit in the last place, for x below 600."""
    x = maximum(x, -750.0)
    twos = multiply_add(x, 1.4426950408889634, ROUNDER) - ROUNDER
    rest = multiply_add(twos, -LOG2_LOW, multiply_add(twos, -LOG2_HIGH, x))
    square, c = rest * rest, _TAYLOR
    fourth = square * square
    # Estrin's scheme: the three cubics need not wait for each other.
    low = multiply_add(multiply_add(rest, c[3], c[2]), square, multiply_add(rest, c[1], c[0]))
    middle = multiply_add(multiply_add(rest, c[7], c[6]), square, multiply_add(rest, c[5], c[4]))
    high = multiply_add(multiply_add(rest, c[11], c[10]), square, multiply_add(rest, c[9], c[8]))
    series = multiply_add(multiply_add(high, fourth, middle), fourth, low)
    near_one = multiply_add(series, square, rest) + 1.0
    # Scaling in two steps lets the smallest results underflow gradually.
    return near_one * power_of_two(twos + 100.0) * 2.0**-100


@inline
def dot(a: Floats, b: Floats, n: int) -> float:
    """The inner product over `n` entries and their padding, which is zero in `a` or in `b`."""
    first = second = third = fourth = spread(0.0)  # Four sums, so that none waits for another.
    start = 0
    while start + 3 * WIDTH < n:
        first = multiply_add(load(a, start), load(b, start), first)
        second = multiply_add(load(a, start + WIDTH), load(b, start + WIDTH), second)
        third = multiply_add(load(a, start + 2 * WIDTH), load(b, start + 2 * WIDTH), third)
        fourth = multiply_add(load(a, start + 3 * WIDTH), load(b, start + 3 * WIDTH), fourth)
        start += 4 * WIDTH
    while start < n:
        first, start = multiply_add(load(a, start), load(b, start), first), start + WIDTH
    return total((first + second) + (third + fourth))


@inline
def add_multiple(target: Floats, factor: float, source: Floats, n: int) -> None:
    """target += factor * source, over `n` entries and their padding."""
    for start in range(0, n, WIDTH):
        store(target, start, multiply_add(factor, load(source, start), load(target, start)))


def padded(n: int) -> int:
    """The smallest multiple of `WIDTH` that holds `n` entries."""
    return -(-n // WIDTH) * WIDTH


def aligned_zeros(*shape: int, dtype: type = np.float64) -> Any:
    """Zeros whose last axis is padded, and whose lanes do not straddle cache lines."""
    full_shape = (*shape[:-1], padded(shape[-1]))
    size = math.prod(full_shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -ctypes.addressof(ctypes.c_char.from_buffer(memory.data)) % 64
    return np.ndarray(full_shape, dtype, memory, start)
