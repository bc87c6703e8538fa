"""Exceptions whose messages are shown to users."""


class NplsaError(Exception):
    """The base class. The message states the cause and, if there is one, the remedy."""


class TransientError(NplsaError):
    """An external system is unavailable, and the operation can be retried."""
