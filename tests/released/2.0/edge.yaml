# A battery-powered logger: nothing may run faster than 500 Hz, and every buffer saved counts.
extends: default
insert:
  - {library: build/librate_budget.so, after: resolveStreamIntervals, options: {max_hz: 500}}
  - {library: build/libmerge_shifts.so, switch: MERGE_SHIFTS}
functions:
  - library: build/libclamp.so
