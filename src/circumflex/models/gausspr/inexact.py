"""kernlab's search for the posterior mode: an inexact Newton method, whose steps are solved by
preconditioned biconjugate gradients (Fletcher 1976).

Its habits decide where it stops, so they are kept: each step starts from the last, and both
tolerances are loose. `shadow` is the method's second residual, that of the transposed system.
"""

from circumflex.arrays import Floats
from circumflex.compiled.jit import helper
from circumflex.compiled.lanes import WIDTH, add_multiple, dot, load, maximum, spread, store, total
from circumflex.models.gausspr.equations import Work, clear, multiply, set_error

STEP_TOLERANCE = 1e-3
STOP = 5e-4
MAX_STEPS = 51
MAX_ROUNDS = 10_000
N_VECTORS = 9


@helper
def _inexact_step(similarities: Floats, work: Work, n_rows: int) -> None:
    """Solve (I + diag(slope) K) step = error roughly. `kernel_step` is kept equal to K step."""
    vectors, slope, product = work.scratch, work.slope, work.product
    step, kernel_step, sums, residual = vectors[0], vectors[1], vectors[2], vectors[3]
    shadow, direction, shadow_direction, scaled = vectors[4], vectors[5], vectors[6], vectors[7]
    for at in range(0, n_rows, WIDTH):
        left = load(work.error, at) - load(step, at) - load(slope, at) * load(kernel_step, at)
        store(residual, at, left)
        store(shadow, at, left)
    size = 0.0
    for count in range(MAX_STEPS):
        for at in range(0, n_rows, WIDTH):
            store(scaled, at, 1.0 / (load(sums, at) + load(slope, at)))
            store(product, at, load(scaled, at) * load(residual, at))
        previous, size = size, dot(product, shadow, n_rows)
        carry = size / previous if count else 0.0
        for at in range(0, n_rows, WIDTH):
            store(direction, at, load(product, at) + carry * load(direction, at))
            conjugate = load(scaled, at) * load(shadow, at) + carry * load(shadow_direction, at)
            store(shadow_direction, at, conjugate)
            store(scaled, at, load(slope, at) * conjugate)
        multiply(similarities, direction, n_rows, product)
        length = size / (dot(shadow_direction, direction, n_rows) + dot(scaled, product, n_rows))
        add_multiple(step, length, direction, n_rows)
        add_multiple(kernel_step, length, product, n_rows)
        sizes = spread(0.0)
        for at in range(0, n_rows, WIDTH):
            left = load(residual, at) - length * (
                load(direction, at) + load(slope, at) * load(product, at)
            )
            store(residual, at, left)
            sizes = sizes + maximum(left, 0.0 - left)
        if not total(sizes) >= STEP_TOLERANCE * n_rows:
            return
        multiply(similarities, scaled, n_rows, product)
        add_multiple(shadow, -length, product, n_rows)
        add_multiple(shadow, -length, shadow_direction, n_rows)


@helper
def follow_kernlab(similarities: Floats, work: Work, n_rows: int) -> bool:
    """Set the weights to kernlab's, and return whether the iteration ended."""
    step, kernel_step, sums, latent = (
        work.scratch[0],
        work.scratch[1],
        work.scratch[2],
        work.scratch[8],
    )
    clear(work.weights)
    for vector in range(N_VECTORS):
        clear(work.scratch[vector])
    multiply(similarities, work.ones, n_rows, sums)
    for _ in range(MAX_ROUNDS):
        set_error(latent, work, n_rows)
        _inexact_step(similarities, work, n_rows)
        add_multiple(work.weights, -1.0, step, n_rows)
        add_multiple(latent, -1.0, kernel_step, n_rows)
        add_multiple(work.error, -1.0, step, n_rows)
        left = dot(work.error, work.error, n_rows)
        if not left > STOP**2:
            return left >= 0
    return False
