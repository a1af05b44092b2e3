# Repeated and nested analyses --------------------

draw_seeds <- function(stream, count) {
  start_stream(stream)
  list(seeds = sample.int(1e6, count, replace = count > 1e6))
}

# The share of runs that select each variable, and those that more than half select. `given` are
# circumflex's selections for the runs that R did not redo.
tally_selections <- function(variables, given, ...) {
  selections <- c(given, lapply(list(...), function(run) match(run$optVariables, variables)))
  counts <- tabulate(unlist(selections), length(variables))
  list(shown = list(rates = counts / length(selections), selected = which(2 * counts > length(selections))))
}

# The outer folds and their seeds, each fold's AUC from its held-out probabilities, and their mean.
nested_estimate <- function(data, stream, resampling, probabilities) {
  attach_packages("caret")
  y <- read_outcome(data)
  start_stream(stream)
  outer <- draw_resamples(resampling, y, data$groups)
  seeds <- sample.int(1e6, length(outer$index))
  scores <- split(probabilities, rep(seq_along(outer$indexOut), lengths(outer$indexOut)))
  aucs <- unlist(Map(function(rows, score) {
    pROC::auc(y[rows], score, levels = rev(levels(y)), direction = "<", quiet = TRUE)
  }, outer$indexOut, scores), use.names = FALSE)
  list(
    training = packed(outer$index), held_out = packed(outer$indexOut), seeds = seeds,
    sizes = independent_sizes(y, data$groups, unique(unlist(outer$indexOut))),
    shown = list(folds = aucs, auc = mean(aucs))
  )
}

nested_interval <- function(nested, level) {
  list(shown = list(limits = score_limits(nested$shown$auc, nested$sizes, level, inflation = 3)))
}
