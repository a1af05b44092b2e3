"""Householder QR in LINPACK's form, as R's `qr` and `glm` use it, on the same BLAS calls.

The algorithm is described in the LINPACK Users' Guide (Dongarra et al. 1979).
Where rounding decides an answer, this gives R's to the last bit, so long as R's BLAS is OpenBLAS
on the same processor, as the managed R's is. Matrices are [column, row].
"""

import math

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.blas import daxpy
from circumflex.compiled.jit import kernel


@kernel
def reflect(mirror: Floats, vector: Floats) -> None:
    daxpy(vector, -np.dot(mirror, vector) / mirror[0], mirror)


@kernel
def decompose(matrix: Floats, n_terms: int, n_rows: int, tolerance: float) -> tuple[Ints, Floats]:
    """Reduce the first `n_terms` columns in place, and reflect any later ones along with them.

    Returns the columns kept and R's diagonal. Kept column k then holds R above row k and its
    mirror from there down. A column is skipped if less than `tolerance` of its length is left.
    """
    own = np.empty(n_terms)
    diagonal = np.empty(n_terms)
    kept = np.empty(n_terms, np.int64)
    rank = 0
    for term in range(n_terms):
        own[term] = np.linalg.norm(matrix[term, :n_rows])
    for term in range(n_terms):
        tail = matrix[term, rank:n_rows]
        length = float(np.linalg.norm(tail))
        if not length > tolerance * own[term]:
            continue
        kept[rank], diagonal[rank] = term, tail[0]
        if len(tail) > 1:
            length = math.copysign(length, tail[0]) if tail[0] else length
            for i in range(len(tail)):
                tail[i] *= 1 / length
            tail[0], diagonal[rank] = tail[0] + 1, -length
            for later in range(term + 1, len(matrix)):
                reflect(tail, matrix[later, rank:n_rows])
        rank += 1
    return kept[:rank], diagonal[:rank]


@kernel
def back_substitute(
    matrix: Floats, kept: Ints, diagonal: Floats, side: Floats, out: Floats
) -> None:
    """Solve for the coefficients of the kept columns, given the reflected right-hand `side`."""
    for rank in range(len(kept) - 1, -1, -1):
        out[kept[rank]] = side[rank] / diagonal[rank]
        daxpy(side[:rank], -out[kept[rank]], matrix[kept[rank]])
