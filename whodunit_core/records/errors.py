"""The two ways in which an audit ends early."""


class InputError(ValueError):
    """A table, setting or saved file cannot be used. The message says why, and what to do."""


class CancelledError(Exception):
    """The caller asked for the work to stop."""
