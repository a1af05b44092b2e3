# The study of Grassi 2018 --------------------

# Drop variables with too much missing in either class, keep complete cases, drop constants, and
# standardise what is continuous.
grassi_cohort <- function(table, max_missing) {
  table <- with_rows(table)
  x <- lapply(table$columns, as_column)
  worst <- vapply(x, function(values) max(tapply(is.na(values), match(table$y, 0:1), mean)), 0)
  rows <- which(!is.na(table$y) & complete.cases(as.data.frame(x[worst <= max_missing])))
  n_values <- vapply(x, function(values) length(unique(values[rows])), 0)
  kept <- which(worst <= max_missing & n_values > 1)
  continuous <- !vapply(x[kept], is.factor, NA) & n_values[kept] > 2
  x <- Map(function(values, is_continuous) {
    if (is.factor(values)) return(factor(values[rows], ordered = FALSE))
    if (is_continuous) as.vector(scale(values[rows])) else values[rows]
  }, x[kept], continuous)
  list(x = x, y = table$y[rows], classes = table$classes, continuous = continuous,
       rows = rows, kept = kept, shown = list(subjects = length(rows), variables = length(kept)))
}

# Some of the cohort's variables, as x and y. Unless `whole`, factors
# become treatment dummies, and continuous variables their raw powers up to `degree`.
grassi_data <- function(cohort, wanted, degree = 1, whole = FALSE) {
  variables <- wanted$variables
  as_columns <- function(values, is_continuous) {
    if (is.factor(values) && whole) {
      return(list(list(values = as.integer(values) - 1, levels = levels(values), ordered = FALSE)))
    }
    columns <- if (is.factor(values)) dummies(data.frame(values)) else {
      lapply(seq_len(if (is_continuous) degree else 1), function(power) values^power)
    }
    lapply(unname(columns), function(column) list(values = column))
  }
  columns <- do.call(c, Map(as_columns, cohort$x[variables], cohort$continuous[variables]))
  read_study(list(columns = columns, names = wanted$names, classes = cohort$classes, y = cohort$y))
}

# The variables with a non-zero coefficient on any of their dummies.
elastic_net_selection <- function(cohort, fit) {
  origin <- rep(seq_along(cohort$x), vapply(cohort$x, function(values) max(nlevels(values) - 1, 1), 0))
  coefficients <- as.vector(coef(fit$finalModel, fit$finalModel$tuneValue$lambda))
  list(shown = list(selected = unique(origin[coefficients[-1] != 0])))
}

pairs_within <- function(pairs, events, others) pairs[events, others, drop = FALSE]

# From all held-out scores pooled: the smallest sensitivity at or above each target, and the point
# of best balanced accuracy.
operating_points <- function(scores, targets) {
  curve <- pROC::roc(cases = scores$events, controls = scores$others, direction = "<", quiet = TRUE)
  at <- vapply(targets, function(target) max(which(curve$sensitivities >= target)), 0)
  at <- c(at, which.max(curve$sensitivities + curve$specificities))
  list(shown = list(points = cbind(sensitivity = curve$sensitivities[at], specificity = curve$specificities[at])))
}
