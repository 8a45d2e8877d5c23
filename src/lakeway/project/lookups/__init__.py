"""What a form wants to know of settings that are still being written. Nothing here writes."""
