# For long recordings: it spends memory, and the last bit of a quotient, to save time.
extends: default
insert:
  - {name: multiplyByReciprocals, switch: RQL_OPT_RECIPROCALS}
  - {name: warmUpFilters, switch: RQL_OPT_WARM_UP, after: limitReplay}
  - {name: sizeBatches, switch: RQL_OPT_SIZE_BATCHES, options: {bytes: 1048576}}
options:
  convolveByFft: {frame: 64}
