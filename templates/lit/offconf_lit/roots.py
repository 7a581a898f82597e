"""Stored files name paths as they were configured, wherever the trees lie now."""

from __future__ import annotations

import re


class Roots:
    def __init__(self, places: dict[str, str]) -> None:
        """`places` gives, for each folder of the project as configured, where it is now."""
        self.places = places
        self._moved = {then: now for then, now in places.items() if then != now}

    @property
    def have_moved(self) -> bool:
        return bool(self._moved)

    def as_configured(self, text: str) -> str:
        return _replace(text, {now: then for then, now in self._moved.items()})

    def as_now(self, text: str) -> str:
        """A new place stays as it is, even if it lies inside an old one."""
        return _replace(text, {**{now: now for now in self._moved.values()}, **self._moved})


def _replace(text: str, folders: dict[str, str]) -> str:
    if not folders:
        return text
    longest_first = "|".join(map(re.escape, sorted(folders, key=len, reverse=True)))
    pattern = rf"(^|[^\w./+-]|(?<![\w/])-[A-Za-z]+)({longest_first})(?![\w.+-])"
    return re.sub(pattern, lambda found: found.group(1) + folders[found.group(2)], text)
