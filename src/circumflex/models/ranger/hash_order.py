"""The order in which the GNU C++ library's hash table lists its keys, which are doubles."""

import functools
import struct

_MULTIPLIER, _SEED, _WORD = 0xC6A4A7935BD1E995, 0xC70F6907, 2**64
_BUCKET_COUNTS = (13, 29, 59, 127)
"""A table takes the next when it gets more keys than it has buckets."""


def _mixed(word: int) -> int:
    word = word * _MULTIPLIER % _WORD
    return word ^ word >> 47


@functools.cache
def _hash(key: int) -> int:
    """Appleby's MurmurHash64A of the eight bytes."""
    (bits,) = struct.unpack("<Q", struct.pack("<d", key))
    word = (_SEED ^ 8 * _MULTIPLIER ^ _mixed(bits) * _MULTIPLIER) * _MULTIPLIER % _WORD
    return _mixed(word ^ word >> 47)


def table_order(keys: list[int]) -> list[int]:
    """Each new key goes before the others of its bucket or, if there are none, before all."""
    listed: list[int] = []
    for n_buckets in _BUCKET_COUNTS:
        waiting, listed = [*listed, *keys[len(listed) : n_buckets]], []
        for key in waiting:
            bucket = _hash(key) % n_buckets
            alike = (i for i, other in enumerate(listed) if _hash(other) % n_buckets == bucket)
            listed.insert(next(alike, 0), key)
        if len(listed) == len(keys):
            break
    return listed
