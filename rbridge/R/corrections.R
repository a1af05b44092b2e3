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
    varImp = if (!is.null(stock$varImp)) function(object, ...) stock$varImp(inner(object), ...),
    levels = function(x) x$obsLevels
  ))
}

# kernlab scales no column at all if one is constant, so constant columns are left out.
drop_constant_columns <- function(x) {
  varies <- apply(x, 2, function(values) length(unique(na.omit(values))) > 1)
  function(rows) rows[, varies, drop = FALSE]
}

# gbm refuses a logical column.
logicals_as_numbers <- function(x) {
  x[] <- lapply(x, function(column) if (is.logical(column)) as.numeric(column) else column)
  x
}

# naive_bayes knows only those values of a logical column that its training rows hold.
logicals_as_factors <- function(x) {
  is_logical <- vapply(x, is.logical, TRUE)
  x[is_logical] <- lapply(x[is_logical], factor, c(FALSE, TRUE))
  x
}

# randomForest never returns if every column is constant.
needing_variation <- function(fit) {
  force(fit)
  function(x, y, ...) {
    if (is.factor(y) && nrow(unique(x)) == 1) stop("no predictor varies")
    fit(x, y, ...)
  }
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

# gausspr cannot classify more rows at once than it was trained on.
in_turns <- function(predict) {
  force(predict)
  function(modelFit, newdata, ...) {
    most <- if (kernlab::type(modelFit) == "regression") Inf else min(lengths(kernlab::alpha(modelFit)))
    turns <- split(seq_len(nrow(newdata)), (seq_len(nrow(newdata)) - 1) %/% most)
    unlist(lapply(turns, function(rows) predict(modelFit, newdata[rows, , drop = FALSE], ...)), use.names = FALSE)
  }
}

# rpart's probabilities take a class that weighs less than 1 to weigh 1. A power of 2 rounds nothing.
with_larger_weights <- function(fit) {
  force(fit)
  function(x, y, wts, ...) fit(x, y, wts * 2^ceiling(-log2(min(wts))), ...)
}

# caret adds fields to a fitted model, which xgboost 3 forbids, and asks for fewer rounds by a name
# that it has dropped. So the booster goes in a list, which predicts as the older versions did.
with_booster_in_list <- function(stock) {
  registerS3method("predict", "listed_booster", function(object, newdata, ntreelimit = NULL, ...) {
    rounds <- if (!is.null(ntreelimit)) c(1, ntreelimit)
    as.vector(t(predict(object$booster, newdata, iterationrange = rounds)))
  })
  modifyList(stock, list(
    fit = function(...) {
      booster <- if ("nthread" %in% ...names()) stock$fit(...) else stock$fit(..., nthread = 1)
      structure(list(booster = booster), class = "listed_booster")
    },
    varImp = function(object, ...) {
      used <- xgboost::xgb.importance(model = object$booster)
      unused <- setdiff(object$xNames, used$Feature)
      data.frame(Overall = c(used$Gain, rep(0, length(unused))), row.names = c(used$Feature, unused))
    }
  ))
}

corrected_model <- function(method, corrections) {
  model <- getModelInfo(method, regex = FALSE)[[1]]
  lapply(model$library, loadNamespace)
  model$fit <- watching_separation(model$fit)
  if ("NO_VARIATION" %in% corrections) model$fit <- needing_variation(model$fit)
  if ("BOOSTER" %in% corrections) model <- with_booster_in_list(model)
  if ("IN_TURNS" %in% corrections) model$predict <- in_turns(model$predict)
  if ("SMALL_WEIGHTS" %in% corrections) model$fit <- with_larger_weights(model$fit)
  if ("DENSITY_FLOOR" %in% corrections) model$fit <- with_density_floor(model$fit)
  if ("CONSTANT_COLUMN" %in% corrections) model <- transformed_model(model, drop_constant_columns)
  # glm and lm refuse a level that its training rows lack, but not that level's dummy.
  if ("ABSENT_LEVEL" %in% corrections) model <- transformed_model(model, function(x) dummies)
  if ("LOGICALS" %in% corrections) model <- transformed_model(model, function(x) logicals_as_numbers)
  model
}

# caret ranks dummies and then looks for columns of those names. This ranks whole factors.
whole_factors <- function(stock, encode) {
  modifyList(stock, list(
    fit = function(x, ...) stock$fit(encode(x), ...),
    pred = function(object, x) stock$pred(object, encode(x)),
    rank = function(object, x, y) {
      design <- dummies(x)
      ranked <- stock$rank(object, encode(x), y)
      place <- match(ranked$var, c(names(x), names(design), attr(design, "labels")))
      origin <- c(seq_along(x), rep(attr(design, "origin"), 2))[place]
      largest <- function(some) if (all(is.na(some))) NA else max(some, na.rm = TRUE)
      overall <- as.vector(tapply(ranked$Overall, factor(origin, seq_along(x)), largest))
      data.frame(Overall = overall, var = names(x))[order(overall, decreasing = TRUE), ]
    }
  ))
}

# Run an analysis while a package has one of its functions replaced.
with_replaced <- function(package, name, replace, analysis) {
  homes <- list(asNamespace(package), asNamespace("stats")[[".__S3MethodsTable__."]])
  put <- function(value) for (home in Filter(function(home) exists(name, home, inherits = FALSE), homes)) {
    was_locked <- bindingIsLocked(name, home)
    unlockBinding(name, home)
    assign(name, value, home)
    if (was_locked) lockBinding(name, home)
  }
  stock <- getFromNamespace(name, package)
  put(replace(stock))
  on.exit(put(stock))
  analysis
}

# kernlab fills its matrix of pairs by column from a list that runs by row.
pairwise_coupling <- function(stock) function(probin, coupler = "minpair") {
  n <- (1 + sqrt(1 + 8 * ncol(probin))) / 2
  t(apply(probin, 1, function(firsts) {
    r <- matrix(0, n, n)
    r[t(combn(n, 2))] <- firsts
    r[t(combn(n, 2))[, 2:1, drop = FALSE]] <- 1 - firsts
    q <- diag(colSums(r^2)) - r * t(r)
    solve(rbind(cbind(q, 1), c(rep(1, n), 0)), c(rep(0, n), 1))[seq_len(n)]
  }))
}

# Each class by its best pair, and each pair by stock filterVarImp, which is right for two classes.
pairwise_filter <- function(stock) function(x, y, ...) {
  if (nlevels(y) < 4) return(stock(x, y, ...))
  pair <- function(both) stock(x[y %in% both, , drop = FALSE], factor(y[y %in% both]))[[1]]
  best <- function(one) do.call(pmax, lapply(setdiff(levels(y), one), function(other) pair(c(one, other))))
  data.frame(sapply(levels(y), best, simplify = FALSE), row.names = colnames(x))
}

# Where BoxCox is undefined, the smallest training value stands in.
bounded_box_cox <- function(stock) function(object, newdata, ...) {
  changed <- suppressWarnings(stock(object, newdata))
  replace(changed, !is.finite(changed) & !is.na(newdata), stock(object, object$summary[["Min."]]))
}

# Under leave-one-out, sbf hands sbfIter its control in the place of another argument, and stops.
with_control_in_place <- function(stock) function(x, y, testX, testY, control, ...) {
  stock(x, y, testX, testY, sbfControl = control, ...)
}

with_corrections <- function(corrections, analysis) {
  replacements <- list(
    COUPLING = list("kernlab", "couple", pairwise_coupling),
    CLASS_PAIRS = list("caret", "filterVarImp", pairwise_filter),
    SBF_LOOCV = list("caret", "sbfIter", with_control_in_place),
    BOX_COX_FLOOR = list("caret", "predict.BoxCoxTrans", bounded_box_cox)
  )
  due <- intersect(corrections, names(replacements))
  if (!length(due)) return(analysis)
  first <- replacements[[due[1]]]
  with_replaced(first[[1]], first[[2]], first[[3]], with_corrections(due[-1], analysis))
}

# SMOTE as the package themis draws it, which caret calls and conda-forge lacks.
smote_as_themis <- function(x, y) {
  x <- as.data.frame(x)
  for (class in levels(y)[table(y) < max(table(y))]) {
    rows <- as.matrix(x[y == class, , drop = FALSE])
    count <- max(table(y)) - nrow(rows)
    distances <- signif(as.matrix(dist(rows))^2, 7) + diag(Inf, nrow(rows))
    bases <- sort(rep_len(sample.int(nrow(rows)), count))
    ranks <- sample.int(5, count, replace = TRUE)
    partners <- mapply(function(base, rank) order(distances[base, ])[rank], bases, ranks)
    start <- rows[bases, , drop = FALSE]
    x <- rbind(x, start + (rows[partners, , drop = FALSE] - start) * runif(count), make.row.names = FALSE)
    y <- factor(c(as.character(y), rep(class, count)), levels(y))
  }
  list(x = x, y = y)
}

# rfFuncs cannot rank a forest of one column.
one_column_rf <- function(stock) {
  modifyList(stock, list(rank = function(object, x, y) {
    scores <- randomForest::importance(object)
    if (nrow(scores) > 1) return(stock$rank(object, x, y)[c("Overall", "var")])
    data.frame(Overall = mean(scores[1, if (is.factor(y)) levels(y) else 1]), var = rownames(scores))
  }))
}

# One of caret's sets of functions for rfe. With `as_dummies`, its model takes only numbers.
corrected_functions <- function(functions, corrections, as_dummies = TRUE) {
  if ("FACTOR_RANK" %in% corrections) {
    functions <- whole_factors(functions, if (as_dummies) dummies else identity)
  }
  if ("LAST_COLUMN" %in% corrections) functions <- one_column_rf(functions)
  if ("AS_IN_2018" %in% corrections) {
    functions$fit <- function(x, y, first, last, ...) {
      randomForest::randomForest(x, y, importance = first || last, ...)
    }
  }
  functions
}

# model.matrix refuses text or a factor that has a single level, so it becomes a column of zeros.
single_levels_as_zero <- function(data) {
  is_single <- function(column) {
    (is.character(column) || is.factor(column)) && nlevels(as.factor(column)) < 2
  }
  single <- vapply(data, is_single, NA)
  data[single] <- lapply(data[single], function(column) ifelse(is.na(column), NA_real_, 0))
  data
}

# A fit in which varImp's filter finds the model's variables as numbers, and nothing else.
with_variables <- function(fit, y, variables = fit$trainingData) {
  variables <- variables[!names(variables) %in% c(".outcome", ".weights")]
  as_numbers <- function(column) as.numeric(if (is.character(column)) factor(column) else column)
  fit$trainingData <- data.frame(lapply(variables, as_numbers), .outcome = y)
  fit
}

# The area that caret leaves out: under the precision-recall curve, from recall 0 to its first point.
first_step <- function(scores, is_event) {
  if (anyNA(scores) || all(is_event) || !any(is_event)) return(NA_real_)
  hits <- is_event[scores == max(scores)]
  sum(hits) / sum(is_event) * mean(hits)
}

# A correlation means nothing for two rows, or if a side is constant but for rounding. That includes
# leave-one-out predictions that are only the mean of the other rows.
has_no_rsquared <- function(data) {
  noise <- 1e-12 * max(abs(data$pred), abs(data$obs))
  is_flat <- function(values) diff(range(values)) <= noise
  nrow(data) < 3 || is_flat(data$pred) || is_flat(data$obs) ||
    is_flat(data$pred + data$obs / (nrow(data) - 1))
}

corrected_summary <- function(stock, corrections) {
  force(stock)
  function(data, lev = NULL, model = NULL) {
    metrics <- stock(data, lev, model)
    if ("PRECISION_RECALL" %in% corrections) {
      step <- function(level) first_step(data[[level]], data$obs == level)
      # prSummary's AUC comes with F. That of multiClassSummary is under the ROC curve.
      if ("F" %in% names(metrics)) metrics["AUC"] <- metrics["AUC"] + step(lev[1])
      if ("prAUC" %in% names(metrics)) {
        metrics["prAUC"] <- metrics["prAUC"] + mean(vapply(lev, step, 0), na.rm = TRUE)
      }
    }
    has_rsquared <- !is.na(metrics["Rsquared"]) && !anyNA(data$pred)
    if ("UNDEFINED_RSQUARED" %in% corrections && has_rsquared && has_no_rsquared(data)) {
      metrics["Rsquared"] <- NA
    }
    metrics
  }
}

# One of caret's sets of functions for rfe or sbf, with preProcess learned from each fit's own rows.
with_steps <- function(stock, steps) {
  prepared <- function(learned, x) if (is.null(learned)) x else predict(learned, x)
  modifyList(stock, list(
    fit = function(x, y, ...) {
      learned <- if (any(vapply(x, is.numeric, NA))) preProcess(x, steps)
      list(learned = learned, model = stock$fit(prepared(learned, x), y, ...))
    },
    pred = function(object, x) stock$pred(object$model, prepared(object$learned, x)),
    rank = function(object, x, y) stock$rank(object$model, prepared(object$learned, x), y)
  ))
}
