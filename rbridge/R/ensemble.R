# The feature-selection ensemble of Pereira 2018 --------------------
#
# The rankings are circumflex's. R redoes the folds, the imputation, SMOTE, the classifiers on the
# chosen subsets, their metrics, the stability, the choice and the tests.

# A row of `seeds` per fold and one for the final model: the first for SMOTE, then the classifiers.
ensemble_plan <- function(study, stream, folds, repeats, max_missing) {
  attach_packages("caret")
  start_stream(stream)
  index <- createMultiFolds(study$y, folds, repeats)
  seeds <- matrix(sample.int(1e6, 2 * length(index) + 2), ncol = 2, byrow = TRUE)
  kept <- which(colMeans(is.na(study$x)) <= max_missing)
  list(x = study$x[kept], y = study$y, kept = kept, index = index, seeds = seeds,
       training = packed(index), held_out = packed(complements(index, study$y)))
}

impute <- function(x, rows) {
  x[] <- lapply(x, function(values) {
    typical <- if (is.factor(values)) levels(values)[which.max(table(values[rows]))] else mean(values[rows], na.rm = TRUE)
    replace(values, is.na(values), if (identical(typical, NaN)) 0 else typical)
  })
  x
}

# Synthetic rows of the smaller class, enough to balance it, each between a row and a neighbour.
smote_rows <- function(x, y) {
  rows <- which(y == levels(y)[which.min(table(y))])
  n_new <- length(y) - 2 * length(rows)
  squares <- Reduce(`+`, lapply(x, function(values) {
    if (is.factor(values)) return(outer(as.integer(values[rows]), as.integer(values[rows]), "!="))
    (outer(values[rows], values[rows], "-") / if (sd(values) > 0) sd(values) else 1)^2
  }), 0)
  diag(squares) <- Inf
  # In single precision, distances that are equal on paper tie, and the earlier row wins.
  squares[] <- readBin(writeBin(c(squares), raw(), size = 4), "double", length(squares), size = 4)
  nearest <- t(apply(squares, 1, order))
  bases <- c(rep(seq_along(rows), n_new %/% length(rows)), sample.int(length(rows), n_new %% length(rows)))
  partners <- rows[nearest[cbind(bases, sample.int(min(5, length(rows) - 1), n_new, replace = TRUE))]]
  steps <- runif(n_new)
  between <- function(values) {
    start <- values[rows[bases]]
    if (is.factor(values)) return(replace(start, steps >= 0.5, values[partners][steps >= 0.5]))
    start + steps * (values[partners] - start)
  }
  list(x = as.data.frame(lapply(x, between)), y = y[rows[bases]])
}

# Fit a classifier to `rows`, as train would in one resample, and predict the rows `new`.
fit_subset <- function(plan, rows, new, columns, seeds, method, tune, smote_above, last = FALSE) {
  all_x <- impute(plan$x, rows)
  x <- all_x[rows, , drop = FALSE]
  y <- plan$y[rows]
  if (max(table(y)) / length(y) > smote_above && min(table(y)) > 1) {
    set.seed(seeds[1])
    synthetic <- smote_rows(x, y)
    x <- rbind(x, synthetic$x)
    y <- c(y, synthetic$y)
  }
  encode <- if (tune$dummies) dummies else identity
  model <- corrected_model(method, tune$corrections)
  grid <- if (length(tune$values)) as.data.frame(tune$values) else data.frame(parameter = "none")
  set.seed(seeds[2])
  fit <- model$fit(encode(x[columns]), y, wts = NULL, param = grid, lev = levels(y), last = last, classProbs = TRUE)
  if (!isS4(fit)) fit[c("xNames", "problemType", "tuneValue", "obsLevels")] <- list(names(x)[columns], "Classification", grid, levels(y))
  new_x <- encode(all_x[new, columns, drop = FALSE])
  classes <- factor(model$predict(fit, new_x), levels(y))
  data.frame(pred = classes, obs = plan$y[new], rowIndex = new, as.data.frame(model$prob(fit, new_x))[levels(y)])
}

# One classifier on the top `size` features of each fold. `places` has a row per fold, from 0.
ensemble_subset <- function(plan, places, method, size, tune, smote_above) noting_separation({
  by_fold <- lapply(seq_along(plan$index), function(fold) {
    rows <- plan$index[[fold]]
    columns <- order(places[fold, ])[seq_len(size)]
    fit_subset(plan, rows, seq_along(plan$y)[-rows], columns, plan$seeds[fold, ], method, tune, smote_above)
  })
  metrics <- t(vapply(by_fold, twoClassSummary, numeric(3), lev = levels(plan$y)))
  folds <- rep(seq_along(by_fold), vapply(by_fold, nrow, 0))
  list(predictions = packed_predictions(do.call(rbind, by_fold), NULL, folds, plan$y),
       shown = list(means = colMeans(metrics)))
})

ensemble_final <- function(plan, places, method, size, tune, smote_above) noting_separation({
  columns <- order(colMeans(places), names(plan$x))[seq_len(size)]
  rows <- seq_along(plan$y)
  final <- fit_subset(plan, rows, rows, columns, plan$seeds[nrow(plan$seeds), ], method, tune, smote_above, TRUE)
  list(shown = list(features = columns), probabilities = as.matrix(final[levels(plan$y)]))
})

# Kuncheva's index, which stabm calls kappa, within each repeat and then averaged.
ensemble_stability <- function(places, sizes, folds) {
  repeats <- split(seq_len(nrow(places)), (seq_len(nrow(places)) - 1) %/% folds)
  of_size <- function(size) mean(vapply(repeats, function(rows) {
    stabm::stabilityKappa(lapply(rows, function(row) which(places[row, ] < size)), p = ncol(places))
  }, 0))
  list(shown = list(stability = vapply(sizes, of_size, 0)))
}

# RPT and the choice, from circumflex's table of metrics and R's stability.
ensemble_choice <- function(table, stability, alpha, gamma, f, beta, choose) {
  both <- switch(f,
    min = pmin(table$sensitivity, table$specificity), mean = (table$sensitivity + table$specificity) / 2,
    sensitivity = table$sensitivity, specificity = table$specificity
  )
  p <- alpha * table$auc + gamma * both
  s <- rep_len(stability$shown$stability, length(p))
  rpt <- ifelse(s > 0, (beta^2 + 1) * s * p / (beta^2 * s + p), 0 * p)
  best_of <- function(rows) rows[order(-round(rpt[rows], 12), table$k[rows])[1]]
  rows <- which(!is.na(rpt))
  if (choose == "mean_size") {
    wanted <- mean(table$k[vapply(split(rows, table$classifier[rows]), best_of, 0)])
    rows <- rows[table$k[rows] == table$k[rows][order(abs(table$k[rows] - wanted), table$k[rows])[1]]]
  }
  list(rpt = rpt, shown = list(row = best_of(rows)))
}

# `blocks` has a row per repeat. Its first column is tested against each of the others.
repeat_tests <- function(blocks) {
  overall <- friedman.test(blocks)
  pairwise <- apply(blocks[, -1, drop = FALSE], 2, function(other) {
    test <- wilcox.test(blocks[, 1], other, paired = TRUE, exact = FALSE, correct = FALSE)
    c(test$statistic, test$p.value, min(1, test$p.value * (ncol(blocks) - 1)))
  })
  list(shown = list(tests = unname(rbind(c(overall$statistic, overall$p.value, NA), t(pairwise)))))
}
