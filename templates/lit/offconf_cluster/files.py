"""Identifying files."""

from __future__ import annotations

import hashlib
import json
import os
import stat


def digest(path: str) -> str | None:
    """Of a regular file's content, or None if there is no such file."""
    if stamp(path) is None:
        return None
    hasher = hashlib.sha256()
    try:
        with open(path, "rb") as file:
            for block in iter(lambda: file.read(1 << 20), b""):
                hasher.update(block)
    except OSError:
        return None
    return hasher.hexdigest()[:32]


def digest_of(value: object) -> str:
    """Of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def stamp(path: str) -> list[int] | None:
    """A regular file's size, modification time and change time."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def names_in(folder: str) -> list[str]:
    """Sorted, and empty if there is no such folder."""
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def text_of(path: str) -> str:
    """Empty if there is no such file. Any bytes survive, as they do in file names."""
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")
