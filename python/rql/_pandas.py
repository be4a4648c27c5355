"""Columns from and to pandas, which is imported only by someone who asks for a DataFrame."""

import sys
from typing import Any

import numpy as np

from ._column import Column


def is_pandas(source: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(
        source, pandas.DataFrame | pandas.Series | pandas.Index | pandas.api.extensions.ExtensionArray
    )


def column_of(source: Any) -> Column:
    """Whatever pandas takes for missing is NULL, and that includes a NaN."""
    dtype = getattr(source, "dtype", np.dtype(object))
    nulls = None
    if dtype.kind == "M":
        dates = sys.modules["pandas"].DatetimeIndex(source)
        return Column(dates.values, zone=dates.tz)
    if isinstance(dtype, np.dtype):
        values = np.asarray(source)
    else:
        nulls = np.asarray(source.isna())
        own = getattr(dtype, "numpy_dtype", np.dtype(object))
        values = source.to_numpy(own, na_value=0) if own.kind in "biuf" else np.asarray(source.astype(object))
    # A NaN shows in the minimum, which needs no room for a mask.
    if values.dtype == object or (values.dtype.kind == "f" and np.isnan(values.min(initial=0))):
        missing = sys.modules["pandas"].isna(values)
        nulls = missing if nulls is None else nulls | missing
    return Column(values, nulls, floats_may_be_integers=True)


def indices_of(source: Any) -> list[Any]:
    """Each level of the index of a DataFrame or a Series. A period stands for its beginning."""
    if not is_pandas(source) or not hasattr(source, "iloc"):
        return []
    levels = map(source.index.get_level_values, range(source.index.nlevels))
    return [level.to_timestamp() if hasattr(level, "to_timestamp") else level for level in levels]


def frame(columns: dict[str, Column], index_name: str, times: Column) -> Any:
    import pandas

    def values_of(column: Column) -> Any:
        if column.nulls is None or column.values.dtype.kind == "f":
            return column.values
        if column.values.dtype.kind == "U":
            return np.where(column.nulls, np.array(None), column.values)
        return pandas.arrays.IntegerArray(column.values, column.nulls)

    index = pandas.Index(times.values, name=index_name)
    if times.zone is not None:
        index = index.tz_localize("UTC").tz_convert(times.zone)
    return pandas.DataFrame({name: values_of(column) for name, column in columns.items()}, index=index)
