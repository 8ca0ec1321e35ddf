analysis: signature
classifiers:
- linear_svm
- nu_svm
- knn
- random_forest
- naive_bayes
- logistic
cv:
  folds: 3
data:
  annotation: probes.csv
  samples: samples.csv
  source: matrix.csv
gene_sets:
- sets.gmt
headline: fixed
labels: null
outcome:
  column: months
permutations: 39
selection: {}
