# caret's tools around a model --------------------

run_pre_process <- function(data, method, options) {
  attach_packages("caret")
  x <- read_study(data)$x
  learned <- do.call(preProcess, c(list(x, method), options))
  changed <- Filter(is.numeric, predict(learned, x))
  list(shown = list(first_rows = head(changed)), values = as.matrix(changed))
}

run_confusion <- function(counts, event, prevalence = NULL) {
  attach_packages("caret")
  classes <- paste0("class", seq_len(nrow(counts)))
  if (length(prevalence) > 1) names(prevalence) <- classes
  counts <- as.table(structure(counts, dimnames = list(classes, classes)))
  found <- confusionMatrix(counts, positive = classes[event], prevalence = prevalence)
  list(shown = list(matrix = found), overall = found$overall, by_class = found$byClass)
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
