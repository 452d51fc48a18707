"""The ways in which a host can fail a campaign."""

from spbench._util.errors import UsageError


class ChangedInputError(UsageError):
    """A changed input ends the campaign. Any other bad input ends only its configuration."""


class LostError(Exception):
    """The worker is gone, or the campaign is ending."""


class AgentDiedError(LostError):
    """A signal has ended the agent's process. The worker that started it may still be there."""
