"""The error that users are meant to read."""


class PlatformError(Exception):
    """Says what is wrong, where, and what to do next. Shown without a traceback."""
