# Data and resamples --------------------

# Safe names that sort as the real ones do, since caret breaks ties and deals folds in name order.
alias <- function(names, prefix) {
  paste0(prefix, formatC(match(names, sort(names)), width = nchar(length(names)), flag = "0"))
}

as_column <- function(column) {
  values <- replace(column$values, is.nan(column$values), NA)
  if (length(column$levels) < 2) return(values)
  factor(values + 1, seq_along(column$levels), column$levels, ordered = column$ordered)
}

# model.matrix without its intercept, keeping incomplete rows.
dummies <- function(x, formula = ~.) {
  design <- model.matrix(formula, model.frame(formula, x, na.action = na.pass))
  frame <- as.data.frame(unname(design[, -1, drop = FALSE]))
  structure(frame, origin = attr(design, "assign")[-1])
}

# The table's rows: from data.rds if they were copied there, and otherwise from the study's own
# CSV file, or the one named on the command line.
with_rows <- function(table) {
  if (is.null(table$path)) return(table)
  path <- c(commandArgs(trailingOnly = TRUE), table$path)[1]
  text <- read.csv(path, check.names = FALSE, colClasses = "character", strip.white = TRUE,
                   na.strings = c("", "NA"), encoding = "UTF-8")
  if (!all(c(table$names, table$outcome) %in% names(text)) || nrow(text) != table$n_rows) {
    stop("R cannot read ", path, " as plain CSV. Run the study again with --copy-data.")
  }
  if (!is.null(table$rows)) text <- text[table$rows, ]
  codes <- function(cells, levels) {
    if (length(levels)) return(match(toupper(cells), toupper(levels)) - 1)
    ifelse(is.na(as.logical(cells)), suppressWarnings(as.numeric(cells)), as.logical(cells))
  }
  for (i in seq_along(table$names)) {
    table$columns[[i]]$values <- codes(text[[table$names[i]]], table$columns[[i]]$levels)
  }
  if (!is.null(table$outcome)) table$y <- codes(text[[table$outcome]], table$classes)
  table
}

read_outcome <- function(data) {
  classes <- alias(data$classes, "class")
  factor(classes[data$y + 1], classes)
}

# x and y under safe names, with the event as the first level. `names` are x's real names.
read_study <- function(data) {
  x <- as.data.frame(lapply(data$columns, as_column), col.names = paste0("c", seq_along(data$columns)))
  if (!is.null(data$terms)) {
    terms <- vapply(data$terms, function(term) paste(names(x)[term], collapse = ":"), "")
    # Naming every variable first keeps the order in which the original formula met them.
    all <- paste(names(x), collapse = " + ")
    x <- dummies(x, reformulate(c(sprintf("(%s) - (%s)", all, all), terms)))
  }
  names(x) <- alias(data$names, "v")
  list(x = x, y = read_outcome(data), names = data$names)
}

numbered <- function(rows) {
  setNames(lapply(rows, as.integer), paste0("Resample", formatC(seq_along(rows), width = 7, flag = "0")))
}

complements <- function(rows, y) lapply(rows, function(some) seq_along(y)[-some])

# Resamples that caret is handed instead of drawing them: the user's own, or pairs.
is_listed <- function(resampling) {
  resampling$method %in% c("lpocv", "tlpocv") || any(c("index", "index_out") %in% names(resampling))
}

listed_resamples <- function(resampling, y) {
  training <- resampling[["index"]]
  held_out <- resampling[["index_out"]]
  if (resampling$method == "lpocv") {
    pairs <- expand.grid(other = which(y != levels(y)[1]), event = which(y == levels(y)[1]))
    held_out <- Map(c, pairs$event, pairs$other)
    if (length(held_out) > min(resampling$max_pairs, Inf)) {
      held_out <- held_out[sort(sample.int(length(held_out), resampling$max_pairs))]
    }
  }
  if (resampling$method == "tlpocv") held_out <- combn(length(y), 2, simplify = FALSE)
  if (is.null(training)) training <- complements(held_out, y)
  if (is.null(held_out)) held_out <- complements(training, y)
  list(index = numbered(training), indexOut = numbered(held_out))
}

# The arguments that trainControl and rfeControl share.
resampling_arguments <- function(resampling) {
  arguments <- resampling[intersect(c("method", "number", "repeats", "p"), names(resampling))]
  if (arguments$method %in% c("lpocv", "tlpocv")) arguments$method <- "cv"
  arguments
}

summary_for <- function(metric) {
  if (metric %in% c("ROC", "Sens", "Spec")) twoClassSummary else defaultSummary
}

packed <- function(rows) list(rows = unlist(rows, use.names = FALSE), sizes = lengths(rows))

packed_predictions <- function(pred, candidate, resample, y) {
  list(
    candidate = candidate, resample = resample, row = pred$rowIndex,
    class = match(pred$pred, levels(y)),
    probabilities = if (all(levels(y) %in% names(pred))) as.matrix(pred[levels(y)])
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
