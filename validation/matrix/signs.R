# While `analysis` runs, one component of caret's `fit`-th pca has the opposite sign.
with_sign_flipped <- function(analysis, fit, component) {
  imports <- parent.env(asNamespace("caret"))
  unlockBinding("prcomp", imports)
  count <- 0
  imports$prcomp <- function(...) {
    found <- stats::prcomp(...)
    count <<- count + 1
    is_flipped <- count == fit & seq_len(ncol(found$rotation)) == component
    found$rotation[, is_flipped] <- -found$rotation[, is_flipped]
    found
  }
  on.exit(imports$prcomp <- stats::prcomp)
  analysis
}
