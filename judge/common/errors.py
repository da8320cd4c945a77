"""The errors that end a run without a verdict on the entry."""


class UsageError(Exception):
    """The request cannot be carried out as given: a missing file, an unknown id, a bad option."""


class ProblemError(UsageError):
    """The problem is invalid, or does not fit the device."""


class MisfitError(ProblemError):
    """The device has too little memory left."""


class JudgeError(Exception):
    """The judge or its machine is at fault. A run that meets this gets `judge_error`."""
