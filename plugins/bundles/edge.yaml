# For a small machine beside the sensor: the least memory, and work that comes evenly rather than in bursts.
extends: default
insert:
  - {name: sizeBatches, switch: RQL_OPT_SIZE_BATCHES, options: {bytes: 32768}}
options:
  convolveByFft: {least_taps: 2048}
