# Has caret score circumflex's held-out predictions in place of its own. Each of `blocks` lists the
# `rows` of a resample, what R predicted for them (`theirs`) and what circumflex did.

distance <- function(block, rows, values, classes) {
  if (isTRUE(block$is_used) || !identical(block$rows, as.numeric(rows))) return(NA)
  if (is.null(block$theirs$values)) return(mean(block$theirs$classes != classes) * 1e-3)
  max(abs(block$theirs$values - values) / pmax(1, abs(values)))
}

with_our_predictions <- function(summary) function(data, lev = NULL, model = NULL) {
  if (is.null(data$rowIndex)) return(summary(data, lev, model))
  columns <- intersect(if (is.factor(data$obs)) levels(data$obs) else "pred", names(data))
  by_row <- order(data$rowIndex)
  own <- data[by_row, ]
  distances <- sapply(blocks, distance, own$rowIndex, unlist(own[columns]), as.character(own$pred))
  if (any(distances < 1e-3, na.rm = TRUE)) {
    nearest <- which.min(distances)
    blocks[[nearest]]$is_used <<- TRUE
    ours <- blocks[[nearest]]$ours
    if (!is.null(ours$values)) data[by_row, columns] <- matrix(ours$values, nrow(data))
    if (!is.null(ours$classes)) data$pred[by_row] <- ours$classes
  }
  summary(data, lev, model)
}

trainControl <- function(..., summaryFunction = defaultSummary) {
  caret::trainControl(..., summaryFunction = with_our_predictions(summaryFunction))
}

rfeControl <- function(..., functions) {
  functions$summary <- with_our_predictions(functions$summary)
  caret::rfeControl(..., functions = functions)
}

sbfControl <- function(..., functions) {
  functions$summary <- with_our_predictions(functions$summary)
  caret::sbfControl(..., functions = functions)
}
