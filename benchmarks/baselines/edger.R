# Nested 10-fold cross-validation of an elastic net, with edgeR's filter and TMM fitted in each fold.
# Usage: Rscript edger.R FOLDER, which has counts.tsv.gz, and samples.tsv with a two-valued `status`
suppressMessages({library(edgeR); library(glmnet)})
folder <- commandArgs(TRUE)[1]
samples <- read.delim(file.path(folder, "samples.tsv"))
counts <- as.matrix(read.delim(file.path(folder, "counts.tsv.gz"), row.names = 1, check.names = FALSE,
                               colClasses = c("character", rep("integer", nrow(samples)))))[, samples$sample]
y <- samples$status == samples$status[1]
set.seed(0)
fold <- ave(seq_along(y), y, FUN = function(rows) sample(seq_along(rows) %% 10))
score <- numeric(length(y))
for (k in 0:9) {
  training <- fold != k
  kept <- counts[filterByExpr(counts[, training], group = y[training]), ]
  quartiles <- apply(kept[, training], 2, quantile, 0.75) / colSums(kept[, training])
  reference <- which(training)[which.min(abs(quartiles - mean(quartiles)))]
  sizes <- colSums(kept) * calcNormFactors(kept, refColumn = reference)
  x <- t(cpm(kept, lib.size = sizes, log = TRUE))
  fit <- cv.glmnet(x[training, ], y[training], family = "binomial", alpha = 0.5, nfolds = 10)
  score[!training] <- predict(fit, x[!training, ], s = "lambda.min")
}
cat("AUC", mean(outer(score[y], score[!y], ">")), "\n")
