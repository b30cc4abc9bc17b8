"""The one exception for mistakes that a user can mend."""

import re
from collections.abc import Iterable, Mapping

_ARGUMENTS = {"no-header": "header=False", "map": "labels", "input": "path"}  # unlike their flags


class UserError(ValueError):
    """Bad input. The command line prints the message alone and exits with status 2."""

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows in place of a traceback."""
        return [without_flags(str(self))]


class Stopped(KeyboardInterrupt):
    """Training was interrupted, and can go on."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


def without_flags(message: str, controls: Mapping[str, str] | None = None) -> str:
    """A message for where there is no command line: each flag as its control, or else its argument."""

    def named(flag: re.Match[str]) -> str:
        return (controls or {}).get(flag[1]) or f"`{_ARGUMENTS.get(flag[1], flag[1].replace('-', '_'))}`"

    return re.sub(r"(?<=[ (])--([a-z][a-z-]+)", named, message)


def listed(names: Iterable[object]) -> str:
    """Quote the first few of some names, for a message."""
    quoted = [f'"{name}"' for name in names]
    return ", ".join(quoted[:12]) + (", ..." if len(quoted) > 12 else "")
