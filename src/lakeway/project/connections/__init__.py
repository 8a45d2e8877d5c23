"""Connections as an editor sees them: without their secrets, which it can only replace."""

from lakeway.project.connections.desk import ConnectionDesk

__all__ = ["ConnectionDesk"]
