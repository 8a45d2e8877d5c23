"""A copy: a source is spooled to files, which are staged as a load's are, and then written."""
