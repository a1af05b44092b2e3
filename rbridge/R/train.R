# train --------------------
#
# A small analysis is one plain call of train. A large one would take caret hours, so R derives
# all the resamples, candidates and seeds as train would, refits the winner in every resample, and
# refits at most `max_fits` of the rest. Set max_fits = Inf to refit everything.

call_train <- function(job, x, control, metric = job$reported, grid = job$grid) {
  with_options <- function(...) {
    train(
      x, job$y,
      method = job$model, preProcess = job$pre_process, weights = job$weights, metric = metric,
      maximize = job$maximize, trControl = control, tuneGrid = grid, tuneLength = job$tune_length, ...
    )
  }
  do.call(with_options, job$options)
}

# What a train call is told, apart from its data. `settings` lists the arguments of this function.
train_job <- function(method, metric, maximize, summaries, resampling, search, rule, class_probs,
                      tune_length, reported = metric, grid = NULL, pre_process = NULL,
                      step_options = NULL, sampling = NULL, seeds = NULL, options = list(),
                      corrections = NULL) {
  model <- corrected_model(method, corrections)
  if (!is.null(grid)) {
    grid <- as.data.frame(grid)
    flags <- as.character(model$parameters$parameter[model$parameters$class == "logical"])
    grid[flags] <- lapply(grid[flags], as.logical)
  }
  if (identical(sampling, "smote")) sampling <- list(name = "smote", func = smote_as_themis, first = TRUE)
  step_options <- modifyList(trainControl()$preProcOptions, as.list(step_options))
  as.list(environment())
}

fit_arguments <- function(job) {
  list(classProbs = job$class_probs, preProcOptions = job$step_options, sampling = job$sampling)
}

whole_control <- function(job, listed = NULL, saved = "all") {
  do.call(trainControl, c(resampling_arguments(job$resampling, listed), fit_arguments(job), list(
    search = job$search, selectionFunction = job$rule, seeds = if (is.null(job$seeds)) NA else job$seeds,
    summaryFunction = if (job$resampling$method == "oob") defaultSummary else summary_for(job$summaries),
    savePredictions = saved
  )))
}

draw_grid <- function(job, x) {
  if (!is.null(job$grid)) return(job$grid)
  if (length(job$pre_process) && nrow(job$model$parameters) > 1) {
    x <- predict(do.call(preProcess, c(list(x, job$pre_process), job$step_options)), x)
  }
  grid <- job$model$grid(x, job$y, job$tune_length, job$search)
  if (job$search == "random") grid <- head(grid, job$tune_length)
  unique(grid)[as.character(job$model$parameters$parameter)]
}

# Which fit serves each candidate: one path all the lambdas of an alpha, one tree every cp, and so on.
fit_numbers <- function(job, grid) {
  if (is.null(job$model$loop) || nrow(grid) == 1) return(seq_len(nrow(grid)))
  shared <- job$model$loop(grid)
  own <- setdiff(names(grid), names(shared$submodels[[1]]))
  if (length(own)) match_candidates(grid, shared$loop[own]) else rep(1, nrow(grid))
}

# What train draws before its first fit. `seeds` has a row per resample and a column per fit.
draw_plan <- function(job, x) {
  side_seed <- sample.int(.Machine$integer.max, 1)
  plan <- withr::with_seed(side_seed, draw_resamples(job$resampling, job$y, job$groups))
  plan$grid <- draw_grid(job, x)
  plan$fit_numbers <- fit_numbers(job, plan$grid)
  width <- max(plan$fit_numbers)
  count <- length(plan$index) * width + 1
  seeds <- if (is.null(job$seeds)) sample.int(1e6, count, replace = count > 1e6) else {
    na.omit(unlist(lapply(job$seeds, `[`, seq_len(width))))[seq_len(count)]
  }
  plan$seeds <- matrix(seeds[-count], ncol = width, byrow = TRUE)
  plan$final_seed <- seeds[count]
  plan
}

# Some candidates in some resamples, each from the seed that it has in the whole call.
refit <- function(job, x, plan, resamples, candidates) {
  among_these <- fit_numbers(job, plan$grid[candidates, , drop = FALSE])
  fits <- plan$fit_numbers[candidates][match(seq_len(max(among_these)), among_these)]
  seeds <- lapply(resamples, function(resample) plan$seeds[resample, fits])
  control <- do.call(trainControl, c(fit_arguments(job), list(
    method = "cv", index = plan$index[resamples], indexOut = plan$indexOut[resamples],
    seeds = c(seeds, plan$final_seed), savePredictions = "all",
    summaryFunction = function(...) c(Fitted = 1) # Metrics are computed from the predictions.
  )))
  call_train(job, x, control, "Fitted", plan$grid[candidates, , drop = FALSE])
}

# The rows of `grid` that the rows of `table` are.
match_candidates <- function(table, grid) {
  key <- function(frame) do.call(paste, lapply(frame[names(grid)], format, digits = 14))
  keys <- key(rbind(grid, table[names(grid)]))
  match(keys[-seq_len(nrow(grid))], keys[seq_len(nrow(grid))])
}

tagged_predictions <- function(fit, plan) {
  pred <- fit$pred
  pred$candidate <- match_candidates(pred, plan$grid)
  pred$resample <- if (is.null(pred$Resample)) NA else match(pred$Resample, names(plan$index))
  pred
}

select_columns <- function(job, rows) {
  study <- list(x = job$x[rows, , drop = FALSE], y = job$y[rows], groups = job$groups[rows])
  if (!is.null(study$groups)) study$groups <- match(study$groups, unique(study$groups))
  do.call(if (is.null(job$select$sizes)) call_sbf else call_rfe, c(list(study), job$select))$optVariables
}

some_of <- function(values, count) {
  if (count >= length(values)) return(values)
  sort(values[withr::with_seed(1, sample.int(length(values), count))])
}

refit_sample <- function(job, x, plan, winner) {
  every <- seq_along(plan$index)
  # One tree, grown at the grid's smallest cp, serves every candidate.
  first <- if (job$method == "rpart") seq_len(nrow(plan$grid)) else winner
  others <- some_of(seq_len(nrow(plan$grid))[-first], job$max_fits)
  pred <- tagged_predictions(refit(job, x, plan, every, first), plan)
  if (!length(others)) return(pred)
  resamples <- some_of(every, job$max_fits %/% length(others))
  rbind(pred, tagged_predictions(refit(job, x, plan, resamples, others), plan))
}

# Each resample selects its own columns, from the seed of its first candidate.
refit_with_selection <- function(job, plan) {
  affordable <- max(1, job$max_fits %/% (job$selection_fits + nrow(plan$grid)))
  do.call(rbind, lapply(some_of(seq_along(plan$index), affordable), function(resample) {
    set.seed(plan$seeds[resample, 1])
    x <- job$encode(job$x[select_columns(job, plan$index[[resample]])])
    tagged_predictions(refit(job, x, plan, resample, seq_len(nrow(plan$grid))), plan)
  }))
}

# caret's metrics of one candidate: a row per resample, or one row if predictions are pooled.
resample_metrics <- function(job, pred) {
  groups <- if (job$resampling$method == "LOOCV") list(pred) else split(pred, pred$resample)
  do.call(rbind, lapply(groups, summary_for(job$summaries), lev = levels(job$y)))
}

# caret's table of results, for the candidates that were refitted in every resample.
summarise <- function(job, plan, pred) {
  whole <- Filter(function(p) nrow(p) == sum(lengths(plan$indexOut)), split(pred, pred$candidate))
  do.call(rbind, lapply(unname(whole), function(one) {
    metrics <- resample_metrics(job, one)
    deviations <- setNames(apply(metrics, 2, sd, na.rm = TRUE), paste0(colnames(metrics), "SD"))
    if (job$resampling$method == "LOOCV") deviations <- NULL
    means <- apply(metrics, 2, mean, na.rm = TRUE)
    cbind(plan$grid[one$candidate[1], , drop = FALSE], t(c(means, deviations)))
  }))
}

# caret's choice from a table in which circumflex's rows stand in for those that R did not refit.
choose_candidate <- function(job, plan, results, given) {
  table <- cbind(plan$grid, as.data.frame(given)[seq_len(nrow(plan$grid)), , drop = FALSE])
  if (!is.null(results)) table[match_candidates(results, plan$grid), names(results)] <- results
  table <- job$model$sort(table[do.call(order, unname(plan$grid)), ])
  row <- switch(job$rule,
    best = best(table, job$metric, job$maximize),
    oneSE = oneSE(table, job$metric, length(plan$index), job$maximize),
    tolerance = tolerance(table, job$metric, maximize = job$maximize)
  )
  table[row, names(plan$grid), drop = FALSE]
}

run_whole <- function(job, x, plan, given) {
  listed <- if (is_listed(job$resampling, job$groups)) plan[c("index", "indexOut")]
  fit <- call_train(job, x, whole_control(job, listed))
  if (job$resampling$method == "none") return(list(plan = plan, fit = fit, best = fit$bestTune))
  if (length(plan$index)) plan[c("index", "indexOut")] <- fit$control[c("index", "indexOut")]
  seeds <- fit$control$seeds
  plan$seeds <- do.call(rbind, lapply(seeds[-length(seeds)], `[`, seq_len(max(plan$fit_numbers))))
  plan$final_seed <- seeds[[length(seeds)]][1]
  best <- if (job$metric == job$reported) fit$bestTune else choose_candidate(job, plan, fit$results, given)
  list(plan = plan, fit = fit, best = best, results = fit$results,
       pred = if (!is.null(fit$pred)) tagged_predictions(fit, plan))
}

run_in_part <- function(job, x, plan, winner, given) {
  pred <- if (is.null(job$select)) refit_sample(job, x, plan, winner) else refit_with_selection(job, plan)
  results <- summarise(job, plan, pred)
  list(plan = plan, best = choose_candidate(job, plan, results, given), results = results, pred = pred)
}

# 1, 0.5 or 0 for each event (row) and non-event (column).
pair_matrix <- function(pred, y) {
  pred <- pred[order(pred$resample), ]
  score <- split(pred[[levels(y)[1]]], pred$obs)
  rows <- split(pred$rowIndex, pred$obs)
  pairs <- matrix(NA_real_, length(y), length(y))
  pairs[cbind(rows[[1]], rows[[2]])] <- (sign(score[[1]] - score[[2]]) + 1) / 2
  pairs[y == levels(y)[1], y != levels(y)[1], drop = FALSE]
}

# How many of its pairs each subject wins, a tie counting one half.
tournament_wins <- function(pred, y) {
  won <- ave(pred[[levels(y)[1]]], pred$resample, FUN = rank) - 1
  as.vector(tapply(won, pred$rowIndex, sum))
}

# After a formula, a method without a measure of its own scores the variables, not their dummies.
importance_of <- function(fit, job) {
  variables <- if (is.null(job$data$terms)) fit$trainingData[names(fit$trainingData) != ".outcome"] else model_frame(job$data)
  variables <- variables[names(variables) != ".weights"]
  fit$trainingData <- data.frame(lapply(variables, as.numeric), .outcome = job$y)
  table <- as.data.frame(do.call(varImp, c(list(fit), job$importance))$importance)
  if (job$method == "rpart") table <- table[order(match(rownames(table), names(job$x))), , drop = FALSE]
  as.matrix(table[if ("Overall" %in% names(table)) "Overall" else levels(job$y)])
}

describe_final <- function(fit, x, job) {
  state <- stream_state()
  final <- data.frame(pred = predict(fit, x))
  if (job$class_probs) final <- cbind(final, predict(fit, x, type = "prob"))
  is_logistic <- job$method == "glmnet" && nlevels(job$y) == 2
  c(packed_predictions(final, NULL, NULL, job$y), list(
    stream = state, importance = if (!is.null(job$importance)) importance_of(fit, job),
    coefficients = if (is_logistic) as.vector(coef(fit$finalModel, fit$bestTune$lambda))
  ))
}

describe_train <- function(run, job, winner) {
  plan <- run$plan
  of_winner <- run$pred[run$pred$candidate == winner, ]
  is_whole <- length(plan$index) && NROW(of_winner) == sum(lengths(plan$indexOut))
  pairs <- if (is_whole && job$resampling$method == "lpocv") pair_matrix(of_winner, job$y)
  wins <- if (is_whole && job$resampling$method == "tlpocv") tournament_wins(of_winner, job$y)
  auc <- if (!is.null(pairs)) sum(pairs, na.rm = TRUE) / sum(!is.na(pairs))
  list(
    shown = list(results = run$results, chosen = run$best, auc = auc),
    training = packed(plan$index), held_out = packed(plan$indexOut),
    grid = as.list(plan$grid), seeds = c(t(plan$seeds), plan$final_seed),
    predictions = if (!is.null(run$pred)) {
      packed_predictions(run$pred, run$pred$candidate, run$pred$resample, job$y)
    },
    results = as.list(run$results),
    result_rows = if (!is.null(run$results)) match_candidates(run$results, plan$grid),
    by_resample = if (is_whole) resample_metrics(job, of_winner),
    chosen = match_candidates(run$best, plan$grid), pairs = pairs, auc = auc, wins = wins
  )
}

# `winner` is circumflex's choice, as a row of the grid, and `given` is its table of metrics.
run_train <- function(data, stream, settings, winner, given, max_fits, select = NULL,
                      selection_fits = 0, new_data = NULL, importance = NULL) {
  attach_packages("caret")
  job <- c(as.list(environment()), do.call(train_job, settings), read_study(data))
  job$encode <- if ("FACTORS_AS_DUMMIES" %in% job$corrections) dummies else identity
  noting_separation(with_corrections(job$corrections, {
    start_stream(stream)
    columns <- if (is.null(select)) names(job$x) else select_columns(job, seq_along(job$y))
    x <- job$encode(job$x[columns])
    plan <- withr::with_preserve_seed(draw_plan(job, x))
    is_small <- length(plan$seeds) < 1e6 && (nrow(plan$grid) - 1) * length(plan$index) <= max_fits
    is_plain <- job$resampling$method %in% c("none", "oob", "boot632") || (is_small && is.null(select))
    run <- if (is_plain) run_whole(job, x, plan, given) else run_in_part(job, x, plan, winner, given)
    if (!is_plain || match_candidates(run$fit$bestTune, plan$grid) != winner) {
      run$fit <- refit(job, x, run$plan, 1, winner)
    }
    if (!is.null(new_data)) x <- job$encode(read_study(new_data)$x[columns])
    final <- describe_final(run$fit, x, job)
    c(describe_train(run, job, winner), list(final = final, selected = match(columns, names(job$x))))
  }))
}
