"""One sweep of coordinate descent over a list of terms, in two forms that take the same steps.

By rows, each move reads and updates every residual. By products, it updates only the slopes of
the strong terms, from their weighted inner products (Friedman et al.'s covariance updates).
Those take long to find, and pay off over several sweeps.
"""

from circumflex.arrays import Floats, Ints
from circumflex.compiled.blocks import totals
from circumflex.compiled.jit import helper, inline
from circumflex.compiled.lanes import (
    WIDTH,
    Lanes,
    add_multiple,
    dot,
    load,
    multiply_add,
    spread,
    store,
)
from circumflex.models.glmnet.problem import Problem, Work

Penalties = tuple[float, float]


@inline
def _move(work: Work, term: int, slope: float, l1: float, l2: float) -> float:
    """Minimise along one term, and return by how much its coefficient fell."""
    curvature, before = work.curvature[term], work.beta[term]
    pull = slope + curvature * before
    clipped = pull if pull < l1 else l1
    after = (pull - (clipped if clipped > -l1 else -l1)) * (1 / (curvature + l2))
    work.beta[term] = after
    return float(before - after)


@inline
def shift_residuals(work: Work, z: Floats, fall: float, n_rows: int) -> None:
    for at in range(0, n_rows, WIDTH):
        weighted = load(z, at) * load(work.weights, at)
        store(work.residual, at, multiply_add(fall, weighted, load(work.residual, at)))


@helper
def sweep_by_rows(
    problem: Problem, work: Work, terms: Ints, penalties: Penalties, n_rows: int
) -> float:
    """Return the size of the largest move. The last term is the intercept."""
    size = 0.0
    for i in range(len(terms)):
        term, (l1, l2) = terms[i], penalties if i + 1 < len(terms) else (0.0, 0.0)
        factor, slope = problem.factors[term], dot(work.residual, problem.z[term], n_rows)
        fall = _move(work, term, slope, l1 * factor, l2 * factor)
        if fall:
            shift_residuals(work, problem.z[term], fall, n_rows)
            size = max(size, work.curvature[term] * fall**2)
    return size


@helper
def sweep_by_products(
    factors: Floats, work: Work, terms: Ints, penalties: Penalties, n_places: int
) -> float:
    size, place = 0.0, work.place[terms[0]]
    slope = work.slopes[place]
    for i in range(len(terms)):
        is_last, term, products = i + 1 == len(terms), terms[i], work.products[place]
        l1, l2 = (0.0, 0.0) if is_last else penalties
        fall = _move(work, term, slope, l1 * factors[term], l2 * factors[term])
        # The next slope is updated apart, so that its move need not wait for all the others.
        place = work.place[terms[i + (not is_last)]]
        slope = work.slopes[place] + fall * products[place]
        add_multiple(work.slopes, fall, products, n_places)
        size = max(size, work.curvature[term] * fall**2)
    return size


@inline
def _four_products(a: Floats, b: Floats, c: Floats, d: Floats, n_rows: int) -> Lanes:
    """Of a and then b, with c and with d."""
    ac = ad = bc = bd = spread(0.0)
    for at in range(0, n_rows, WIDTH):
        ac, ad = (
            multiply_add(load(a, at), load(c, at), ac),
            multiply_add(load(a, at), load(d, at), ad),
        )
        bc, bd = (
            multiply_add(load(b, at), load(c, at), bc),
            multiply_add(load(b, at), load(d, at), bd),
        )
    return totals(ac, ad, bc, bd)


@helper
def find_products(problem: Problem, work: Work, terms: Ints, n_rows: int) -> None:
    """Set the terms' places, slopes and products. Of an odd number, the last is taken twice."""
    found, a, b, last = work.products, work.weighted[0], work.weighted[1], len(terms) - 1
    four = work.weighted[2]
    for i in range(len(terms)):
        work.place[terms[i]], work.slopes[i] = i, dot(work.residual, problem.z[terms[i]], n_rows)
    for i in range(0, len(terms), 2):
        for at in range(0, n_rows, WIDTH):
            store(a, at, load(problem.z[terms[i]], at) * load(work.weights, at))
            store(b, at, load(problem.z[terms[min(i + 1, last)]], at) * load(work.weights, at))
        for j in range(0, i + 1, 2):
            c, d = problem.z[terms[j]], problem.z[terms[min(j + 1, last)]]
            store(four, 0, _four_products(a, b, c, d, n_rows))
            ac, ad, bc, bd = four[0], four[1], four[2], four[3]
            found[j, i], found[j + 1, i], found[j, i + 1], found[j + 1, i + 1] = ac, ad, bc, bd
            found[i, j], found[i, j + 1], found[i + 1, j], found[i + 1, j + 1] = ac, ad, bc, bd


@inline
def products_pay(work: Work, n_terms: int, n_rows: int, n_sweeps: int) -> bool:
    """From measured cycles for each term."""
    saving = 0.65 * n_rows + 15 - n_terms / 4
    return n_terms < len(work.products) and n_sweeps * saving > (n_terms / 12 + 0.5) * n_rows
