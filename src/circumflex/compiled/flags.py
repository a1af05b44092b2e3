"""List the set flags among sixty-four, with few branches."""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils

from circumflex.arrays import Ints
from circumflex.compiled.intrinsics import Site, compiled_as

FLAGS_AT_ONCE = 64

_GROUP = 16
_BYTES = ir.VectorType(ir.IntType(8), _GROUP)
_PLACES = ir.VectorType(ir.IntType(32), _GROUP)


def _can_compress() -> bool:
    return "+avx512f" in (config.CPU_FEATURES or binding.get_host_cpu_features().flatten())


def _emit_bit_scan(site: Site, flags: Any, start: Any, listed: Any, count: Any) -> Any:
    """Gather the flags into a word, and peel off its bits."""
    builder, all_bytes = site.builder, ir.VectorType(ir.IntType(8), FLAGS_AT_ONCE)
    source = builder.bitcast(site.address(flags, start, FLAGS_AT_ONCE), all_bytes.as_pointer())
    zeros = all_bytes(None)
    is_set = builder.icmp_unsigned("!=", builder.load(source, align=1, typ=all_bytes), zeros)
    builder.store(zeros, source, align=1)
    bits = builder.bitcast(is_set, count.type)
    remaining = cgutils.alloca_once_value(builder, bits)
    n_set = builder.ctpop(bits)
    with cgutils.for_range(builder, n_set) as loop:
        word = builder.load(remaining)
        place = builder.add(start, builder.cttz(word, ir.IntType(1)(1)))
        target = site.address(listed, builder.add(count, loop.index), 1, position=2)
        builder.store(builder.trunc(place, ir.IntType(32)), target)
        builder.store(builder.and_(word, builder.sub(word, word.type(1))), remaining)
    return builder.add(count, n_set)


def _emit_compress(site: Site, flags: Any, start: Any, listed: Any, count: Any) -> Any:
    """Pack the places of each group's set flags with one AVX-512 instruction."""
    builder, zeros = site.builder, ir.Constant(_BYTES, None)
    first = builder.insert_element(
        ir.Constant(_PLACES, None), builder.trunc(start, ir.IntType(32)), ir.IntType(32)(0)
    )
    starts = builder.shuffle_vector(first, first, ir.Constant(_PLACES, None))
    for offset in range(0, FLAGS_AT_ONCE, _GROUP):
        source = site.address(flags, builder.add(start, start.type(offset)), _GROUP)
        source = builder.bitcast(source, _BYTES.as_pointer())
        is_set = builder.icmp_unsigned("!=", builder.load(source, align=1, typ=_BYTES), zeros)
        builder.store(zeros, source, align=1)
        places = builder.add(starts, ir.Constant(_PLACES, list(range(offset, offset + _GROUP))))
        name = f"llvm.experimental.vector.compress.v{_GROUP}i32"
        packed = site.call(name, _PLACES, places, is_set, ir.Constant(_PLACES, ir.Undefined))
        target = builder.bitcast(
            site.address(listed, count, _GROUP, position=2), _PLACES.as_pointer()
        )
        builder.store(packed, target, align=4)
        n_set = builder.ctpop(builder.bitcast(is_set, ir.IntType(_GROUP)))
        count = builder.add(count, builder.zext(n_set, count.type))
    return count


@compiled_as(types.int64, _emit_compress if _can_compress() else _emit_bit_scan)
def take_flags(flags: Ints, start: int, listed: Ints, count: int) -> int:
    """Clear the byte flags from `start` on, and append the places of those set to `listed[:count]`.

    Returns the new count. `listed` holds uint32, and needs room for 16 entries more than it gets.
    """
    places = start + np.flatnonzero(flags[start : start + FLAGS_AT_ONCE])
    flags[places], listed[count : count + len(places)] = 0, places
    return count + len(places)
