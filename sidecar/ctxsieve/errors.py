"""Failures that a user can act on. A message names the cause and never quotes a payload."""


class SieveError(Exception):
    """Base of every error whose message is safe to show."""


class InputError(SieveError):
    """A request, file or argument is malformed."""


class ConfigError(SieveError):
    """A settings or ignore file is broken, so nothing may be sent."""


class NotFoundError(SieveError):
    """No such handle, session or entry."""


class StoreError(SieveError):
    """The store cannot be opened, read or written."""


class LimitError(SieveError):
    """A documented limit was passed."""


class CancelledError(SieveError):
    """The caller withdrew the request."""
