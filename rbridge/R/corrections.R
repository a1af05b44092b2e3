# Corrections of caret's bugs, applied only where the analysis names them --------------------

# A caret model that sees transformed predictors. `learn(x)` returns the transformation.
transformed_model <- function(stock, learn) {
  inner <- function(outer) {
    if (isS4(outer$fit)) return(outer$fit)
    modifyList(outer$fit, outer[c("xNames", "problemType", "tuneValue", "obsLevels")])
  }
  modifyList(stock, list(
    grid = function(x, ...) stock$grid(learn(x)(x), ...),
    fit = function(x, ...) list(fit = stock$fit(learn(x)(x), ...), transform = learn(x)),
    predict = function(modelFit, newdata, ...) {
      stock$predict(inner(modelFit), modelFit$transform(newdata), ...)
    },
    prob = function(modelFit, newdata, ...) {
      stock$prob(inner(modelFit), modelFit$transform(newdata), ...)
    },
    levels = function(x) x$obsLevels
  ))
}

# kernlab scales no column at all if one is constant, so constant columns are left out.
drop_constant_columns <- function(x) {
  varies <- apply(x, 2, function(values) length(unique(na.omit(values))) > 1)
  function(rows) rows[, varies, drop = FALSE]
}

# randomForest never returns if every column is constant.
needing_variation <- function(fit) {
  force(fit)
  function(x, ...) if (nrow(unique(x)) > 1) fit(x, ...) else stop("no predictor varies")
}

# Far from any value, density() is rounding noise, and naivebayes turns an exact 0 into 0.001.
with_density_floor <- function(fit) {
  force(fit)
  function(...) {
    model <- fit(...)
    for (name in names(model$tables)) {
      for (level in names(Filter(function(each) inherits(each, "density"), model$tables[[name]]))) {
        estimate <- model$tables[[name]][[level]]
        model$tables[[name]][[level]]$y <- pmax(estimate$y, 1e-12 / estimate$bw)
      }
    }
    model
  }
}

corrected_model <- function(method, corrections) {
  model <- getModelInfo(method, regex = FALSE)[[1]]
  attach_packages(model$library)
  model$fit <- watching_separation(model$fit)
  if (method == "rf") model$fit <- needing_variation(model$fit)
  if ("DENSITY_FLOOR" %in% corrections) model$fit <- with_density_floor(model$fit)
  if ("CONSTANT_COLUMN" %in% corrections) model <- transformed_model(model, drop_constant_columns)
  # glm refuses a level that its training rows lack, but not that level's dummy.
  if ("ABSENT_LEVEL" %in% corrections) model <- transformed_model(model, function(x) dummies)
  if ("IMPUTED_GRID" %in% corrections) {
    stock_grid <- model$grid
    model$grid <- function(x, ...) stock_grid(predict(preProcess(x, "medianImpute"), x), ...)
  }
  model
}

# lrFuncs ranks dummies and then looks for columns of those names. This ranks whole factors.
whole_factor_lr <- function(stock) {
  modifyList(stock, list(
    fit = function(x, ...) stock$fit(dummies(x), ...),
    pred = function(object, x) stock$pred(object, dummies(x)),
    rank = function(object, x, y) {
      design <- dummies(x)
      z <- abs(coef(summary(object))[, "z value"])[names(design)]
      largest <- function(some) if (all(is.na(some))) NA else max(some, na.rm = TRUE)
      overall <- as.vector(tapply(z, attr(design, "origin"), largest))
      data.frame(Overall = overall, var = names(x))[order(overall, decreasing = TRUE), ]
    }
  ))
}

# rfFuncs cannot rank a forest of one column.
one_column_rf <- function(stock) {
  modifyList(stock, list(rank = function(object, x, y) {
    scores <- randomForest::importance(object)
    if (nrow(scores) > 1) return(stock$rank(object, x, y)[c("Overall", "var")])
    data.frame(Overall = mean(scores[1, levels(y)]), var = rownames(scores))
  }))
}

corrected_functions <- function(name, corrections) {
  functions <- switch(name, rf = rfFuncs, lr = lrFuncs)
  functions$fit <- watching_separation(functions$fit)
  if ("FACTOR_RANK" %in% corrections) functions <- whole_factor_lr(functions)
  if ("LAST_COLUMN" %in% corrections) functions <- one_column_rf(functions)
  if ("AS_IN_2018" %in% corrections) {
    functions$fit <- function(x, y, first, last, ...) {
      randomForest::randomForest(x, y, importance = first || last, ...)
    }
  }
  functions
}
