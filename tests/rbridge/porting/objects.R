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
