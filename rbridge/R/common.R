# The functions that analysis.R calls, written by circumflex --------------------

attach_packages <- function(...) {
  for (package in c(...)) suppressPackageStartupMessages(library(package, character.only = TRUE))
}

# set.seed, or the exact state of a stream that was already in progress.
start_stream <- function(stream) {
  suppressWarnings(set.seed(
    if (is.null(stream$seed)) 1 else stream$seed,
    kind = "Mersenne-Twister", normal.kind = "Inversion", sample.kind = c(stream$kind, "Rejection")[1]
  ))
  if (is.null(stream$seed)) {
    words <- suppressWarnings(as.integer(stream$state))
    assign(".Random.seed", c(.Random.seed[1], words), envir = globalenv())
  }
}

# The results of one turn of a loop, under the names of their variables.
together <- function(...) {
  structure(list(...), names = as.character(substitute(list(...))[-1]), class = "together")
}

show_results <- function(...) show_each(together(...))

# What is worth printing of each result.
show_each <- function(results, within = NULL) {
  for (own_name in names(results)) {
    result <- results[[own_name]]
    name <- paste(c(within, own_name), collapse = ": ")
    is_loop <- is.list(result) && length(result) && inherits(result[[1]], "together")
    if (is_loop || inherits(result, "together")) {
      show_each(result, name)
      next
    }
    parts <- switch(class(result)[1],
      train = list(results = result$results, chosen = result$bestTune,
                   auc = if (!is.null(result$pairs)) mean(result$pairs, na.rm = TRUE)),
      rfe = , sbf = list(results = result$results, selected = result$optVariables),
      varImp.train = list(importance = result$importance),
      `try-error` = list(error = as.vector(result)),
      list = result$shown,
      list(value = head(result))
    )
    for (part in names(Filter(length, parts))) {
      cat("\n== ", name, ": ", part, "\n", sep = "")
      print(parts[[part]], digits = 12)
    }
  }
}
