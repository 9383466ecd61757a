"""The one exception that blames the input rather than the program."""


class InputError(ValueError):
    """Something the user gave cannot be used. The message is one line: what, where, and the cure."""


class MissingFile(InputError, FileNotFoundError):
    """Either kind of handler catches it."""
