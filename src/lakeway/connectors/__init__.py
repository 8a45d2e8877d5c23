"""Other systems: databases, HTTP APIs and cloud storage, to and from Arrow and files."""
