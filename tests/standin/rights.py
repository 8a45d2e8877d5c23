"""Where the workspace's user may write, and what was refused."""


class Rights:
    def __init__(self):
        self.schema = None  # Anywhere.
        self.denied = []

    def refusal(self, name, attempt):
        """Why the object of this name may not be made, changed or dropped, if so."""
        if self.schema in (None, tuple(name[:2])):
            return None
        self.denied.append(attempt)
        return f"User does not have the privilege to create or modify '{'.'.join(name)}'."
