"""JSON: one record a line, an array of records, or whole documents."""

from lakeway.formats.json.format import Json

__all__ = ["Json"]
