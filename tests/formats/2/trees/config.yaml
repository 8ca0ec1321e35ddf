analysis: trees
data:
  annotation: probes.csv
  samples: samples.csv
  source: matrix.csv
labels:
  case: case
  column: class
  control: control
permutations: 39
targets:
- class
- stage
trees:
  width: 5
