"""Where tables live. A target has only primitives; the rules are in `lakehouse`."""
