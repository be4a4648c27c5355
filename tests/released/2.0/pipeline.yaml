# The default deployment of rql. To change it, write an overlay with `extends: default`: see docs/reference/manifest.md.
# Each name stands for the bundled library lib/rql/{passes,functions,sources,writers}/libNAME.so.

optimisations:
  RDB_OPT_FACTOR_MATCHED_HASH_TIMEMOVES: true
  RDB_OPT_DEDUP_SUBSTRATES: true
  RDB_OPT_SIMPLIFY_EXPRESSIONS: true
  RDB_OPT_SHARE_EQUIVALENT_SELECTS: true
  RDB_OPT_COMMUTATIVE_ADD: true

passes:
  # Check the text, and expand its shorthands.
  - expandDefinitions
  - extractConditions
  - resolveAcross
  - resolveCallForms
  - checkFunctionCalls
  - checkStreamReducerFieldRefs
  - expandStreamGenerators
  - repeatWholeResults
  - readSettings
  - expandResults
  - snapshotNamedSourceRefs
  - extractIntermediateStreams
  - expandSchemaWildcards
  # Settle the graph of streams.
  - resolveStreamIntervals
  - resolveDurations
  - resolveFilterCalls
  - resolveLookAhead
  - {name: factorMatchedHashTimeMoves, switch: RDB_OPT_FACTOR_MATCHED_HASH_TIMEMOVES}
  - {name: deduplicateSubstrats, switch: RDB_OPT_DEDUP_SUBSTRATES}
  - validateSubstratNameUniqueness
  # Resolve, type and improve the expressions.
  - resolveFieldReferences
  - resolveWindowAggregates
  - inferFieldShapes
  - checkRuleConditionShapes
  - checkConditions
  - checkCallSettings
  - {name: simplifyFieldExpressions, switch: RDB_OPT_SIMPLIFY_EXPRESSIONS}
  - {name: shareEquivalentSelectComputations, switch: RDB_OPT_SHARE_EQUIVALENT_SELECTS, consults: [RDB_OPT_COMMUTATIVE_ADD]}
  - localizeFieldOffsets
  # Work out time and memory, and the order of execution.
  - computeLogicalOrigin
  - computeStartupLatency
  - computeRequiredCapacities
  - validateConstraints
  - applyCapacitiesToStreams
  - topologicalSort

# A run lowers the streams that its sinks want to columns, one for each operation. These passes make those quick.
column_passes:
  - {name: foldConstants, switch: RQL_OPT_FOLD_CONSTANTS}
  - {name: shareColumns, switch: RQL_OPT_SHARE_COLUMNS}
  - {name: dropUnusedColumns, switch: RQL_OPT_DROP_UNUSED}
  - {name: checkAliasing, switch: RQL_OPT_CHECK_ALIASING}
  - {name: computeKeptRecords, switch: RQL_OPT_KEPT_RECORDS}
  # These know no function by name, but act on what each call states of itself.
  - {name: mergeFilters, switch: RQL_OPT_MERGE_FILTERS}
  - {name: runFiltersSideBySide, switch: RQL_OPT_SIDE_BY_SIDE}
  - {name: filterKeptRecords, switch: RQL_OPT_FILTER_KEPT}
  - {name: convolveByFft, switch: RQL_OPT_CONVOLVE_BY_FFT}
  - {name: shareSpectra, switch: RQL_OPT_SHARE_SPECTRA}
  - {name: shareQuantiles, switch: RQL_OPT_SHARE_QUANTILES}
  - {name: limitReplay, switch: RQL_OPT_LIMIT_REPLAY}
  # Arithmetic.
  - {name: expandWholePowers, switch: RQL_OPT_WHOLE_POWERS}
  - {name: foldProducts, switch: RQL_OPT_FOLD_PRODUCTS}
  - {name: fuseArithmetic, switch: RQL_OPT_FUSE_ARITHMETIC}

# A library is loaded when a query first calls a function that it provides: see docs/reference/functions.md.
functions:
  - basics
  - {name: values, provides: [mod, log10, asin, acos, atan, atan2, hypot, pi, if, coalesce, least, greatest, index, time]}
  - {name: statistics, provides: [count, first, last, sum, mean, rms, variance, stddev, skewness, kurtosis, median, quantile, quantiles]}
  - {name: extremes, provides: [minimum, maximum, argmin, argmax]}
  - {name: regression, provides: [covariance, correlation, slope]}
  - {name: filters, provides: [lowpass, highpass, bandpass, bandstop, notch, fir, sosfilt, lfilter, mix, filtfilt, steady, savgol, hilbert, sosbank, fir_every, fir_by_fft]}
  - {name: tracking, provides: [rising, holdoff, latch, ema, cumsum, previous, diff, ffill, unwrap]}
  - {name: resampling, provides: [interpolate, resample]}
  - {name: ahead, provides: [fill, is_peak, around]}
  - {name: spectra, provides: [bandpower, spectrum, mel, dct, xcorr, coherence, spectral_sums]}

sources:
  - {name: csv, extensions: [.csv, .tsv]}
  - {name: sound, extensions: [.wav, .flac]}
  - {name: wfdb, extensions: [.hea, .atr]}
  - {name: edf, extensions: [.edf, .bdf]}
  - {name: npy, extensions: [.npy]}
  - {name: parquet, extensions: [.parquet]}

writers:
  - {name: csv, extensions: [.csv, .tsv]}
  - {name: jsonl, extensions: [.jsonl, .ndjson]}
  - {name: svg, extensions: [.svg]}
  - {name: sound, extensions: [.wav, .flac]}
  - {name: npy, extensions: [.npy]}
  - {name: parquet, extensions: [.parquet]}

# Functions that are written in RQL, for a query to IMPORT: see docs/reference/language.md.
libraries: [ecg, vibration, audio]
