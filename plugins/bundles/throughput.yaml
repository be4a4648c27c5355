# For long recordings on a large machine: it spends memory to save time.
extends: default
insert:
  - {name: sizeBlocks, switch: RQL_OPT_SIZE_BLOCKS, options: {bytes: 1048576}}
