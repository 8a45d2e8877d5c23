"""Files into a table, each file once."""
