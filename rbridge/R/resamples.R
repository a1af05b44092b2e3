# Resamples --------------------

numbered <- function(rows) {
  setNames(lapply(rows, as.integer), paste0("Resample", formatC(seq_along(rows), width = 7, flag = "0")))
}

complements <- function(rows, y) lapply(rows, function(some) seq_along(y)[-some])

# Resamples that caret is handed instead of drawing them: the user's own, pairs, or those of groups.
is_listed <- function(resampling, groups = NULL) {
  is_own <- any(c("index", "index_out") %in% names(resampling))
  is_own || resampling$method %in% c("lpocv", "tlpocv") || (!is.null(groups) && resampling$method != "none")
}

# The training rows of resamples that keep each group whole. Groups are numbered from 1.
grouped_training <- function(resampling, groups) {
  n <- max(groups)
  rows_of <- function(sample) rep(seq_along(groups), tabulate(sample, n)[groups])
  times <- function(count, draw) replicate(count, draw(), simplify = FALSE)
  folds <- function() groupKFold(groups, resampling$number)
  switch(resampling$method,
    cv = folds(),
    repeatedcv = unlist(times(resampling$repeats, folds), recursive = FALSE),
    LOOCV = lapply(seq_len(n), function(group) which(groups != group)),
    LGOCV = times(resampling$number, function() rows_of(sample.int(n, ceiling(n * resampling$p)))),
    times(resampling$number, function() rows_of(sample.int(n, n, replace = TRUE)))
  )
}

# Every pair of an event and another row, or a sample that uses all the rows about equally often.
drawn_pairs <- function(events, others, max_pairs = NULL) {
  m <- as.numeric(length(events))
  n <- as.numeric(length(others))
  if (m * n <= min(max_pairs, Inf)) return(expand.grid(other = others, event = events))
  events <- events[sample.int(m)]
  others <- others[sample.int(n)]
  # Walk both shuffled lists in step, and skip one of the others whenever the pairs would repeat.
  step <- seq_len(max_pairs) - 1
  period <- m * which((m * seq_len(n)) %% n == 0)[1]
  pairs <- data.frame(event = events[step %% m + 1], other = others[(step + step %/% period) %% n + 1])
  pairs[order(pairs$event, pairs$other), ]
}

listed_resamples <- function(resampling, y, groups = NULL) {
  training <- resampling[["index"]]
  held_out <- resampling[["index_out"]]
  if (resampling$method == "lpocv") {
    pairs <- drawn_pairs(which(y == levels(y)[1]), which(y != levels(y)[1]), resampling$max_pairs)
    held_out <- Map(c, pairs$event, pairs$other)
    if (!is.null(groups)) training <- lapply(held_out, function(pair) which(!groups %in% groups[pair]))
  }
  if (resampling$method == "tlpocv") held_out <- combn(length(y), 2, simplify = FALSE)
  if (is.null(c(training, held_out))) training <- grouped_training(resampling, groups)
  if (is.null(training)) training <- complements(held_out, y)
  if (is.null(held_out)) held_out <- complements(training, y)
  list(index = numbered(training), indexOut = numbered(held_out))
}

draw_resamples <- function(resampling, y, groups = NULL) {
  if (is_listed(resampling, groups)) return(listed_resamples(resampling, y, groups))
  if (resampling$method == "timeslice") {
    slices <- do.call(createTimeSlices, c(list(y), resampling$slices))
    return(list(index = slices$train, indexOut = slices$test))
  }
  index <- switch(resampling$method,
    boot = , boot632 = createResample(y, resampling$number),
    cv = createFolds(y, resampling$number, returnTrain = TRUE),
    repeatedcv = createMultiFolds(y, resampling$number, resampling$repeats),
    LOOCV = createFolds(y, length(y), returnTrain = TRUE),
    LGOCV = createDataPartition(y, resampling$number, resampling$p),
    list()
  )
  list(index = index, indexOut = complements(index, y))
}

# train makes its resamples in a stream of their own, seeded by the next draw of the caller's.
resamples_of_train <- function(resampling, y, groups = NULL) {
  side_seed <- withr::with_preserve_seed(sample.int(.Machine$integer.max, 1))
  withr::with_seed(side_seed, draw_resamples(resampling, y, groups))
}

# How many of these rows each class has, counting those of one group as one.
independent_sizes <- function(y, groups, rows = seq_along(y)) {
  if (is.null(groups)) groups <- seq_along(y)
  as.vector(tapply(groups[rows], y[rows], function(some) length(unique(some))))
}
