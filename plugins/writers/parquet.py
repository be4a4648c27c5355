"""Writes Parquet files."""

from rql._parquet import write  # noqa: F401
