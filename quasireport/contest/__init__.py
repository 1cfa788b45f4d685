"""The contest: the front of all specifications, and the rules that choose from it."""

from quasireport.contest.contest import Contest
from quasireport.contest.entry import compete

__all__ = ["Contest", "compete"]
