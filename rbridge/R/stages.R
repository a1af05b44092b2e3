# The check: run analysis.R, and read the stages from its results --------------------

# Run the script a statement at a time, so that each result is read while the random stream is
# still where that call left it. `readers` holds, by variable, the expression that reads it.
# `looped` holds the steps within loops, in the order in which they run, and the variable of each.
run_analysis <- function(readers, looped = NULL, required = NULL, reported = NULL) {
  RNGkind("Mersenne-Twister", "Inversion", "Rejection")
  lapply(required, loadNamespace)
  analysis <- new.env(parent = globalenv())
  answer <- list()
  run <- function(statement, is_looped = FALSE) {
    name <- if (identical(statement[[1]], quote(`<-`))) deparse1(statement[[2]]) else ""
    # Where a corrected call follows, the warnings of stock R are about the bug that it corrects.
    is_superseded <- startsWith(name, "stock_")
    heard <- character()
    withCallingHandlers(eval(statement, analysis), warning = function(warned) {
      heard <<- union(heard, conditionMessage(warned))
      if (is_superseded) invokeRestart("muffleWarning")
    })
    step <- if (is_looped) setdiff(names(looped), names(answer))[1] else name
    if (!step %in% names(readers) || (is_looped && looped[[step]] != name)) return()
    known <- c(as.list(analysis), list(analysis = analysis, heard = heard))
    read <- function() eval(readers[[step]], known, environment(run_analysis))
    answer[step] <<- list(if (is_superseded) read_or_failure(analysis[[name]], read) else read())
    signalCondition(structure(list(), class = c("step_done", "condition")))
  }
  run_loop <- function(variable, values, body) {
    for (value in eval(values, analysis)) {
      assign(as.character(variable), value, analysis)
      for (statement in as.list(body)[-1]) run(statement, is_looped = TRUE)
    }
  }
  for (statement in parse("analysis.R", keep.source = FALSE, encoding = "UTF-8")) {
    is_loop <- length(looped) && identical(statement[[1]], quote(`for`))
    if (is_loop) run_loop(statement[[2]], statement[[3]], statement[[4]]) else run(statement)
  }
  c(answer, if (length(reported)) list(versions = package_versions(reported)))
}

read_or_failure <- function(result, read) {
  failure <- function(error) list(failure = conditionMessage(error))
  if (inherits(result, "try-error")) return(failure(attr(result, "condition")))
  tryCatch(suppressWarnings(read()), error = failure)
}

package_versions <- function(packages) {
  version_of <- function(package) {
    if (nzchar(system.file(package = package))) packageDescription(package)$Version else "missing"
  }
  c(list(R = as.character(getRversion())), sapply(packages, version_of, simplify = FALSE))
}

stream_state <- function() {
  words <- as.numeric(get(".Random.seed", envir = globalenv())[-1])
  ifelse(is.na(words), -2^31, words)
}

# The predictors and the outcome as R has coded them, with levels counted from 0.
coded_data <- function(x, y) {
  coded <- function(column) as.numeric(column) - is.factor(column)
  list(x = if (is.matrix(x)) unname(x) else do.call(cbind, lapply(unname(x), coded)), y = coded(y))
}

# Whether some glm has found the classes separable: it warns, or its probabilities reach 0.
is_separated <- function(heard, ...) {
  any(startsWith(heard, "glm.fit:")) || any(c(...) < 1e-9, na.rm = TRUE)
}

# The chosen model's metrics, with a row for each resample in the order in which they were drawn.
metrics_by_resample <- function(result, parameters) {
  table <- result$resample[match(names(result$control$index), result$resample$Resample), ]
  is_metric <- !names(table) %in% c("Resample", parameters) & !startsWith(names(table), ".cell")
  as.matrix(table[is_metric])
}

# train --------------------

# places: where each of circumflex's candidates comes in ascending order.
# winner: circumflex's choice among them. new: the rows that the final model is to predict.
# width: how many of each resample's seeds are used, if the user has listed the seeds.
train_stages <- function(fit, y, new, places, winner, analysis, heard, scheme,
                         width = NULL, in_turns = FALSE, columns = NULL, coded = NULL) {
  grid <- candidates_of(fit)
  if (nrow(grid) == length(places)) grid <- grid[places, , drop = FALSE]
  number_of <- function(table) if (NROW(table)) match_candidates(table, grid)
  chosen <- if (is.null(fit[["chosen"]])) fit$bestTune else fit[["chosen"]]
  has_winner <- number_of(fit$bestTune) == winner || nrow(grid) != length(places)
  model <- if (has_winner) fit else refit_as(fit, grid[winner, , drop = FALSE], analysis)
  final <- final_stages(model, new, y, in_turns)

  resamples <- names(fit$control$index)
  pred <- fit$pred
  held_out <- if (NROW(pred)) {
    resample <- if (is.null(pred$Resample)) NA else match(pred$Resample, resamples)
    packed_predictions(pred, number_of(pred), resample, y)
  }
  is_whole <- !is.null(held_out) && sum(held_out$candidate == winner) == sum(lengths(fit$control$indexOut))
  pairs <- if (is_whole && scheme == "lpocv") pair_matrix(fit, places[winner])
  seeds <- fit$control$seeds
  used <- function(some) if (is.null(width)) some else some[seq_len(width)]
  list(
    coded = coded, selected = match(fit[["columns"]], columns),
    training = packed(fit$control$index), held_out = packed(fit$control$indexOut),
    grid = lapply(grid, as.vector), seeds = c(unlist(lapply(head(seeds, -1), used)), tail(seeds, 1)[[1]][1]),
    predictions = held_out,
    results = lapply(fit$results, as.vector), result_rows = number_of(fit$results),
    by_resample = if (has_winner && !is.null(fit[["resample"]])) metrics_by_resample(fit, names(grid)),
    chosen = number_of(chosen), final = final,
    pairs = pairs, auc = if (!is.null(pairs)) sum(pairs, na.rm = TRUE) / sum(!is.na(pairs)),
    wins = if (is_whole && scheme == "tlpocv") tournament_wins(fit, places[winner]),
    separated = is_separated(heard, held_out$probabilities, final$probabilities)
  )
}

# The final model of another candidate than R's choice, as after a near tie.
refit_as <- function(fit, candidate, analysis) {
  again <- fit$call
  again[[1]] <- quote(train)
  again$metric <- "Fitted"
  again$tuneGrid <- candidate
  rows <- list(All = seq_len(nrow(fit$trainingData)))
  again$trControl <- refitting_control(fit$control, rows, rows, rep(tail(fit$control$seeds, 1), 2))
  eval(again, analysis)
}

final_stages <- function(fit, new, y, in_turns) {
  state <- stream_state()
  rows <- seq_len(nrow(new))
  most <- if (in_turns && is.factor(y)) 2 * min(table(y)) else Inf
  predicted <- function(type) lapply(split(rows, (rows - 1) %/% most), function(some) {
    predict(fit, new[some, , drop = FALSE], type = type, na.action = na.pass)
  })
  final <- data.frame(pred = unlist(predicted("raw"), use.names = FALSE))
  if (fit$control$classProbs) final <- cbind(final, do.call(rbind, predicted("prob")))
  c(packed_predictions(final, NULL, NULL, y), list(stream = state))
}

# `columns` puts the rows back in the model's order, where varImp has sorted them.
importance_stages <- function(importance, y, columns = NULL) {
  table <- as.data.frame(importance$importance)
  if (!is.null(columns)) {
    table <- table[order(match(gsub("`", "", rownames(table)), columns)), , drop = FALSE]
  }
  list(importance = as.matrix(table[if ("Overall" %in% names(table)) "Overall" else levels(y)]))
}

# rfe and sbf --------------------

# `new` are the rows that the final model is to predict, in the columns that were selected from.
selection_stages <- function(result, y, new, heard, coded = NULL) {
  state <- stream_state()
  new <- as.data.frame(new)
  if (!is.null(result$coefnames)) names(new) <- result$coefnames
  final <- result$control$functions$pred(result$fit, new[result$optVariables])
  final <- packed_predictions(if (is.data.frame(final)) final else data.frame(pred = final), NULL, NULL, y)

  resamples <- names(result$control$index)
  sizes <- result$results$Variables
  pred <- if (inherits(result, "sbf")) result$pred$predictions else result$pred
  # Leave-one-out keeps no predictions or resample names.
  held_out <- if (!is.null(pred$Resample)) {
    candidate <- if (is.null(sizes)) rep(1, nrow(pred)) else match(pred$Variables, sizes)
    packed_predictions(pred, candidate, match(pred$Resample, resamples), y)
  }
  ranks <- result$variables
  list(
    coded = coded,
    training = packed(result$control$index), held_out = packed(result$control$indexOut),
    predictions = held_out,
    importance = if (inherits(result, "rfe")) list(
      resample = match(ranks$Resample, resamples), size = match(ranks$Variables, sizes),
      column = match(ranks$var, names(new)), value = ranks$Overall
    ),
    by_resample = if (!is.null(pred$Resample)) metrics_by_resample(result, "Variables"),
    kept = if (inherits(result, "sbf")) packed(lapply(ranks, match, names(new))),
    results = as.list(result$results), selected = match(result$optVariables, names(new)),
    final = c(final, list(stream = state)),
    separated = is_separated(heard, held_out$probabilities, final$probabilities)
  )
}
