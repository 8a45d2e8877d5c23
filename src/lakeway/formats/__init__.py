"""File formats, to and from Arrow."""
