"""Fit incoming values to a table's columns, and learn the types of new ones on the way.

No pass is spent on inference. A new column takes the type that its first values suggest. When a
later value does not fit, the column widens and the revision goes up, and whatever was converted
under an earlier revision is converted again.
"""
