# Macros, attributes, a writer, and a function of each form.
extends: default
insert:
  - {library: build/libmacros.so}
  - {library: build/libunits.so, required: true}
  - {library: build/libfast_means.so}
functions:
  - library: build/libcorrelation.so
  - library: build/libslew.so
  - library: build/libgradient.so
  - library: build/libmiddle.so
writers:
  - library: build/libsheet.so
