"""CPU seconds of our calls, and of the same work in caret and scikit-learn."""

import resource
import time
import warnings

import numpy as np
from threadpoolctl import threadpool_limits

from validation.plain_r import in_r


def cpu_seconds(work, repeats=1):
    """The least of several runs. Warm the work up first, so that compiling is left out."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        with warnings.catch_warnings(action="ignore"):
            work()
        times.append(time.process_time() - start)
    return min(times)


def _timed_in_r(code, **data):
    """With R's compiler on, as it is by default. The bridge's worker has it off."""
    with_compiler = f"compiler::enableJIT(3); seconds <- {{ {code} }}; compiler::enableJIT(0)"
    return float(in_r(f"{with_compiler}; seconds", **data)[0])


def r_seconds(code, **data):
    return _timed_in_r(f"sum(system.time(suppressWarnings({{ {code} }}))[1:2])", **data)


def extrapolated(seconds_for, small, large, total):
    """The time of `total` units from the slope between two sizes, after a warm-up."""
    seconds_for(small)
    return (seconds_for(large) - seconds_for(small)) / (large - small) * total


def r_data(fit):
    return {
        "x": fit.data.predictors.values.T.copy(),
        "y": np.array(["event", "other"])[fit.data.outcome.codes],
    }


def sampled_resamples(fit, count):
    return np.random.default_rng(0).choice(len(fit.plan.resamples), count, replace=False)


def caret_seconds(fit, small, large):
    """caret's time for all of a fit's resamples and candidates, from samples of the resamples."""
    learner, resamples = fit.call.learner, fit.plan.resamples
    grid = {
        each.name: fit.plan.grid[:, i].copy() for i, each in enumerate(learner.method.parameters)
    }

    def seconds_for(count):
        chosen = sampled_resamples(fit, count)
        return r_seconds(
            """
            named <- function(rows) setNames(rows, paste0("Resample", seq_along(rows)))
            control <- trainControl(
              "cv", index = named(input$index), indexOut = named(input$held_out),
              classProbs = TRUE, summaryFunction = twoClassSummary
            )
            train(as.data.frame(input$x), factor(input$y), input$method, metric = "ROC",
                  preProcess = if (length(input$steps)) input$steps, trControl = control,
                  tuneGrid = if (length(input$grid)) as.data.frame(input$grid))
            """,
            **r_data(fit),
            method=learner.method.name,
            steps=np.array(learner.steps, str),
            grid=grid or [],
            index=[resamples.training_rows(i).astype(np.int32) + 1 for i in chosen],
            held_out=[resamples.held_out[i].astype(np.int32) + 1 for i in chosen],
        )

    return extrapolated(seconds_for, small, large, len(resamples))


def sklearn_seconds(fit, estimator_for, small, large):
    """The same for `estimator_for(*candidate)`, on arrays and with one BLAS thread."""
    x = fit.data.predictors.values.T.copy()
    y = fit.data.outcome.codes
    resamples = fit.plan.resamples

    def work(count):
        for i in sampled_resamples(fit, count):
            training = resamples.training_rows(i)
            for candidate in fit.plan.grid:
                model = estimator_for(*candidate).fit(x[training], y[training])
                model.predict_proba(x[resamples.held_out[i]])

    with threadpool_limits(1):
        return extrapolated(lambda n: cpu_seconds(lambda: work(n)), small, large, len(resamples))


def peak_memory():
    return (
        f"Peak memory so far: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:,.0f} MB."
    )


def warm_seconds(work, repeats):
    """After a warm-up, and with one BLAS thread."""
    with threadpool_limits(1):
        cpu_seconds(work)
        return cpu_seconds(work, repeats)


LONG_ENOUGH = 0.15


def seconds_each(work, is_compiled=False):
    """Of one call, after a warm-up. A peer's slow call is its own warm-up."""
    with threadpool_limits(1):
        first = cpu_seconds(work)
        second = cpu_seconds(work) if first < 2 or is_compiled else first
        count = int(LONG_ENOUGH / max(second, 1e-4))
        return cpu_seconds(lambda: [work() for _ in range(count)]) / count if count else second


def r_seconds_each(code, set_up, **data):
    """The same in R."""
    return _timed_in_r(
        f"""{set_up}
            work <- function() suppressWarnings({{ {code} }})
            timed <- function(count) sum(system.time(for (i in seq_len(count)) work(), FALSE)[1:2])
            once <- timed(1)
            if (once < 2) once <- timed(1)
            count <- floor({LONG_ENOUGH} / max(once, 1e-3))
            if (count) timed(count) / count else once
            """,
        **data,
    )
