"""PCA, discriminant analysis and logistic regression of analytes (Hassan et al. 2022)."""
