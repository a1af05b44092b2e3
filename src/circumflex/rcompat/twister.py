"""The Mersenne Twister (Matsumoto and Nishimura 1998), seeded and sampled as R does it.

A state is 624 words, the position of the next one, and 1 if samples follow R's rule before 3.6
("Rounding") or 0 for the present one ("Rejection").
"""

import numpy as np
from numpy.typing import NDArray

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline, kernel

State = NDArray[np.uint32]

N_WORDS = 624
POSITION = 624
ROUNDING = 625
STATE_SIZE = 626


def _seeding_jumps() -> tuple[State, State]:
    """Word i is iterate 52 + i of s -> 69069 s + 1, which is some multiple of s plus a constant."""
    multiple, constant, jumps = 1, 0, []
    for _ in range(51 + N_WORDS):
        multiple, constant = 69069 * multiple % 2**32, (69069 * constant + 1) % 2**32
        jumps.append((multiple, constant))
    multiples, constants = np.array(jumps[51:], np.uint32).T
    return multiples.copy(), constants.copy()


_MULTIPLES, _CONSTANTS = _seeding_jumps()


def blank_state(rounding: bool) -> State:
    """A state for `set_seed` to fill."""
    state = np.zeros(STATE_SIZE, np.uint32)
    state[ROUNDING] = rounding
    return state


@kernel
def set_seed(state: State, seed: int) -> None:
    for i in range(N_WORDS):
        state[i] = _MULTIPLES[i] * np.uint32(seed) + _CONSTANTS[i]
    state[POSITION] = N_WORDS


@inline
def _twisted(word: np.uint32, following: np.uint32, far: np.uint32) -> np.uint32:
    joined = np.uint32((word & 0x80000000) | (following & 0x7FFFFFFF))
    return np.uint32(far ^ (joined >> 1) ^ (0x9908B0DF if joined & 1 else 0))


@helper
def _twist(state: State) -> None:
    for i in range(227):
        state[i] = _twisted(state[i], state[i + 1], state[i + 397])
    for i in range(227, 623):
        state[i] = _twisted(state[i], state[i + 1], state[i - 227])
    state[623] = _twisted(state[623], state[0], state[396])
    state[POSITION] = 0


@inline
def next_word(state: State) -> int:
    if state[POSITION] >= N_WORDS:
        _twist(state)
    word = np.int64(state[state[POSITION]])
    state[POSITION] += 1
    word ^= word >> 11
    word ^= (word << 7) & 0x9D2C5680
    word ^= (word << 15) & 0xEFC60000
    return int(word ^ (word >> 18))


@inline
def skip(state: State, n_words: int) -> None:
    """Spend draws whose values nobody reads."""
    position = state[POSITION] + n_words
    while position > N_WORDS:
        _twist(state)
        position -= N_WORDS
    state[POSITION] = position


@kernel
def restart(state: State, start: int) -> None:
    """Go to a start: a seed, plus 2**32 for each word that has been drawn since it was set."""
    set_seed(state, start & 0xFFFFFFFF)
    skip(state, start >> 32)


@kernel
def start_of(state: State, seed: int, scratch: State) -> int:
    """The start that leads to `state`, which has been drawn from since `seed` was set."""
    set_seed(scratch, seed)
    n_words = -N_WORDS
    while scratch[0] != state[0] or scratch[1] != state[1] or scratch[2] != state[2]:
        _twist(scratch)
        n_words += N_WORDS
    return seed + (int(n_words + state[POSITION]) << 32) if n_words >= 0 else seed


@inline
def uniform(state: State) -> float:
    return max(next_word(state) * 2.0**-32, 1.1641532185403987e-10)


@inline
def pick(state: State, n: int) -> int:
    """floor(n u): a position below n, from exactly one draw."""
    return (next_word(state) * n) >> 32


@inline
def _bit_mask(n: int) -> int:
    """The fewest low bits that can hold every position below n."""
    mask = n - 1
    for shift in (1, 2, 4, 8, 16):
        mask |= mask >> shift
    return mask


@inline
def draw_index(state: State, n: int) -> int:
    """A position below n, as `sample` draws it, for n up to 2**31 - 1."""
    if state[ROUNDING]:
        return int(n * uniform(state))
    mask = _bit_mask(n)
    while True:
        bits = next_word(state) >> 16
        if mask >= 0xFFFF:
            bits = (bits << 16) | (next_word(state) >> 16)
        if bits & mask < n:
            return bits & mask


@kernel
def draw_from_pool(state: State, pool: Ints, drawn: Ints) -> None:
    """Fill `drawn` from `pool` without replacement. The pool is left scrambled."""
    remaining = len(pool)
    for i in range(len(drawn)):
        position = draw_index(state, remaining)
        remaining -= 1
        drawn[i] = pool[position]
        pool[position] = pool[remaining]


@kernel
def fill_indices(state: State, n: int, drawn: Ints) -> None:
    """Fill `drawn` with positions below n, with replacement."""
    for i in range(len(drawn)):
        drawn[i] = draw_index(state, n)


@kernel
def fill_uniforms(state: State, drawn: Floats) -> None:
    for i in range(len(drawn)):
        drawn[i] = uniform(state)
