"""Errors that a user can act on. The command line prints them as one line."""

from collections.abc import Iterable
from difflib import get_close_matches


class MorphkitError(Exception):
    """Bad input or a missing resource."""


class SampleError(MorphkitError):
    """One sample cannot be used. A study lists it with the reason and goes on."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown word: the nearest choice, or all of them."""
    choices = sorted(choices)
    close = get_close_matches(word.lower(), choices, n=1)
    return f"did you mean '{close[0]}'?" if close else f"choose from {', '.join(choices)}"


def first_few(items: Iterable[object], *, most: int = 5) -> str:
    """The first few items, and how many more there are."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return "; ".join(texts[:most]) + rest
