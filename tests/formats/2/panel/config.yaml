analysis: panel
cv:
  folds: 3
data:
  source: panel.csv
labels:
  case: case
  column: class
  control: control
panel:
  simulations: 20
permutations: 39
