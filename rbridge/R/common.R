# An analysis in plain caret, pROC and boot, written by circumflex. Run it with
#   Rscript analysis.R
# It reads data.rds from its own folder. The analysis is at the end, after the functions it calls.

if (!exists("script_folder")) {
  launched <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
  script_folder <- if (length(launched)) dirname(gsub("~+~", " ", launched, fixed = TRUE)) else "."
}
input <- readRDS(file.path(script_folder, "data.rds"))

# The order of text decides the folds, so it must not depend on the machine's locale.
if (capabilities("ICU")) icuSetCollate(locale = "root")

attach_packages <- function(...) {
  for (package in c(...)) suppressPackageStartupMessages(library(package, character.only = TRUE))
}

package_versions <- function(packages) {
  version_of <- function(package) {
    if (nzchar(system.file(package = package))) packageDescription(package)$Version else "missing"
  }
  c(list(R = as.character(getRversion())), sapply(packages, version_of, simplify = FALSE))
}

# set.seed, or the exact state of a stream that was already in progress.
start_stream <- function(stream) {
  suppressWarnings(set.seed(
    if (is.null(stream$seed)) 1 else stream$seed,
    kind = "Mersenne-Twister", normal.kind = "Inversion", sample.kind = stream$kind
  ))
  if (is.null(stream$seed)) {
    words <- suppressWarnings(as.integer(stream$state))
    assign(".Random.seed", c(.Random.seed[1], words), envir = globalenv())
  }
}

stream_state <- function() {
  words <- as.numeric(get(".Random.seed", envir = globalenv())[-1])
  ifelse(is.na(words), -2^31, words)
}

show_answer <- function(answer) {
  for (step in names(answer)) {
    for (part in names(answer[[step]]$shown)) {
      cat("\n== ", step, ": ", part, "\n", sep = "")
      print(answer[[step]]$shown[[part]], digits = 12)
    }
  }
}
