# Two bundled passes, as this release had them, stand in for the current ones.
extends: edge.yaml
replace:
  deduplicateSubstrats: {library: build/libdeduplicateSubstrats.so}
  simplifyFieldExpressions: {library: build/libsimplifyFieldExpressions.so}
functions:
  - library: build/libcalibrate.so
  - library: build/libdecibels.so
sources:
  - library: build/libmeter.so
