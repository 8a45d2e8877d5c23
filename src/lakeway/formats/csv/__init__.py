"""Delimited text. A file is cut into blocks of standard CSV, which Arrow parses in parallel."""

from lakeway.formats.csv.format import Csv

__all__ = ["Csv"]
