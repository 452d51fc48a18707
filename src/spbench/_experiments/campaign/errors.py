"""The ways in which a host can fail a campaign."""

from spbench._util.errors import UsageError


class ChangedInputError(UsageError):
    """It ends the campaign, where any other bad input ends only its own configuration."""


class LostError(Exception):
    """The worker is gone, or the campaign is ending."""


class AgentDiedError(LostError):
    """A signal has ended the process that took a step, and its worker may well be there still."""
