recoded <- function(x, new, recode) {
  both <- recode(rbind(x, new))
  list(x = both[seq_len(nrow(x)), , drop = FALSE], new = both[-seq_len(nrow(x)), , drop = FALSE])
}

text_as_factors <- function(d) {
  d[] <- lapply(d, function(v) if (is.character(v)) factor(v) else v)
  d
}

logicals_as_numbers <- function(d) {
  d[] <- lapply(text_as_factors(d), function(v) if (is.logical(v)) as.numeric(v) else v)
  d
}

factors_as_dummies <- function(d) {
  dummies <- function(v) if (is.factor(v)) model.matrix(~v)[, -1] else v
  data.frame(lapply(text_as_factors(d), dummies))
}

plain_names <- function(d) {
  colnames(d) <- paste0("v", gsub("[^[:alnum:]]", "", colnames(d)))
  d
}

from_formula <- function(formula, study, new, convert) {
  frame <- model.frame(formula, rbind(study, new), na.action = na.pass)
  columns <- model.matrix(attr(frame, "terms"), frame)
  x <- convert(plain_names(columns[, colnames(columns) != "(Intercept)", drop = FALSE]))
  own <- seq_len(nrow(study))
  y <- model.response(model.frame(formula, study, na.action = na.pass))
  list(x = x[own, , drop = FALSE], new = x[-own, , drop = FALSE], y = y)
}

# In a wide gap between values, density() is rounding noise.
with_density_floor <- function() {
  method <- getModelInfo("naive_bayes", regex = FALSE)[[1]]
  stock_fit <- method$fit
  floored <- function(estimate) {
    if (inherits(estimate, "density")) estimate$y <- pmax(estimate$y, 1e-12 / estimate$bw)
    estimate
  }
  method$fit <- function(...) {
    model <- stock_fit(...)
    model$tables[] <- lapply(model$tables, function(one) {
      if (is.list(one)) one[] <- lapply(one, floored)
      one
    })
    model
  }
  method
}

# caret 7.0-1 was written for xgboost 1, whose model was a list and whose predict took ntreelimit.
with_listed_booster <- function() {
  method <- getModelInfo("xgbTree", regex = FALSE)[[1]]
  stock_fit <- method$fit
  method$fit <- function(...) structure(list(booster = stock_fit(...)), class = "listed")
  registerS3method("predict", "listed", function(object, newdata, ntreelimit = NULL, ...) {
    booster <- if (is.null(ntreelimit)) object$booster else object$booster[seq_len(ntreelimit)]
    as.vector(t(predict(booster, newdata)))
  })
  method
}

# While `analysis` runs, the smallest training value stands in where BoxCox is undefined.
with_box_cox_floor <- function(analysis) {
  stock <- caret:::predict.BoxCoxTrans
  put <- function(method) assignInNamespace("predict.BoxCoxTrans", method, "caret")
  put(function(object, newdata, ...) {
    changed <- stock(object, newdata)
    changed[!is.na(newdata) & !is.finite(changed)] <- stock(object, object$summary[["Min."]])
    changed
  })
  on.exit(put(stock))
  analysis
}
