# ROC curves --------------------

# The levels for pROC: the controls' and then the cases'.
control_and_case <- function(response, event) {
  c(setdiff(as.character(na.omit(response)), as.character(event)), as.character(event))
}

describe_curve <- function(curve) {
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

curve_interval <- function(curve, method, level, n_boot = 2000, stream = NULL) {
  if (!is.null(stream)) start_stream(stream)
  limits <- if (method == "bca") {
    bca_limits(boot_curve(curve, n_boot), level)
  } else {
    as.numeric(pROC::ci.auc(curve, level, method, boot.n = n_boot))[c(1, 3)]
  }
  list(shown = list(auc = as.numeric(curve$auc), limits = limits))
}

with_logical_response <- function(curve) {
  is_event <- curve$response == curve$levels[2]
  pROC::roc(is_event, curve$predictor, levels = c(FALSE, TRUE), direction = curve$direction)
}

curve_test <- function(first, second, method, paired, n_boot = 2000, stream = NULL) {
  if (!is.null(stream)) start_stream(stream)
  # pROC pairs only curves whose responses are identical, in type and in gaps.
  spelt <- c("original.response", "levels")
  if (paired && !identical(first[spelt], second[spelt])) {
    first <- with_logical_response(first)
    second <- with_logical_response(second)
  }
  test <- pROC::roc.test(first, second, method, paired = paired, boot.n = n_boot)
  list(shown = list(statistic = unname(test$statistic), p_value = test$p.value))
}
