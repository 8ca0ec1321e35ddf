analysis: signature
classifiers:
- naive_bayes
cv:
  folds: 3
  repeats: 2
data:
  annotation: probes.csv
  samples: samples.csv
  source: matrix.csv
labels:
  case: case
  column: class
  control: control
permutations: 39
selection:
  orders:
  - 0.5
  sizes:
  - 5
  top: 20
