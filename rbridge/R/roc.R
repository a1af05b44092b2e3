# ROC curves --------------------

as_curve <- function(data) {
  present <- !is.na(data$scores)
  pROC::roc(
    data$is_event[present], data$scores[present],
    levels = 0:1, direction = data$direction, quiet = TRUE
  )
}

describe_curve <- function(data) {
  curve <- as_curve(data)
  partial <- function(focus) pROC::auc(curve, partial.auc = c(1, 0.8), partial.auc.focus = focus)
  list(
    shown = list(auc = as.numeric(curve$auc), best = pROC::coords(curve, "best", transpose = FALSE)),
    points = cbind(curve$thresholds, curve$specificities, curve$sensitivities),
    partial = c(partial("specificity"), partial("sensitivity"))
  )
}

# pROC has no BCa, so that comes from boot. The AUC is counted from ranks, which is exact.
boot_curve <- function(curve, n_boot) {
  is_event <- rep(1:0, c(length(curve$cases), length(curve$controls)))
  scores <- c(curve$cases, curve$controls) * if (curve$direction == "<") 1 else -1
  statistic <- function(scores, drawn) {
    events <- is_event[drawn] == 1
    sizes <- as.numeric(c(sum(events), sum(!events)))
    (sum(rank(scores[drawn])[events]) - sizes[1] * (sizes[1] + 1) / 2) / prod(sizes)
  }
  boot::boot(scores, statistic, R = n_boot, strata = is_event)
}

curve_interval <- function(data, method, level, n_boot = 2000, stream = NULL) {
  curve <- as_curve(data)
  if (!is.null(stream)) start_stream(stream)
  limits <- if (method == "bca") {
    bca_limits(boot_curve(curve, n_boot), level)
  } else {
    as.numeric(pROC::ci.auc(curve, level, method, boot.n = n_boot))[c(1, 3)]
  }
  list(shown = list(auc = as.numeric(curve$auc), limits = limits))
}

curve_test <- function(first, second, method, paired, n_boot = 2000, stream = NULL) {
  if (!is.null(stream)) start_stream(stream)
  test <- pROC::roc.test(as_curve(first), as_curve(second), method, paired = paired, boot.n = n_boot)
  list(shown = list(statistic = unname(test$statistic), p_value = test$p.value))
}
