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
  scale: counts
  source: matrix.csv
gene_sets:
- sets.gmt
headline: fixed
labels:
  case: case
  column: class
  control: control
permutations: 39
selection: {}
