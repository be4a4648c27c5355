# A laboratory whose plans are checked against their text: each query stays as it was written, constants aside.
extends: default
optimisations:
  RDB_OPT_FACTOR_MATCHED_HASH_TIMEMOVES: false
  RDB_OPT_SHARE_EQUIVALENT_SELECTS: false
replace:
  simplifyFieldExpressions: {library: build/libfold_constants.so}
functions:
  - library: build/libclamp.so
  - library: build/libcalibrate.so
