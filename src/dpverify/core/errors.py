"""The ways in which a call can fail to reach a verdict."""


class InputError(ValueError):
    """The user's input is wrong. The message names the place and the cause."""


class Undecided(Exception):
    """The input is fine, but beyond what can be done exactly. It becomes "unknown"."""


class NoClosedForm(InputError, Undecided):
    """A closed form was asked for, and there is no verdict to say "unknown" with."""


class OutOfTime(BaseException):
    """A time limit passed. Not an `Exception`, so that library code does not swallow it."""
