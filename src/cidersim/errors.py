"""Faults that the user can put right."""

from collections.abc import Iterable


class UserError(ValueError):
    """Bad input. The commands print its message as one line, without a traceback."""


def unknown_choice(kind: str, given: object, choices: Iterable[object]) -> UserError:
    return UserError(f"Unknown {kind} '{given}'. Choose from: {', '.join(map(str, choices))}.")
