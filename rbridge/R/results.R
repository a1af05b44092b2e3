# Reading a result of train --------------------

# All the candidates, in ascending order of the parameters, which are taken alphabetically.
candidates_of <- function(fit) {
  grid <- fit[["candidates"]]
  if (is.null(grid)) grid <- if (NROW(fit$results)) fit$results[names(fit$bestTune)] else fit$bestTune
  keys <- lapply(grid[sort(names(grid), method = "radix")], as.vector) # A factor counts as its words.
  grid[do.call(order, c(unname(keys), method = "radix")), , drop = FALSE]
}

# The rows of `grid` that the rows of `table` are.
match_candidates <- function(table, grid) {
  key <- function(frame) do.call(paste, lapply(frame[names(grid)], format, digits = 14))
  keys <- key(rbind(grid, table[names(grid)]))
  match(keys[-seq_len(nrow(grid))], keys[seq_len(nrow(grid))])
}

# The held-out predictions of one candidate, by its place in ascending order.
predictions_of <- function(fit, candidate) {
  fit$pred[which(match_candidates(fit$pred, candidates_of(fit)) == candidate), ]
}

outcome_of <- function(fit) fit$trainingData[[if (is.null(fit$terms)) ".outcome" else 1]]

# After leave-pair-out: 1, 0.5 or 0 for each event (row) and non-event (column).
pair_matrix <- function(fit, candidate) {
  pred <- predictions_of(fit, candidate)
  pred <- pred[order(pred$Resample), ]
  y <- outcome_of(fit)
  score <- split(pred[[levels(y)[1]]], pred$obs)
  rows <- split(pred$rowIndex, pred$obs)
  pairs <- matrix(NA_real_, length(y), length(y))
  pairs[cbind(rows[[1]], rows[[2]])] <- (sign(score[[1]] - score[[2]]) + 1) / 2
  pairs[y == levels(y)[1], y != levels(y)[1], drop = FALSE]
}

# How many of its pairs each subject wins, a tie counting one half.
tournament_wins <- function(fit, candidate) {
  pred <- predictions_of(fit, candidate)
  won <- ave(pred[[levels(pred$obs)[1]]], pred$Resample, FUN = rank) - 1
  as.vector(tapply(won, pred$rowIndex, sum))
}

# A control for refitting in these resamples, whose metrics are computed later from the predictions.
refitting_control <- function(control, index, index_out, seeds) {
  control[c("method", "index", "indexOut", "seeds")] <- list("cv", index, index_out, seeds)
  control[c("savePredictions", "selectionFunction")] <- list("all", "best")
  control$summaryFunction <- function(...) c(Fitted = 1)
  control
}
