# GSE25507 (Alter et al. 2011): blood lymphocytes of 82 children with autism and 64 controls.
title: Autism against control in GSE25507
data:
  source: GSE25507
labels: {column: group, case: autism, control: control}
headline: search  # the paper's system
batch: scan batch
covariates: [subject age, paternal age, maternal age]
# The genes that Antovski et al. (2019) found both in their signature and in the literature.
known_genes: [CD274, KMT2C, KLF13, DOCK4]
