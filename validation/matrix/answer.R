# Runs the scripts whose paths arrive on standard input, and writes what each found as JSON.

suppressMessages(library(caret))

# Three chores take most of a small call's time, and none touches a number: reading the catalogue
# of methods, compiling each loop's body, and collecting garbage before a timing.
skip_chores <- function() {
  catalogue <- getModelInfo()
  replace <- function(name, home, value) {
    unlockBinding(name, home)
    assign(name, value, home)
  }
  replace("getModelInfo", asNamespace("caret"), function(model, ...) catalogue[model])
  replace("comp", asNamespace("foreach"), function(expr, ...) expr)
  replace("gc", baseenv(), function(...) NULL)
  invisible(compiler::enableJIT(0))
}

# Every vector is an array. A double is its hexadecimal text, under the key "hex".
as_json <- function(value) {
  quoted <- function(text) ifelse(is.na(text), "null", encodeString(text, quote = '"'))
  listed <- function(items) paste0("[", paste(items, collapse = ","), "]")
  if (is.null(value)) return("null")
  if (is.list(value)) {
    items <- vapply(value, as_json, "")
    if (is.null(names(value))) return(listed(items))
    return(paste0("{", paste(quoted(names(value)), items, sep = ":", collapse = ","), "}"))
  }
  if (is.character(value) || is.factor(value)) return(listed(quoted(as.character(value))))
  paste0('{"hex":"', paste(sprintf("%a", as.numeric(value)), collapse = " "), '"}')
}

or_error <- function(value) tryCatch(value, error = function(e) list(error = conditionMessage(e)))

final_predictions <- function(fit, new) {
  if (!inherits(fit, "train")) {
    found <- predict(fit, new)
    return(if (is.data.frame(found)) found else list(pred = found))
  }
  found <- list(pred = predict(fit, new, na.action = na.pass))
  has_probabilities <- fit$control$classProbs || !grepl("^(svm|ranger)", fit$method)
  if (fit$modelType == "Regression" || !has_probabilities) return(found)
  c(found, predict(fit, new, type = "prob", na.action = na.pass))
}

describe <- function(fit, new) {
  # A forest breaks tied votes without reading .Random.seed, so nothing may draw before it predicts.
  final <- withr::with_preserve_seed(or_error(final_predictions(fit, new)))
  list(
    final = final, next_uniform = runif(1),
    training = fit$control$index, held_out = fit$control$indexOut,
    results = fit$results, pred = fit$pred, resample = fit$resample, best = fit$bestTune,
    selected = fit$optVariables, kept = if (inherits(fit, "sbf")) unname(fit$variables),
    levels = if (inherits(fit, "train")) as.vector(fit$levels) else fit$obsLevels
  )
}

run_script <- function(path) {
  warned <- character()
  script <- new.env(parent = globalenv())
  note <- function(warning) {
    warned <<- union(warned, conditionMessage(warning))
    invokeRestart("muffleWarning")
  }
  found <- or_error(withCallingHandlers(warning = note, {
    eval(parse(path, encoding = "UTF-8", keep.source = FALSE), script)
    describe(script$fit, script$new)
  }))
  c(found, list(warnings = warned))
}

if (!"untouched" %in% commandArgs(TRUE)) skip_chores()
requests <- file("stdin", "r")
while (length(path <- readLines(requests, 1))) {
  writeLines(as_json(run_script(path)), paste0(path, ".part"))
  file.rename(paste0(path, ".part"), paste0(path, ".json"))
}
