# rfe --------------------

call_rfe <- function(x, y, sizes, functions, metric, resampling, rerank, corrections = NULL,
                     options = list()) {
  if (functions == "rf") attach_packages("randomForest")
  chosen <- corrected_functions(functions, corrections)
  chosen$summary <- summary_for(metric)
  control <- do.call(rfeControl, c(
    list(functions = chosen, rerank = rerank, saveDetails = TRUE, returnResamp = "all"),
    resampling_arguments(resampling), if (is_listed(resampling)) listed_resamples(resampling, y)
  ))
  with_options <- function(...) rfe(x, y, sizes, metric = metric, rfeControl = control, ...)
  do.call(with_options, options)
}

describe_rfe <- function(profile, study, new_x) {
  state <- stream_state()
  x <- study$x
  resamples <- names(profile$control$index)
  sizes <- profile$results$Variables
  pred <- profile$pred
  ranks <- profile$variables
  selected <- study$names[match(profile$optVariables, names(x))]
  final <- profile$control$functions$pred(profile$fit, new_x[profile$optVariables])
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

run_rfe <- function(data, stream, settings, new_data = data) noting_separation({
  attach_packages("caret")
  study <- read_study(data)
  start_stream(stream)
  profile <- do.call(call_rfe, c(study[c("x", "y")], settings))
  describe_rfe(profile, study, read_study(new_data)$x)
})
