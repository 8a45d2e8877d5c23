"""Databricks SQL as pure functions: tokens, names, literals, types and statements."""
