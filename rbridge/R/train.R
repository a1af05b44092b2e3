# A search that is too large for one call of train --------------------
#
# caret would take hours. So R derives all the resamples, candidates and seeds as train would, has
# train refit circumflex's winner in every resample, and refits at most `max_fits` of the rest.
# Set max_fits = Inf to refit everything.
#
# winner: circumflex's choice, as a row of the grid.
# given: circumflex's metrics, which stand in for those of the candidates that are only sampled.
# together: one fit serves every candidate, so all are refitted with the winner.
# select: a function of x, y and groups that chooses columns, at a cost of `selection_fits` fits.
# encode: what is done to those columns before train sees them.
# The other arguments are train's. The result is train's too, with `candidates` and `chosen` added.
train_in_part <- function(x, y, method, ..., metric, maximize = TRUE,
                          preProcess = NULL, weights = NULL, trControl, tuneGrid = NULL,
                          tuneLength = 3, resampling, groups = NULL, winner, given, max_fits,
                          together = FALSE, select = NULL, selection_fits = 0, encode = identity) {
  job <- as.list(environment())
  job$model <- if (is.list(method)) method else getModelInfo(method, regex = FALSE)[[1]]
  job$train <- function(x, control, grid, metric = "Fitted") {
    train(x, y, method = method, preProcess = preProcess, weights = weights, metric = metric,
          trControl = control, tuneGrid = grid, tuneLength = tuneLength, ...)
  }
  columns <- if (is.null(select)) colnames(x) else select_columns(job, seq_along(y))
  x <- encode(x[, columns, drop = FALSE])
  if (resampling$method == "none") {
    trControl$method <- "none"
    fit <- job$train(x, trControl, tuneGrid, if (is.factor(y)) "Accuracy" else "RMSE")
  } else {
    fit <- search_in_part(job, x)
  }
  fit$columns <- columns
  fit
}

search_in_part <- function(job, x) {
  plan <- draw_plan(job, x)
  pred <- if (is.null(job$select)) refit_sample(job, x, plan) else refit_with_selection(job, plan)
  by_candidate <- split(pred, match_candidates(pred, plan$grid))
  whole <- Filter(function(one) nrow(one) == sum(lengths(plan$indexOut)), by_candidate)
  metrics <- lapply(whole, resample_metrics, job = job)
  results <- do.call(rbind, unname(Map(function(candidate, table) {
    cbind(plan$grid[candidate, , drop = FALSE], t(summarise(table)))
  }, as.integer(names(whole)), metrics)))
  of_winner <- metrics[[as.character(job$winner)]]

  fit <- refit(job, x, plan, 1, job$winner)
  fit$control[c("index", "indexOut", "seeds")] <- plan[c("index", "indexOut", "seeds")]
  fit[c("pred", "results", "candidates")] <- list(pred, results, plan$grid)
  fit["resample"] <- list(if (NROW(of_winner) == length(plan$index)) {
    data.frame(of_winner, Resample = rownames(of_winner), check.names = FALSE)
  })
  fit$chosen <- choose_candidate(job, plan, results)
  fit
}

# What train draws before its first fit. `seeds` has a seed per fit for each resample.
draw_plan <- function(job, x) {
  plan <- resamples_of_train(job$resampling, job$y, job$groups)
  sample.int(.Machine$integer.max, 1) # The seed of those resamples.
  plan$grid <- draw_grid(job, x)
  plan$fit_numbers <- fit_numbers(job, plan$grid)
  plan$seeds <- job$trControl$seeds
  if (!is.list(plan$seeds)) {
    width <- max(plan$fit_numbers)
    count <- length(plan$index) * width + 1
    seeds <- sample.int(1e6, count, replace = count > 1e6)
    plan$seeds <- unname(split(seeds, (seq_len(count) - 1L) %/% as.integer(width)))
  }
  plan
}

draw_grid <- function(job, x) {
  if (!is.null(job$tuneGrid)) return(job$tuneGrid)
  is_preprocessed <- length(job$preProcess) && nrow(job$model$parameters) > 1
  if (is_preprocessed) { # Of the options, train passes on only these two.
    options <- job$trControl$preProcOptions
    options <- options[intersect(names(options), c("thresh", "k"))]
    x <- predict(do.call(preProcess, c(list(x, job$preProcess), options)), x)
  }
  grid <- job$model$grid(x, job$y, job$tuneLength, job$trControl$search)
  if (job$trControl$search == "random" && !is_preprocessed) grid <- head(grid, job$tuneLength)
  unique(grid)
}

# Which fit serves each candidate: one path all the lambdas of an alpha, one tree every cp, and so on.
fit_numbers <- function(job, grid) {
  if (is.null(job$model$loop) || nrow(grid) == 1) return(seq_len(nrow(grid)))
  shared <- job$model$loop(grid)
  own <- setdiff(names(grid), names(shared$submodels[[1]]))
  if (length(own)) match_candidates(grid, shared$loop[own]) else rep(1, nrow(grid))
}

# Some candidates in some resamples, each from the seed that it has in the whole call.
refit <- function(job, x, plan, resamples, candidates) {
  grid <- plan$grid[candidates, , drop = FALSE]
  among_these <- fit_numbers(job, grid)
  fits <- plan$fit_numbers[candidates][match(seq_len(max(among_these)), among_these)]
  seeds <- c(lapply(plan$seeds[resamples], `[`, fits), tail(plan$seeds, 1))
  control <- refitting_control(job$trControl, plan$index[resamples], plan$indexOut[resamples], seeds)
  job$train(x, control, grid)
}

some_of <- function(values, count) {
  if (count >= length(values)) return(values)
  sort(values[withr::with_seed(1, sample.int(length(values), count))])
}

refit_sample <- function(job, x, plan) {
  every <- seq_along(plan$index)
  first <- if (job$together) seq_len(nrow(plan$grid)) else job$winner
  others <- some_of(seq_len(nrow(plan$grid))[-first], job$max_fits)
  pred <- refit(job, x, plan, every, first)$pred
  if (!length(others)) return(pred)
  resamples <- some_of(every, job$max_fits %/% length(others))
  rbind(pred, refit(job, x, plan, resamples, others)$pred)
}

select_columns <- function(job, rows) {
  groups <- if (!is.null(job$groups)) match(job$groups[rows], unique(job$groups[rows]))
  job$select(as.data.frame(job$x)[rows, , drop = FALSE], job$y[rows], groups)$optVariables
}

# Each resample selects its own columns, from the seed of its first candidate.
refit_with_selection <- function(job, plan) {
  affordable <- max(1, job$max_fits %/% (job$selection_fits + nrow(plan$grid)))
  do.call(rbind, lapply(some_of(seq_along(plan$index), affordable), function(resample) {
    set.seed(plan$seeds[[resample]][1])
    x <- job$encode(job$x[, select_columns(job, plan$index[[resample]]), drop = FALSE])
    refit(job, x, plan, resample, seq_len(nrow(plan$grid)))$pred
  }))
}

# caret's metrics of one candidate: a row per resample, or one row if predictions are pooled.
resample_metrics <- function(pred, job) {
  groups <- if (job$resampling$method == "LOOCV") list(pred) else split(pred, pred$Resample)
  do.call(rbind, lapply(groups, job$trControl$summaryFunction, lev = levels(job$y)))
}

summarise <- function(metrics) {
  deviations <- setNames(apply(metrics, 2, sd, na.rm = TRUE), paste0(colnames(metrics), "SD"))
  is_pooled <- is.null(rownames(metrics))
  c(apply(metrics, 2, mean, na.rm = TRUE), if (!is_pooled) deviations)
}

# caret's choice from a table in which circumflex's rows stand in for those that R did not refit.
choose_candidate <- function(job, plan, results) {
  if (job$trControl$method == "LOOCV") plan$grid <- plan$grid[as.character(job$model$parameters$parameter)]
  table <- cbind(plan$grid, as.data.frame(job$given)[seq_len(nrow(plan$grid)), , drop = FALSE])
  if (!is.null(results)) table[match_candidates(results, plan$grid), names(results)] <- results
  table <- job$model$sort(table[do.call(order, unname(plan$grid)), ])
  row <- switch(job$trControl$selectionFunction,
    best = best(table, job$metric, job$maximize),
    oneSE = oneSE(table, job$metric, length(plan$index), job$maximize),
    tolerance = tolerance(table, job$metric, maximize = job$maximize)
  )
  table[row, names(plan$grid), drop = FALSE]
}
