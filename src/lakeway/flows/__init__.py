"""Data flows: graphs of steps that compile to SQL, and their runs and previews."""
