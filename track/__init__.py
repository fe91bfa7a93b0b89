"""Learn activation functions by writing them in NumPy."""


class TrackError(Exception):
    """A problem the user can fix. Front ends show its message and no traceback."""
