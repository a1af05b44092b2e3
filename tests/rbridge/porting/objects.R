# Plain caret scripts. Each saves one object into `folder`.
suppressPackageStartupMessages(library(caret))
keep <- function(name, object) saveRDS(object, file.path(folder, paste0(name, ".rds")))
folds <- trainControl("cv", 3)
shares <- trainControl("cv", 3, classProbs = TRUE, summaryFunction = twoClassSummary, savePredictions = "final")
births <- transform(MASS::birthwt, race = factor(race, 3:1, c("other", "black", "white")),
                    low = factor(low, 1:0, c("yes", "no")))
keep("births", births[-1])
keep("low", births[-10])
write.csv(iris, file.path(folder, "iris.csv"), row.names = FALSE)
unusual_seed <- 987654321

set.seed(1)
keep("formula_classes", train(low ~ . - bwt, births, method = "svmRadial", metric = "ROC",
                              preProc = c("center", "scale"), tuneLength = 2, trControl = shares))
set.seed(unusual_seed)
keep("formula_regression", train(log(bwt) ~ race * smoke + I(age^2), births, method = "glmnet", trControl = folds))
set.seed(3)
keep("xy_classes", train(iris[-5], iris$Species, method = "nnet", trace = FALSE, maxit = 30,
                         preProcess = "range", trControl = trainControl("boot", 3)))
set.seed(unusual_seed)
keep("xy_regression", train(births[2:9], births$bwt, method = "gbm", verbose = FALSE,
                            weights = births$age, trControl = folds))
set.seed(unusual_seed)
keep("unsorted_grid", train(births[2:9], births$low, ntree = 15, trControl = folds,
                            tuneGrid = data.frame(mtry = c(5, 1, 7, 3))))
set.seed(unusual_seed)
keep("long_unsorted_grid", train(iris[-5], iris$Species, method = "knn", tuneGrid = data.frame(k = c(21:30, 1:20)),
                                 trControl = trainControl("cv", 3, sampling = "down")))
set.seed(6)
keep("gaps", train(Ozone ~ ., airquality, method = "lm", na.action = na.omit, trControl = trainControl("LOOCV")))
set.seed(7)
steps <- c("corr", "knnImpute")
keep("steps_in_a_variable", train(airquality[-4], airquality$Temp, method = "pls", preProcess = steps,
                                  trControl = trainControl("boot632", 3, preProcOptions = list(cutoff = 0.5, k = 3))))
set.seed(8)
keep("bug", train(low ~ age + lwt, births, method = "glm", family = binomial, metric = "ROC",
                  preProcess = "YeoJohnson", trControl = shares))
set.seed(9)
worst <- function(data, ...) c(Worst = max(abs(data$obs - data$pred)))
keep("own_metric", train(mpg ~ ., mtcars, method = "knn", metric = "Worst", maximize = FALSE,
                         trControl = trainControl("cv", 3, summaryFunction = worst, selectionFunction = tolerance)))
set.seed(10)
keep("rfe_forest", rfe(births[2:9], births$low, c(2, 4), ntree = 15,
                       rfeControl = rfeControl(rfFuncs, method = "cv", number = 3)))
set.seed(11)
keep("rfe_formula", rfe(bwt ~ ., births[-1], sizes = c(3, 6), rfeControl = rfeControl(lmFuncs, number = 3)))
set.seed(12)
keep("rfe_caret", rfe(iris[-5], iris$Species, 2, method = "knn", tuneLength = 2, trControl = folds,
                      rfeControl = rfeControl(caretFuncs, method = "cv", number = 2)))
suppressWarnings(set.seed(13, sample.kind = "Rounding"))
keep("rounding", train(iris[-5], iris$Species, ntree = 10, trControl = folds))
set.seed(1, sample.kind = "Rejection")

# An object that would leave a file behind if any of its code were run, and one with a wrong number.
fit <- readRDS(file.path(folder, "formula_regression.rds"))
mark <- call("file.create", file.path(folder, "ran"))
fit$call$data <- mark
fit$control$summaryFunction <- as.function(list(mark))
fit$scope <- new.env()
delayedAssign("later", eval(mark), assign.env = fit$scope)
keep("with_code", fit)
fit$results$RMSE[2] <- fit$results$RMSE[2] + 1e-6
keep("altered", fit)

# Each method's final model alone, without resampling.
once <- trainControl("none")
two <- trainControl("cv", 2)
grids <- list(
  gaussprRadial = list(sigma = 0.2), glm = NULL, glmnet = list(alpha = 0.5, lambda = 0.02), lda = NULL, lm = NULL,
  gbm = list(n.trees = 10, interaction.depth = 2, shrinkage = 0.1, n.minobsinnode = 5),
  multinom = list(decay = 0.1), naive_bayes = list(laplace = 0, usekernel = FALSE, adjust = 1),
  nnet = list(size = 2, decay = 0.1), pls = list(ncomp = 2), qda = NULL, rf = list(mtry = 2),
  rpart1SE = NULL, rpart2 = list(maxdepth = 3), treebag = NULL,
  glmStepAIC = NULL, pcr = list(ncomp = 2), svmRadialCost = list(C = 1), svmRadialSigma = list(sigma = 0.2, C = 1),
  null = list(parameter = "none"), rpart = list(cp = 0.02),
  svmLinear = list(C = 1), svmRadial = list(sigma = 0.2, C = 1),
  svmPoly = list(degree = 2, scale = 0.1, C = 1), knn = list(k = 5)
)
formulas <- list(two = low ~ age + lwt + race, three = race ~ age + lwt + bwt, numbers = log(bwt / 1000) ~ age + lwt + race)
for (method in names(grids)) for (task in names(formulas)) {
  type <- if (task == "numbers") "Regression" else "Classification"
  if (!type %in% getModelInfo(method, regex = FALSE)[[1]]$type || (method %in% c("glm", "glmStepAIC") && task == "three")) next
  set.seed(1)
  capture.output(keep(paste(method, task), train(
    formulas[[task]], births, method = method, preProcess = c("center", "scale"), trControl = once,
    tuneGrid = if (length(grids[[method]])) data.frame(grids[[method]])
  )))
}

# Arguments that are honoured.
set.seed(14)
keep("subset", train(mpg ~ wt + hp, mtcars, subset = cyl > 4, method = "lm", trControl = once))
some <- 140:20
keep("subset_with_gaps", train(Ozone ~ ., airquality, subset = some, na.action = na.omit, weights = Day,
                               method = "glm", trControl = two))
keep("subset_unknown", train(low ~ age + lwt, births, subset = smoke == 1, method = "glm",
                             trControl = trainControl("cv", 2, sampling = "down")))
keep("smokers", births[births$smoke == 1, ])
keep("fractional_mtry", train(births[2:9], births$low, ntree = 10, tuneGrid = data.frame(mtry = c(0.4, 2.5, 3.5, 4.7)),
                              trControl = trainControl("cv", 2, savePredictions = TRUE, returnResamp = "all")))
asked <- transform(births, race = addNA(replace(race, 1:30, NA)), ftv = ordered(pmin(ftv, 2)))
write.csv2(asked, file.path(folder, "asked.csv"), row.names = FALSE)
keep("add_na", train(bwt ~ age + race, asked, method = "lm", trControl = two))
keep("forest_of_factors", train(cbind(births[c("age", "race")], asked["ftv"]), asked$low, ntree = 10, tuneLength = 1, trControl = two))
wide <- data.frame(matrix(rnorm(30 * 600), 30), y = rnorm(30))
keep("wide", train(y ~ ., wide, method = "pls", tuneLength = 1, trControl = two))
keep("no_intercept", train(bwt ~ race + age - 1, births, method = "pls", tuneLength = 1, trControl = two))
keep("through_zero", train(mpg ~ wt + hp, mtcars, method = "lm", tuneGrid = data.frame(intercept = FALSE), trControl = two))
keep("with_a_factor", train(bwt ~ race + age, births, method = "lm", trControl = two))
by_weight <- data.frame(wt = mtcars$wt, size = cut(mtcars$wt, c(0, 3.3, 9), c("light", "heavy")))
keep("separated", suppressWarnings(train(size ~ wt, by_weight, method = "glm", trControl = two)))
keep("term_order", train(bwt ~ lwt:race + race + age, births, ntree = 10, tuneLength = 1, trControl = two))
keep("made_a_factor", train(factor(am) ~ wt, mtcars, method = "lda", trControl = trainControl("LOOCV")))
keep("unused_weights", train(mpg ~ wt, mtcars, weights = hp, method = "knn", tuneLength = 1, trControl = two))
keep("default_value", train(mpg ~ wt + hp, mtcars, method = "svmLinear", scaled = TRUE, trControl = two))
keep("precision_recall", train(low ~ age + lwt, births, method = "glm", metric = "AUC",
                               trControl = trainControl("cv", 2, classProbs = TRUE, summaryFunction = prSummary)))
keep("two_rows", train(mpg ~ wt, mtcars[1:10, ], method = "lm",
                       trControl = trainControl(index = list(a = 1:8, b = 3:10, c = 1:5))))

# Arguments that are refused.
line <- function(name, ..., control = two, method = "lm") {
  keep(name, train(bwt ~ age + race, births, method = method, trControl = control, ...))
}
line("contrasts", contrasts = list(race = "contr.sum"))
keep("offset", train(bwt ~ age + offset(lwt), births, method = "lm", trControl = two))
keep("addNA", train(asked[c("age", "race")], asked$bwt, method = "gbm", verbose = FALSE, trControl = once))
keep("outcome", train(race ~ age, asked, method = "lda", trControl = two))
keep("missing values", train(Temp ~ ., airquality, na.action = na.pass, method = "gbm", verbose = FALSE, trControl = once))
keep("passed_gaps", train(Temp ~ ., airquality, na.action = na.pass, method = "rpart", trControl = two))
line("family", method = "glm", family = poisson)
line("distribution", method = "gbm", distribution = "laplace", verbose = FALSE, tuneLength = 1)
line("sampsize", method = "rf", sampsize = 50, ntree = 5, tuneLength = 1)
line("penalty.factor", method = "glmnet", penalty.factor = c(0, 1, 1), tuneLength = 1)
line("parms", method = "rpart", tuneLength = 1, parms = list(split = "information"))
keep("tree_control", train(low ~ age + lwt + race, births, method = "rpart", trControl = two, maxdepth = 1,
                           control = rpart::rpart.control(minsplit = 6),
                           parms = list(loss = rbind(c(0, 3), c(1, 0)))))
line("maximize", method = "knn", maximize = TRUE)
line("mtry", method = "rf", ntree = 5, tuneGrid = data.frame(mtry = c(1.8, 2.2)))
line("indexFinal", control = trainControl("none", indexFinal = 1:100))
line("predictionBounds", control = trainControl("none", predictionBounds = c(0, NA)))
line("rangeBounds", preProcess = "range", control = trainControl("none", preProcOptions = list(rangeBounds = c(-1, 1))))
line("selectionFunction", method = "knn", control = trainControl("cv", 2, selectionFunction = function(...) 1))
line("summaryFunction", control = trainControl("cv", 2, summaryFunction = function(data, ...) 2 * defaultSummary(data)))
line("method", method = getModelInfo("lm", regex = FALSE)[[1]], control = once)
keep("na.action", train(Temp ~ ., airquality, method = "lm", na.action = randomForest::na.roughfix, trControl = once))
for (part in c("selectSize", "rank")) {
  functions <- lmFuncs
  functions[[part]] <- if (part == "rank") function(...) lmFuncs$rank(...) else function(...) 2
  keep(part, rfe(mtcars[2:4], mtcars$mpg, 2, rfeControl = rfeControl(functions, number = 2)))
}
