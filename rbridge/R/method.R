# Any method of caret's, a fit at a time --------------------
#
# circumflex resamples, preprocesses and scores. Here caret's own functions make the grid, fit and
# predict. Each task takes a `job`, which is data: nothing in it is ever parsed or evaluated.

run_job <- function(job) {
  tasks <- list(
    describe = describe_method, grid = draw_candidates, plan = plan_fits, score = score_folds,
    fit = fit_final, predict = predict_final, importance = final_importance, print = print_final
  )
  model <- caret_model(job$method)
  is_there <- vapply(model$library, requireNamespace, NA, quietly = TRUE)
  if (!all(is_there)) return(list(lacking = model$library[!is_there]))
  if (!is.null(job$stream)) resume_stream(job$stream, job$sample_kind)
  c(tasks[[job$task]](model, job), list(stream = if (!is.null(job$stream)) stream_words()))
}

# Reading caret's catalogue is slow, so it is kept for as long as this R lives.
caret_model <- function(name) {
  if (is.null(getOption("circumflex.models"))) {
    suppressPackageStartupMessages(library(caret))
    if (capabilities("ICU")) icuSetCollate(locale = "root")
    options(circumflex.models = getModelInfo())
  }
  getOption("circumflex.models")[[name]]
}

# The random stream --------------------

seed_stream <- function(seed, sample_kind) {
  suppressWarnings(set.seed(seed, "Mersenne-Twister", "Inversion", sample_kind))
}

resume_stream <- function(words, sample_kind) {
  seed_stream(1, sample_kind)
  assign(".Random.seed", c(.Random.seed[1], suppressWarnings(as.integer(words))), globalenv())
}

stream_words <- function() ifelse(is.na(.Random.seed[-1]), -2^31, .Random.seed[-1])

# What a method is --------------------

describe_method <- function(model, job) {
  list(
    label = model$label, type = model$type, two_classes_only = "Two Class Only" %in% model$tags,
    takes_weights = "wts" %in% all.names(body(model$fit)), has_probabilities = !is.null(model$prob),
    has_importance = !is.null(model$varImp), shares_fits = !is.null(model$loop),
    parameters = as.character(model$parameters$parameter),
    classes = as.character(model$parameters$class),
    words = strings_in(body(model$grid)), arguments = argument_names(model),
    basic_functions = c(ls(baseenv(), all.names = TRUE), getNamespaceExports("utils")),
    grid = trial_grid(model, job$n_classes, "grid"), random = trial_grid(model, job$n_classes, "random")
  )
}

# The declared classes of parameters are often not those in a grid, so one is made of dummy data.
trial_grid <- function(model, n_classes, search) {
  seed_stream(1, "Rejection")
  x <- matrix(rnorm(600), 60, dimnames = list(NULL, letters[1:10]))
  y <- rowSums(x) + rnorm(60)
  if (n_classes) y <- cut(rank(y), n_classes, paste0("class", seq_len(n_classes)))
  grid <- tryCatch(model$grid(x, y, 6, search), error = function(error) NULL)
  if (!is.null(grid)) lapply(grid, function(column) {
    type <- if (is.factor(column)) "factor" else typeof(column)
    list(type = type, values = if (is.factor(column)) levels(column) else unique(column))
  })
}

strings_in <- function(code) {
  if (is.character(code)) return(code)
  if (is.call(code)) as.character(unique(unlist(lapply(as.list(code), strings_in)))) else character()
}

# Whatever the fit mentions, or some function in the method's packages takes.
argument_names <- function(model) {
  named <- intersect(all.names(body(model$fit)), loadedNamespaces())
  packages <- union(c(model$library, named), if (is.null(model$library)) c("caret", "stats"))
  formals_in <- function(package) {
    eapply(asNamespace(package), function(value) if (is.function(value)) names(formals(value)))
  }
  mentioned <- c(strings_in(body(model$fit)), all.names(body(model$fit)))
  unique(c(unlist(lapply(packages, formals_in), use.names = FALSE), mentioned))
}

# Rows and candidates --------------------

# `rows` holds the values column by column, with each column's name, kind and levels.
predictors_of <- function(rows, as_matrix) {
  x <- matrix(rows$values, ncol = length(rows$names), dimnames = list(NULL, rows$names))
  rownames(x) <- seq_len(nrow(x))
  if (as_matrix) return(x)
  x <- as.data.frame(x)
  for (j in which(rows$kinds == "logical")) x[[j]] <- x[[j]] == 1
  for (j in which(rows$kinds %in% c("factor", "ordered"))) {
    labels <- rows$levels[[j]]
    x[[j]] <- factor(x[[j]] + 1, seq_along(labels), labels, ordered = rows$kinds[j] == "ordered")
  }
  x
}

outcome_from <- function(codes, classes) {
  if (is.null(classes)) codes else factor(codes + 1, seq_along(classes), classes)
}

candidates_from <- function(job) {
  if (!length(job$grid)) return(data.frame(parameter = "none"))
  as.data.frame(lapply(job$grid, function(column) {
    if (column$type == "factor") return(droplevels(factor(column$values, column$words)))
    as.vector(column$values, column$type)
  }), check.names = FALSE)
}

draw_candidates <- function(model, job) {
  x <- predictors_of(job$training, job$from_formula)
  grid <- model$grid(x, outcome_from(job$y, job$classes), job$length, job$search)
  list(grid = lapply(grid, function(column) if (is.factor(column)) as.character(column) else column))
}

# caret's fits for a grid: each one's candidate, the others that it serves, and all their rows.
fits_for <- function(model, grid) {
  shared <- if (!is.null(model$loop) && nrow(grid) > 1) model$loop(grid) else list(loop = grid)
  key <- function(table) {
    text <- function(column) if (is.numeric(column)) sprintf("%.17g", column) else as.character(column)
    do.call(paste, lapply(table[names(grid)], text))
  }
  lapply(seq_len(nrow(shared$loop)), function(i) {
    own <- shared$loop[i, , drop = FALSE]
    others <- shared$submodels[[i]]
    served <- own[rep(1, 1 + NROW(others)), , drop = FALSE]
    for (name in names(others)) served[[name]][-1] <- others[[name]]
    list(candidate = own, submodels = others, rows = match(key(served), key(grid)))
  })
}

# Which fit serves each candidate, and the candidates in the order in which caret settles ties.
plan_fits <- function(model, job) {
  grid <- candidates_from(job)
  fits <- fits_for(model, grid)
  numbers <- rep(1, nrow(grid))
  for (i in rev(seq_along(fits))) numbers[na.omit(fits[[i]]$rows)] <- i
  # caret sorts a table that has the columns, and the kinds of column, of its list of fits.
  like <- fits[[1]]$candidate
  table <- cbind(grid[intersect(names(like), names(grid))], .row = seq_len(nrow(grid)))
  for (name in names(Filter(is.character, like))) table[[name]] <- as.character(table[[name]])
  table <- table[do.call(order, unname(table)), ]
  sorted <- if (nrow(grid) > 1) model$sort(table)$.row
  list(fit_numbers = numbers, tie_order = union(sorted, table$.row))
}

# Fitting and predicting --------------------

fit_one <- function(model, job, fold, candidate, last) {
  y <- outcome_from(fold$y, job$classes)
  arguments <- list(
    x = quote(x), y = quote(y), wts = quote(weights), method = quote(model), tuneValue = candidate,
    obsLevels = if (is.factor(y)) structure(levels(y), ordered = FALSE) else NA,
    pp = list(options = NULL), last = last, classProbs = job$class_probs, sampling = NULL
  )
  x <- predictors_of(fold$training, job$from_formula && !job$is_sampled)
  weights <- fold$weights
  do.call(caret:::createModel, c(arguments, job$options))$fit
}

# Each answer is a list with an entry for the fit's own candidate, and then for each submodel.
predict_values <- function(model, job, fit, x, submodels = NULL) {
  found <- caret::predictionFunction(model, fit, x, param = submodels)
  lapply(if (is.null(submodels) || !is.list(found)) list(found) else unname(found), function(values) {
    if (is.list(values)) values <- values[[1]]
    if (is.null(job$classes)) as.numeric(values) else match(as.character(values), job$classes) - 1
  })
}

predict_probabilities <- function(model, job, fit, x, submodels = NULL) {
  found <- caret::probFunction(model, fit, x, param = submodels)
  if (is.null(submodels) || is.data.frame(found)) found <- list(found)
  lapply(unname(found), function(table) as.matrix(as.data.frame(table)[job$classes]))
}

score_folds <- function(model, job) {
  fits <- fits_for(model, candidates_from(job))
  list(folds = lapply(job$folds, function(fold) lapply(fits, function(planned) {
    rows <- planned$rows
    first <- rows[!is.na(rows)][1]
    seed_stream(fold$seeds[first], job$sample_kind)
    runif(fold$spent[first]) # What sampling has drawn since that seed was set.
    tryCatch(
      {
        fit <- fit_one(model, job, fold, planned$candidate, last = FALSE)
        x <- predictors_of(fold$held_out, job$from_formula)
        list(
          rows = rows, predicted = predict_values(model, job, fit, x, planned$submodels),
          probabilities = if (job$class_probs) predict_probabilities(model, job, fit, x, planned$submodels)
        )
      },
      error = function(error) list(rows = rows, error = conditionMessage(error))
    )
  })))
}

# The final model travels in the file `job$file`.
fit_final <- function(model, job) {
  tryCatch(
    {
      saveRDS(fit_one(model, job, job, candidates_from(job), last = TRUE), job$file, compress = FALSE)
      list()
    },
    error = function(error) list(error = conditionMessage(error))
  )
}

predict_final <- function(model, job) {
  fit <- readRDS(job$file)
  x <- predictors_of(job$held_out, job$from_formula)
  predicted <- predict_values(model, job, fit, x)
  probabilities <- if (job$class_probs) {
    predict_probabilities(model, job, fit, x)
  } else if (!is.null(job$classes) && !is.null(model$prob)) {
    # Most models give them though train was not asked to. R would not have spent these draws.
    withr::with_preserve_seed(tryCatch(predict_probabilities(model, job, fit, x), error = function(error) NULL))
  }
  list(predicted = predicted, probabilities = probabilities)
}

final_importance <- function(model, job) {
  table <- as.data.frame(model$varImp(readRDS(job$file)))
  list(terms = gsub("`", "", rownames(table)), measures = names(table), values = as.matrix(table))
}

print_final <- function(model, job) {
  fit <- readRDS(job$file)
  printed <- function(value) tryCatch(capture.output(print(value)), error = function(error) NULL)
  list(printed = printed(fit), summary = printed(summary(fit)))
}
