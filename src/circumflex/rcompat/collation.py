"""R's usual order of text: ICU's root collation, for Latin script."""

import functools
import unicodedata
from collections.abc import Iterable

_SYMBOLS = (
    "\t\n\r _-\u2013\u2014,;:!?.'\u2018\u2019\"()[]{}@*/\\&#%`^\u00b0+\u00b1<=>|~\u2264\u2265$"
)
_ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0338\u0327\u0328\u0304"
_WITHOUT_DECOMPOSITION = str.maketrans(
    {"ø": "o\u0338", "ł": "l\u0338", "đ": "d\u0338", "æ": "ae\u036f", "œ": "oe\u036f"}
    | {"ß": "ss\u036f"}
)


@functools.lru_cache(maxsize=2**16)
def collation_key(text: str) -> tuple[list[int], list[tuple[int, ...]], list[bool], str]:
    """Letters decide first, then accents, then case, with lower case first."""
    letters: list[int] = []
    accents: list[tuple[int, ...]] = []
    capitals: list[bool] = []
    for original in unicodedata.normalize("NFKD", text):
        for character in original.lower().translate(_WITHOUT_DECOMPOSITION):
            if unicodedata.combining(character) and accents:
                accents[-1] += (_rank(character, _ACCENTS),)
            else:
                letters.append(_rank(character, _SYMBOLS))
                accents.append(())
                capitals.append(original.isupper())
    return letters, accents, capitals, text


def _rank(character: str, listed: str) -> int:
    return listed.index(character) if character in listed else len(listed) + ord(character)


def collated(texts: Iterable[str]) -> list[str]:
    """
    >>> collated(["B", "a", "_x", "A"])
    ['_x', 'a', 'A', 'B']
    """
    return sorted(texts, key=collation_key)
