# caret's tools around a model --------------------

# `origin` is each column's place in x, and 0 for a component.
changed_columns <- function(learned, x) {
  changed <- predict(learned, x)
  # medianImpute leaves a logical's gaps, but in passing stores it as 0 and 1.
  for (name in intersect(names(Filter(is.logical, x)), names(changed))) {
    if (identical(changed[[name]], as.numeric(x[[name]]))) changed[[name]] <- x[[name]]
  }
  is_untouched <- function(name) !is.numeric(changed[[name]]) && identical(changed[[name]], x[[name]])
  list(
    shown = list(first_rows = head(changed)),
    origin = match(names(changed), names(x), nomatch = 0),
    untouched = vapply(names(changed), is_untouched, NA),
    values = as.matrix(Filter(is.numeric, changed))
  )
}

# Labels as text, in the reference's own spelling: 1 is TRUE beside logicals, and TRUE is 1 beside 0.
spelt_like <- function(labels, reference) {
  if (is.factor(labels)) labels <- as.character(labels)
  classes <- as.character(unique(reference))
  if (all(classes %in% c("FALSE", "TRUE")) && all(labels %in% 0:1)) {
    labels <- labels == 1
  } else if (is.logical(labels) && all(classes %in% 0:1)) {
    labels <- as.integer(labels)
  } else if (is.numeric(reference)) {
    labels <- as.vector(labels, typeof(reference))
  }
  as.character(labels)
}

# confusionMatrix takes two factors with the same levels, and a class may be only predicted.
with_shared_levels <- function(predicted, reference) {
  predicted <- spelt_like(predicted, reference)
  classes <- levels(reference)
  if (is.null(classes)) classes <- sort(union(reference, as.vector(predicted, typeof(reference))))
  list(predicted = factor(predicted, classes), reference = factor(as.character(reference), classes))
}

describe_confusion <- function(counted, labels) {
  list(
    shown = list(matrix = counted), places = match(labels, rownames(counted$table)),
    counts = counted$table, overall = counted$overall, by_class = counted$byClass
  )
}

# The t tests of caret's diff, for one metric of the fits that R has just redone.
run_differences <- function(metric, level, ...) {
  values <- lapply(list(...), function(fit) fit$resample[order(fit$resample$Resample), metric])
  tests <- combn(length(values), 2, function(pair) {
    test <- t.test(values[[pair[1]]] - values[[pair[2]]], conf.level = level)
    c(test$estimate, test$conf.int, test$statistic, test$p.value)
  })
  list(shown = list(tests = cbind(t(tests), p.adjust(tests[5, ], "bonferroni"))))
}
