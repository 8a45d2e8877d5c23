"""Keyed writes to a local table.

Arrow finds the stored rows that share a key with the batch, and notes where each one lies. The
engine works out the changes from those alone, a range of keys at a time. One commit applies them.
"""

from lakeway.targets.local.editing.edit import LocalEdit

__all__ = ["LocalEdit"]
