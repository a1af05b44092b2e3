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

# Every AUC t from which the estimate is within z standard errors, their variance inflated.
score_limits <- function(auc, sizes, level, inflation = 2) {
  spare <- sum(sizes) / 2 - 1
  distance <- function(t) {
    variance <- t * (1 - t) / prod(sizes) * (1 + spare * ((1 - t) / (2 - t) + t / (1 + t)))
    (auc - t)^2 - inflation * qnorm((1 + level) / 2)^2 * variance
  }
  inside <- min(max(auc, 1e-9), 1 - 1e-9)
  root <- function(end) if (auc == end) end else uniroot(distance, c(inside, end), tol = 1e-14)$root
  c(root(0), root(1))
}

pair_interval <- function(pairs, method, level, n_boot = NULL, stream = NULL, sizes = dim(pairs)) {
  if (method == "bca") start_stream(stream)
  limits <- switch(method,
    score = score_limits(sum(pairs) / length(pairs), sizes, level),
    bca = bca_limits(boot_pairs(pairs, n_boot), level)
  )
  list(shown = list(auc = sum(pairs) / length(pairs), limits = limits))
}

pair_test <- function(first, second, method, n_boot = NULL, stream = NULL) {
  gaps <- first - second
  if (method == "doubled") {
    error <- sqrt(2 * (var(rowMeans(gaps)) / nrow(gaps) + var(colMeans(gaps)) / ncol(gaps)))
    df <- Inf
  } else {
    start_stream(stream)
    error <- sd(boot_pairs(gaps, n_boot)$t)
    df <- sum(dim(gaps)) - 1
  }
  statistic <- if (error == 0) 0 else mean(gaps) / error
  list(shown = list(statistic = statistic, p_value = 2 * pt(-abs(statistic), df)))
}
