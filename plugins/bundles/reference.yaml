# No optimisation at all: each operation is computed just as it was written. The others are checked against this.
extends: default
optimisations: false
