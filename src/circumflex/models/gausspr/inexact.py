"""Where kernlab stops: rough Newton steps by biconjugate gradients, each begun from the last."""

from circumflex.arrays import Floats
from circumflex.compiled.jit import helper
from circumflex.compiled.lanes import WIDTH, add_multiple, dot, load, maximum, spread, store, total
from circumflex.models.gausspr.equations import Work, clear, multiply, set_error

ROUGH = 1e-3
STOP = 5e-4
MAX_STEPS = 51
MAX_ROUNDS = 10_000
N_VECTORS = 9


@helper
def _rough_step(similarities: Floats, work: Work, n_rows: int) -> None:
    """Improve the step in (I + diag(slope) K) step = error. `pushed` is kept equal to K step."""
    vectors, slope, product = work.scratch, work.slope, work.product
    step, pushed, sums, residual = vectors[0], vectors[1], vectors[2], vectors[3]
    shadow, direction, shadow_direction, weighed = vectors[4], vectors[5], vectors[6], vectors[7]
    for at in range(0, n_rows, WIDTH):
        left = load(work.error, at) - load(step, at) - load(slope, at) * load(pushed, at)
        store(residual, at, left)
        store(shadow, at, left)
    size = 0.0
    for count in range(MAX_STEPS):
        for at in range(0, n_rows, WIDTH):
            store(weighed, at, 1.0 / (load(sums, at) + load(slope, at)))
            store(product, at, load(weighed, at) * load(residual, at))
        previous, size = size, dot(product, shadow, n_rows)
        carry = size / previous if count else 0.0
        for at in range(0, n_rows, WIDTH):
            store(direction, at, load(product, at) + carry * load(direction, at))
            turned = load(weighed, at) * load(shadow, at) + carry * load(shadow_direction, at)
            store(shadow_direction, at, turned)
            store(weighed, at, load(slope, at) * turned)
        multiply(similarities, direction, n_rows, product)
        length = size / (dot(shadow_direction, direction, n_rows) + dot(weighed, product, n_rows))
        add_multiple(step, length, direction, n_rows)
        add_multiple(pushed, length, product, n_rows)
        sizes = spread(0.0)
        for at in range(0, n_rows, WIDTH):
            left = load(residual, at) - length * (
                load(direction, at) + load(slope, at) * load(product, at)
            )
            store(residual, at, left)
            sizes = sizes + maximum(left, 0.0 - left)
        if not total(sizes) >= ROUGH * n_rows:
            return
        multiply(similarities, weighed, n_rows, product)
        add_multiple(shadow, -length, product, n_rows)
        add_multiple(shadow, -length, shadow_direction, n_rows)


@helper
def follow_kernlab(similarities: Floats, work: Work, n_rows: int) -> bool:
    """Set the weights to kernlab's, and return whether the iteration ended."""
    step, pushed, sums, latent = work.scratch[0], work.scratch[1], work.scratch[2], work.scratch[8]
    clear(work.weights)
    for vector in range(N_VECTORS):
        clear(work.scratch[vector])
    multiply(similarities, work.ones, n_rows, sums)
    for _ in range(MAX_ROUNDS):
        set_error(latent, work, n_rows)
        _rough_step(similarities, work, n_rows)
        add_multiple(work.weights, -1.0, step, n_rows)
        add_multiple(latent, -1.0, pushed, n_rows)
        add_multiple(work.error, -1.0, step, n_rows)
        left = dot(work.error, work.error, n_rows)
        if not left > STOP**2:
            return left >= 0
    return False
