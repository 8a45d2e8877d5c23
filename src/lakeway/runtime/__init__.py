"""Run a graph of activities."""
