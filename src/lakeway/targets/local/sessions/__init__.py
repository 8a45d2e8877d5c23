"""Engines in processes of their own, which stay warm from one command to the next."""

from lakeway.targets.local.sessions.sessions import DEFAULT, Session, Sessions

__all__ = ["DEFAULT", "Session", "Sessions"]
