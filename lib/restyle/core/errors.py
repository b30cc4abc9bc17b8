"""The one exception for mistakes that a user can mend."""

from collections.abc import Iterable


class UserError(ValueError):
    """Bad input. The command line prints the message alone and exits with status 2."""


def listed(names: Iterable[object]) -> str:
    """Quote the first few of some names, for a message."""
    quoted = [f'"{name}"' for name in names]
    return ", ".join(quoted[:12]) + (", ..." if len(quoted) > 12 else "")
