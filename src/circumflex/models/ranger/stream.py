"""The 64-bit Mersenne Twister (Nishimura 2000), read as the GNU C++ library reads it.

The C++ standard fixes the generator but not the distributions, so ranger's forests differ by
platform. These are the draws of its Linux build. A state is 312 words and the next one's position.
"""

import numpy as np
from numpy.typing import NDArray

from circumflex.arrays import Ints
from circumflex.compiled.jit import helper, inline, kernel

State = NDArray[np.uint64]

_N_WORDS = _POSITION = 312
_HALF = 156
_U = np.uint64
_BELOW_ONE = 1 - 2.0**-53


def blank_state() -> State:
    return np.zeros(_N_WORDS + 1, np.uint64)


@helper
def set_seed(state: State, seed: int) -> None:
    word = state[0] = _U(seed)
    for i in range(1, _N_WORDS):
        word = state[i] = _U(6364136223846793005) * (word ^ (word >> _U(62))) + _U(i)
    state[_POSITION] = _N_WORDS


@inline
def _twisted(word: np.uint64, following: np.uint64, far: np.uint64) -> np.uint64:
    joined = (word & _U(0xFFFFFFFF80000000)) | (following & _U(0x7FFFFFFF))
    return far ^ (joined >> _U(1)) ^ (_U(0xB5026F5AA96619E9) if joined & _U(1) else _U(0))


@helper
def _twist(state: State) -> None:
    for i in range(_HALF):
        state[i] = _twisted(state[i], state[i + 1], state[i + _HALF])
    for i in range(_HALF, _N_WORDS - 1):
        state[i] = _twisted(state[i], state[i + 1], state[i - _HALF])
    state[_N_WORDS - 1] = _twisted(state[_N_WORDS - 1], state[0], state[_HALF - 1])
    state[_POSITION] = 0


@inline
def _next_word(state: State) -> np.uint64:
    if state[_POSITION] >= _U(_N_WORDS):
        _twist(state)
    word = _U(state[state[_POSITION]])
    state[_POSITION] += _U(1)
    word ^= (word >> _U(29)) & _U(0x5555555555555555)
    word ^= (word << _U(17)) & _U(0x71D67FFFEDA60000)
    word ^= (word << _U(37)) & _U(0xFFF7EEE000000000)
    return word ^ (word >> _U(43))


@inline
def skip(state: State, n_words: int) -> None:
    position = np.int64(state[_POSITION]) + n_words
    while position > _N_WORDS:
        _twist(state)
        position -= _N_WORDS
    state[_POSITION] = position


@inline
def uniform(state: State) -> float:
    return min(float(_next_word(state)) * 2.0**-64, _BELOW_ONE)


@inline
def _high_word_of_product(a: np.uint64, b: np.uint64) -> np.uint64:
    half, low = _U(32), _U(0xFFFFFFFF)
    middle = (a >> half) * (b & low) + (((a & low) * (b & low)) >> half)
    carried = (a & low) * (b >> half) + (middle & low)
    return (a >> half) * (b >> half) + (middle >> half) + (carried >> half)


@helper
def pick(state: State, n: int) -> int:
    """A position below n, by Lemire's (2019) multiplication."""
    size, word = _U(n), _next_word(state)
    while word * size < size and word * size < (_U(0) - size) % size:
        word = _next_word(state)
    return int(np.int64(_high_word_of_product(word, size)))


@inline
def peek(state: State, n: int) -> int:
    """As `pick`, but the draw is not spent: ranger breaks ties with a copy of its generator."""
    position = pick(state, n)
    state[_POSITION] -= _U(1)
    return position


@kernel
def fill_first_picks(state: State, seed: int, picks: Ints) -> None:
    """`picks[n]` is what a new generator picks among n."""
    set_seed(state, seed)
    for n in range(1, len(picks)):
        picks[n] = peek(state, n)


@helper
def shuffle(state: State, items: Ints) -> None:
    """Each item in turn swaps with one up to it. One draw serves two items."""
    if len(items) and len(items) % 2 == 0:
        place = pick(state, len(items[:2]))
        items[1], items[place] = items[place], items[1]
    for i in range(2 - len(items) % 2, len(items), 2):
        one, other = divmod(pick(state, (i + 1) * (i + 2)), i + 2)
        items[i], items[one] = items[one], items[i]
        items[i + 1], items[other] = items[other], items[i + 1]
