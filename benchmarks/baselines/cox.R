# Nested 10-fold cross-validation of a ridge Cox model, with five inner folds, on one core as glmnet runs by default.
# Usage: Rscript cox.R FOLDER
suppressMessages({library(glmnet); library(survival)})
folder <- commandArgs(TRUE)[1]
samples <- read.delim(file.path(folder, "samples.tsv"))
x <- t(as.matrix(read.delim(file.path(folder, "expression.tsv.gz"), row.names = 1, check.names = FALSE)))[samples$sample, ]
y <- Surv(pmax(samples$time, 1e-3), samples$event)
set.seed(0)
fold <- ave(seq_len(nrow(x)), samples$event, FUN = function(rows) sample(seq_along(rows) %% 10))
each <- sapply(0:9, function(k) {
  fit <- cv.glmnet(x[fold != k, ], y[fold != k], family = "cox", alpha = 0, nfolds = 5)
  concordance(y[fold == k] ~ predict(fit, x[fold == k, ], s = "lambda.min"), reverse = TRUE)$concordance
})
cat("C", mean(each), "\n")
