# For a small machine beside the sensor: the least memory, and records handed on in small pieces.
extends: default
insert:
  - {name: sizeBlocks, switch: RQL_OPT_SIZE_BLOCKS, options: {bytes: 32768}}
