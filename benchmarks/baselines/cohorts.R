# An elastic net on genes standardised within cohort, tuned by 5-fold cross-validation, with each cohort left out.
# Usage: Rscript cohorts.R FOLDER
suppressMessages(library(glmnet))
folders <- Sys.glob(file.path(commandArgs(TRUE)[1], "c[0-9]*"))
y <- lapply(folders, function(folder) read.delim(file.path(folder, "samples.tsv"))$class == "case")
x <- do.call(rbind, Map(function(folder, own) {
  kinds <- c("character", rep("numeric", length(own)))
  scale(t(read.delim(file.path(folder, "expression.tsv"), row.names = 1, colClasses = kinds)))
}, folders, y))
cohort <- rep(seq_along(y), lengths(y))
y <- unlist(y)
set.seed(0)
aucs <- sapply(seq_along(folders), function(k) {
  fit <- cv.glmnet(x[cohort != k, ], y[cohort != k], family = "binomial", alpha = 0.5, nfolds = 5)
  score <- predict(fit, x[cohort == k, ], s = "lambda.min")
  mean(outer(score[y[cohort == k]], score[!y[cohort == k]], ">"))
})
cat("AUC", mean(aucs), "\n")
