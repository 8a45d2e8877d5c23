"""The rules of loading and of running statements, written once for every target."""
