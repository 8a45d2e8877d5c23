"""Text cells to typed values, a whole array at a time."""
