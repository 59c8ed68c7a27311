"""Errors whose messages are written for users: each names the cause and the fix."""


class CrackdistError(Exception):
    """The job failed."""

    exit_status = 1


class InputError(CrackdistError):
    """Wrong usage or unusable input."""

    exit_status = 2


class StorageError(CrackdistError, OSError):
    """A file could not be read or written."""


class AccessError(InputError, StorageError):
    """The path, the bucket or the credentials are wrong."""
