"""The declarations of <rql/abi/function.h> and <rql/abi/facts.h>."""

import ctypes
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_double, c_int32, c_int64, c_size_t, c_uint32, c_uint64, c_void_p

from ._abi import RqlAxis, RqlNumbers, RqlText, RqlValue

SCALAR, AGGREGATE, RECURRENCE, OPERATOR = range(4)
EDGES = {"none": 0, "repeated": 1, "cut": 2}
ANY_SLOTS = -1
STRING = 7
# As the setting that a refusal is about.
WHOLE_CALL = c_size_t(-1).value


class RqlColumn(ctypes.Structure):
    _fields_ = [("values", c_void_p), ("valid", c_void_p), ("denominators", c_void_p), ("denominator", c_int32)]


class RqlBatch(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("rows", c_size_t),
        ("arguments", POINTER(RqlColumn)),
        ("values", c_void_p),
        ("denominators", c_void_p),
        ("valid", c_void_p),
        ("wrote_valid", c_uint32),
        ("allocate", CFUNCTYPE(c_void_p, c_void_p, c_size_t)),
        ("fail", CFUNCTYPE(c_int32, c_void_p, RqlText)),
        ("instance", c_void_p),
        ("first_input", c_int64),
        ("input_rows", c_size_t),
        ("first_result", c_int64),
        ("step", c_int64),
        ("slots", c_size_t),
    ]


class RqlSetting(ctypes.Structure):
    _fields_ = [
        ("text", RqlText),
        ("number", c_double),
        ("numerator", c_int64),
        ("denominator", c_int64),
        ("is_duration", c_uint32),
    ]


class RqlOperation(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("interval_numerator", c_int64),
        ("interval_denominator", c_int64),
        ("oldest", c_int64),
        ("newest", c_int64),
        ("pads", c_uint32),
        ("slots", c_int64),
        ("axis_unit", c_char_p),
        ("axis_step", c_double),
        ("edges", c_uint32),
        ("sees_nulls", c_uint32),
    ]


class RqlFacts(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("sections", RqlNumbers),
        ("taps", RqlNumbers),
        ("bin_weights", RqlNumbers),
        ("first_bin", c_int64),
        ("removes_mean", c_uint32),
        ("is_quantile", c_uint32),
        ("quantile", c_double),
        ("band_low", c_double),
        ("band_high", c_double),
        ("is_pointwise", c_uint32),
        ("memory", c_int64),
        ("frame", c_int64),
        ("fading", c_int64),
    ]


class RqlCall(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("settings", POINTER(RqlSetting)),
        ("setting_count", c_size_t),
        ("interval_numerator", c_int64),
        ("interval_denominator", c_int64),
        ("width", c_int64),
        ("covers_blocks", c_uint32),
        ("operation", POINTER(RqlOperation)),
        ("option", CFUNCTYPE(c_int32, c_void_p, RqlText, POINTER(RqlValue))),
        ("refuse", CFUNCTYPE(c_int32, c_void_p, c_size_t, RqlText)),
        ("instance_bytes", c_uint64),
        ("lists", POINTER(RqlNumbers)),
        ("state", CFUNCTYPE(c_int32, c_void_p, POINTER(RqlFacts))),
        ("slots", c_int64),
        ("slot_bytes", c_uint64),
        ("results", c_int64),
        ("ends_early", c_uint32),
        ("skips_nulls", c_uint32),
        ("operand_axis", POINTER(RqlAxis)),
        ("state_axis", CFUNCTYPE(c_int32, c_void_p, POINTER(RqlAxis))),
        ("name_slots", CFUNCTYPE(c_int32, c_void_p, POINTER(RqlText), c_size_t)),
    ]


KERNEL = CFUNCTYPE(c_int32, c_void_p, c_void_p)
PREPARE = CFUNCTYPE(c_int32, c_void_p, c_void_p, POINTER(c_void_p))
START = CFUNCTYPE(c_void_p, c_void_p)
RELEASE = CFUNCTYPE(None, c_void_p)


class RqlOverload(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("arity", c_size_t),
        ("parameters", POINTER(c_uint32)),
        ("result", c_uint32),
        ("handles_nulls", c_uint32),
        ("length", c_int64),
        ("kernel", KERNEL),
        ("state", c_void_p),
        ("prepare", PREPARE),
        ("start", START),
        ("finish", RELEASE),
        ("discard", RELEASE),
        ("results", c_size_t),
    ]


class RqlFunction(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("name", c_char_p),
        ("summary", c_char_p),
        ("aliases", POINTER(c_void_p)),
        ("takes_width", c_uint32),
        ("overloads", POINTER(c_void_p)),
        ("refusals", POINTER(c_void_p)),
        ("form", c_uint32),
        ("takes_index", c_uint32),
        ("arguments", c_char_p),
        ("options", POINTER(c_void_p)),
        ("results", POINTER(c_void_p)),
    ]
