analysis: signature
classifiers:
- linear_svm
- nu_svm
- knn
- random_forest
- naive_bayes
- logistic
cohorts:
- data:
    annotation: probes.csv
    samples: samples.csv
    source: matrix.csv
  name: a
- data:
    annotation: probes.csv
    samples: samples.csv
    source: other.csv
  name: b
gene_sets:
- sets.gmt
headline: fixed
labels:
  case: case
  column: class
  control: control
permutations: 39
selection: {}
