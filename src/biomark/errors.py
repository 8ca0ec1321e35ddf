"""Errors that a user can mend, and the phrases their messages share."""

from collections.abc import Iterable
from difflib import get_close_matches


class BiomarkError(Exception):
    """Bad input or config. The message names the cause and the remedy."""

    exit_code = 2


class DownloadError(BiomarkError):
    """A file could not be had from GEO or from the cache."""

    exit_code = 3


class TooFew(BiomarkError):
    """Too few samples for any estimate. Among several cohorts, such a one is left out."""


def listing(items: Iterable[object], most: int = 12) -> str:
    """Join the first `most` items, and count the rest."""
    texts = [text if len(text) <= 120 else f"{text[:70]}...{text[-45:]}" for text in map(str, items)]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence offering the nearest choice, or nothing when none is near."""
    by_lower = {choice.lower(): choice for choice in choices}
    near = get_close_matches(word.lower(), by_lower, n=1)
    return f" Did you mean '{by_lower[near[0]]}'?" if near else ""


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
