# Data and predictions --------------------

# Safe names that sort as the real ones do, since caret breaks ties and deals folds in name order.
alias <- function(names, prefix = "v") {
  ranks <- formatC(rank(names, ties.method = "first"), width = nchar(length(names)), flag = "0")
  hints <- gsub("[^a-z0-9]+", ".", tolower(iconv(names, "UTF-8", "ASCII", sub = ".")))
  paste0(prefix, ranks, "_", substr(hints, 1, 30))
}

as_column <- function(column) {
  values <- replace(column$values, is.nan(column$values), NA)
  if (length(column$levels) < 2) return(values)
  factor(values + 1, seq_along(column$levels), column$levels, ordered = column$ordered)
}

# model.matrix without its intercept, keeping incomplete rows. A logical column stays logical.
dummies <- function(x) {
  x <- as.data.frame(x)
  design <- model.matrix(~., model.frame(~., x, na.action = na.pass))
  frame <- as.data.frame(unname(design[, -1, drop = FALSE]))
  origin <- attr(design, "assign")[-1]
  is_logical <- vapply(x, is.logical, NA)[origin]
  frame[is_logical] <- lapply(frame[is_logical], as.logical)
  structure(frame, origin = origin, labels = colnames(design)[-1])
}

# The table's rows: from data.rds if they were copied there, and otherwise from the study's own
# CSV file, or the one named on the command line.
with_rows <- function(table) {
  if (is.null(table$path)) return(table)
  path <- c(commandArgs(trailingOnly = TRUE), table$path)[1]
  refuse <- function(...) {
    stop(path, " is not the study's table as plain CSV. Name such a file after analysis.R, or run ",
         "the study again with --copy-data.", call. = FALSE)
  }
  text <- tryCatch(error = refuse, read.csv(
    path, check.names = FALSE, colClasses = "character", strip.white = TRUE,
    na.strings = c("", "NA"), encoding = "UTF-8"
  ))
  if (!all(c(table$names, table$outcome) %in% names(text)) || nrow(text) != table$n_rows) refuse()
  if (!is.null(table$rows)) text <- text[table$rows, ]
  codes <- function(cells, levels) {
    if (length(levels)) return(match(toupper(cells), toupper(levels)) - 1)
    ifelse(is.na(as.logical(cells)), suppressWarnings(as.numeric(cells)), as.logical(cells))
  }
  for (i in seq_along(table$names)) {
    table$columns[[i]]$values <- codes(text[[table$names[i]]], table$columns[[i]]$levels)
  }
  sums <- vapply(table$columns, function(column) sum(column$values, na.rm = TRUE), 0)
  if (any(abs(sums - table$sums) > 1e-8 * pmax(1, abs(sums)))) refuse()
  if (!is.null(table$outcome)) table$y <- codes(text[[table$outcome]], table$classes)
  table
}

read_outcome <- function(data) {
  if (!length(data$classes)) return(as.vector(data$y))
  classes <- alias(data$classes, "class")
  factor(classes[data$y + 1], classes)
}

model_frame <- function(data) {
  as.data.frame(lapply(data$columns, as_column), col.names = paste0("c", seq_along(data$columns)))
}

# x and y under safe names, with the event as the first level. `names` are x's real names.
read_study <- function(data) {
  x <- model_frame(data)
  names(x) <- alias(data$names, "v")
  list(x = x, y = read_outcome(data), names = data$names, weights = data$weights,
       groups = data$groups)
}

packed <- function(rows) list(rows = unlist(rows, use.names = FALSE), sizes = lengths(rows))

packed_predictions <- function(pred, candidate, resample, y) {
  list(
    candidate = candidate, resample = resample, row = pred$rowIndex,
    predicted = if (is.factor(y)) match(pred$pred, levels(y)) - 1 else as.vector(pred$pred),
    probabilities = if (is.factor(y) && all(levels(y) %in% names(pred))) as.matrix(pred[levels(y)])
  )
}

# A fitting function that also signals when a glm has found the classes separable.
watching_separation <- function(fit) {
  force(fit)
  function(...) {
    model <- fit(...)
    if (inherits(model, "glm")) {
      extreme <- any(abs(model$linear.predictors) > 30) || model$deviance < 1e-3
      if (extreme || !model$converged) signalCondition(structure(list(), class = c("separated", "condition")))
    }
    model
  }
}

noting_separation <- function(analysis) {
  separated <- FALSE
  result <- withCallingHandlers(analysis, separated = function(signal) separated <<- TRUE)
  c(result, list(separated = separated))
}
