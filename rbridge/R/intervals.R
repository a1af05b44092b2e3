# Intervals and tests for a matrix of pairs: a row per event and a column per non-event ---------

# Resample its rows and columns. Summing before dividing keeps equal AUCs exactly equal.
boot_pairs <- function(pairs, n_boot) {
  is_event <- rep(1:0, dim(pairs))
  place <- c(seq_len(nrow(pairs)), seq_len(ncol(pairs)))
  statistic <- function(place, drawn) {
    resampled <- pairs[place[drawn[is_event[drawn] == 1]], place[drawn[is_event[drawn] == 0]]]
    sum(resampled) / length(resampled)
  }
  boot::boot(place, statistic, R = n_boot, strata = is_event)
}

bca_limits <- function(resampled, level) {
  boot::boot.ci(resampled, conf = level, type = "bca")$bca[4:5]
}

# The numbers of events, non-events and pairs that the scored pairs are worth. A pair that was left
# out of a sample is NA.
effective_sizes <- function(pairs) {
  scored <- !is.na(pairs)
  c(sum(scored)^2 / c(sum(rowSums(scored)^2), sum(colSums(scored)^2)), sum(scored))
}

# What sampling the pairs adds to the variance of an AUC whose true value is t.
sampling_variance <- function(t, pairs) {
  shared <- (1 - t) / (2 - t) + t / (1 + t)
  variance <- function(sizes) t * (1 - t) * sum(c(shared / 2, shared / 2, 1 - shared) / sizes)
  variance(effective_sizes(pairs)) - variance(c(dim(pairs), length(pairs)))
}

# Every AUC t from which the estimate is within z standard errors, their variance inflated.
score_limits <- function(auc, sizes, level, inflation = 2, pairs = NULL) {
  spare <- sum(sizes) / 2 - 1
  distance <- function(t) {
    variance <- inflation * t * (1 - t) / prod(sizes) * (1 + spare * ((1 - t) / (2 - t) + t / (1 + t)))
    if (anyNA(pairs)) variance <- variance + sampling_variance(t, pairs)
    (auc - t)^2 - qnorm((1 + level) / 2)^2 * variance
  }
  inside <- min(max(auc, 1e-9), 1 - 1e-9)
  root <- function(end) if (auc == end) end else uniroot(distance, c(inside, end), tol = 1e-14)$root
  c(root(0), root(1))
}

pair_interval <- function(pairs, method, level, n_boot = NULL, stream = NULL, sizes = dim(pairs)) {
  if (method == "bca") start_stream(stream)
  auc <- sum(pairs, na.rm = TRUE) / sum(!is.na(pairs))
  limits <- switch(method,
    score = score_limits(auc, sizes, level, pairs = pairs),
    bca = bca_limits(boot_pairs(pairs, n_boot), level)
  )
  list(shown = list(auc = auc, limits = limits))
}

# Twice DeLong's variance of the mean gap. With a sample of the pairs it is built from the parts
# that are due to events, to non-events and to neither, and the sampling adds to it.
doubled_variance <- function(gaps) {
  if (!anyNA(gaps)) return(2 * (var(rowMeans(gaps)) / nrow(gaps) + var(colMeans(gaps)) / ncol(gaps)))
  residuals <- gaps - mean(gaps, na.rm = TRUE)
  squares <- sum(residuals^2, na.rm = TRUE)
  due_to <- function(sums) {
    counts <- sums(!is.na(gaps))
    max(0, sum(sums(residuals, na.rm = TRUE)^2) - squares) / max(1, sum(counts * (counts - 1)))
  }
  parts <- c(due_to(rowSums), due_to(colSums))
  parts <- c(parts, max(0, squares / (sum(!is.na(gaps)) - 1) - sum(parts)))
  sum(parts / effective_sizes(gaps)) + sum(parts / c(dim(gaps), length(gaps)))
}

pair_test <- function(first, second, method, n_boot = NULL, stream = NULL) {
  gaps <- first - second
  if (method == "doubled") {
    error <- sqrt(doubled_variance(gaps))
    df <- Inf
  } else {
    start_stream(stream)
    error <- sd(boot_pairs(gaps, n_boot)$t)
    df <- sum(dim(gaps)) - 1
  }
  statistic <- if (error == 0) 0 else mean(gaps, na.rm = TRUE) / error
  list(shown = list(statistic = statistic, p_value = 2 * pt(-abs(statistic), df)))
}
