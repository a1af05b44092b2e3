# Formulas --------------------

formula_functions <- c(
  "~", "(", "+", "-", "*", "/", "^", ":", "%in%",
  "I", "abs", "as.factor", "exp", "factor", "log", "log10", "log1p", "log2", "poly", "sqrt"
)

# A formula from its text, which is parsed and never run. It may name only the columns of `data`
# and call only the functions above, and nothing else exists where its terms are computed.
# Each column's symbol is swapped for its entry in `aliases`.
read_formula <- function(text, data, aliases = names(data)) {
  if (!l10n_info()[["UTF-8"]]) suppressWarnings(Sys.setlocale("LC_CTYPE", "C.UTF-8"))
  checked <- function(part) {
    if (is.numeric(part) || is.logical(part) || identical(part, quote(.))) return(part)
    if (is.call(part) && is.name(part$raw) && as.character(part$raw) %in% c("T", "F")) {
      part$raw <- as.logical(as.character(part$raw))
    }
    if (is.name(part) && as.character(part) %in% names(data)) {
      return(as.name(aliases[match(as.character(part), names(data))]))
    }
    if (is.call(part) && is.name(part[[1]]) && as.character(part[[1]]) %in% formula_functions) {
      return(as.call(c(part[[1]], lapply(as.list(part)[-1], checked))))
    }
    stop("A formula cannot hold ", deparse1(part), call. = FALSE)
  }
  parsed <- checked(str2lang(text))
  if (!is.call(parsed) || !identical(parsed[[1]], quote(`~`))) {
    stop("A formula reads 'outcome ~ predictors'", call. = FALSE)
  }
  functions <- mget(c(formula_functions, "list"), asNamespace("stats"), inherits = TRUE)
  allowed <- list2env(functions, parent = emptyenv())
  structure(parsed, class = "formula", .Environment = allowed)
}

# The outcome, and then the variables that a formula's terms are made of.
formula_frame <- function(formula, data) model.frame(formula, data, na.action = na.pass)

# The variables that some term of the formula uses.
formula_variables <- function(formula, data) {
  frame <- formula_frame(formula, data)
  used <- frame[rowSums(attr(terms(frame), "factors")) > 0]
  if (!any(vapply(used, is.matrix, NA))) return(used)
  do.call(data.frame, c(lapply(used, function(v) if (is.matrix(v)) unclass(v) else v), check.names = FALSE))
}

# The matrix that caret makes of a formula, with aliases for names such as log(age) and a:b.
formula_matrix <- function(formula, data) {
  frame <- formula_frame(formula, data)
  design <- model.matrix(terms(frame), frame)
  design <- design[, attr(design, "assign") > 0, drop = FALSE]
  structure(design, dimnames = list(NULL, alias(colnames(design))))
}

formula_outcome <- function(formula, data) unname(model.response(formula_frame(formula, data)))
