"""Reads Parquet files."""

from rql._parquet import read  # noqa: F401
