# rfe and sbf --------------------

# What the fitting function is also given: a model's options or, for caret's functions, train's.
fitting_arguments <- function(options, tuning) {
  if (is.null(tuning)) return(options)
  job <- do.call(train_job, tuning)
  c(job$options, list(
    method = job$model, preProcess = job$pre_process, trControl = whole_control(job, saved = "none"),
    tuneGrid = job$grid, tuneLength = job$tune_length
  ))
}

call_rfe <- function(study, sizes, functions, metric, maximize, summaries, resampling, rerank,
                     corrections = NULL, options = list(), tuning = NULL) {
  attach_packages(switch(functions, rf = "randomForest", lda = "MASS"))
  chosen <- corrected_functions(functions, corrections)
  chosen$summary <- summary_for(summaries)
  control <- do.call(rfeControl, c(
    list(functions = chosen, rerank = rerank, saveDetails = TRUE, returnResamp = "all"),
    selection_resampling(resampling, study$y, study$groups)
  ))
  with_options <- function(...) {
    rfe(study$x, study$y, sizes, metric = metric, maximize = maximize, rfeControl = control, ...)
  }
  with_corrections(corrections, do.call(with_options, fitting_arguments(options, tuning)))
}

call_sbf <- function(study, functions, summaries, resampling, cutoff, corrections = NULL,
                     options = list(), tuning = NULL) {
  attach_packages(switch(functions, rf = "randomForest", lda = "MASS"))
  chosen <- switch(functions, rf = rfSBF, lda = ldaSBF, lm = lmSBF, caret = caretSBF)
  chosen$summary <- summary_for(summaries)
  chosen$filter <- function(score, x, y) score <= cutoff
  if ("LINEAR_FILTER" %in% corrections) chosen$score <- lmSBF$score
  control <- do.call(sbfControl, c(
    list(functions = chosen, saveDetails = TRUE), selection_resampling(resampling, study$y, study$groups)
  ))
  with_options <- function(...) sbf(study$x, study$y, sbfControl = control, ...)
  with_corrections(corrections, do.call(with_options, fitting_arguments(options, tuning)))
}

describe_sbf <- function(filtered, study, new_x) {
  state <- stream_state()
  places <- function(names) match(names, names(study$x))
  final <- filtered$control$functions$pred(filtered$fit, new_x[filtered$optVariables])
  pred <- filtered$pred
  list(
    shown = list(results = filtered$results, selected = study$names[places(filtered$optVariables)]),
    training = packed(filtered$control$index), held_out = packed(filtered$control$indexOut),
    predictions = if (!is.null(pred$Resample)) {
      packed_predictions(pred, rep(1, nrow(pred)), match(pred$Resample, names(filtered$control$index)), study$y)
    },
    kept = packed(lapply(filtered$variables, places)),
    results = as.list(filtered$results), selected = places(filtered$optVariables),
    final = c(packed_predictions(as_predictions(final), NULL, NULL, study$y), list(stream = state))
  )
}

as_predictions <- function(found) if (is.data.frame(found)) found else data.frame(pred = found)

describe_rfe <- function(profile, study, new_x) {
  state <- stream_state()
  x <- study$x
  resamples <- names(profile$control$index)
  sizes <- profile$results$Variables
  pred <- profile$pred
  ranks <- profile$variables
  selected <- study$names[match(profile$optVariables, names(x))]
  final <- as_predictions(profile$control$functions$pred(profile$fit, new_x[profile$optVariables]))
  list(
    shown = list(results = profile$results, selected = selected),
    training = packed(profile$control$index),
    held_out = packed(profile$control$indexOut),
    # Leave-one-out keeps no predictions or resample names.
    predictions = if (!is.null(pred)) {
      packed_predictions(pred, match(pred$Variables, sizes), match(pred$Resample, resamples), study$y)
    },
    importance = list(
      resample = match(ranks$Resample, resamples), size = match(ranks$Variables, sizes),
      column = match(ranks$var, names(x)), value = ranks$Overall
    ),
    results = as.list(profile$results),
    selected = match(profile$optVariables, names(x)),
    final = c(packed_predictions(final, NULL, NULL, study$y), list(stream = state))
  )
}

run_selection <- function(data, stream, settings, new_data = data) noting_separation({
  attach_packages("caret")
  study <- read_study(data)
  start_stream(stream)
  is_filter <- is.null(settings$sizes)
  result <- do.call(if (is_filter) call_sbf else call_rfe, c(list(study), settings))
  describe <- if (is_filter) describe_sbf else describe_rfe
  with_corrections(settings$corrections, describe(result, study, read_study(new_data)$x))
})
