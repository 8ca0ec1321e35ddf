# The survival demo. The data is simulated, and says nothing about any disease.
title: Survival, with clinical fields (simulated data)
data:
  source: ../data/survival/expression.tsv.gz
  samples: ../data/survival/samples.tsv
  scale: log2
outcome: {time: months, event: status, times: [12, 36, 60]}
clinical: [age, grade]
