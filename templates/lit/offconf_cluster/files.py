"""Identifying files."""

from __future__ import annotations

import hashlib
import json
import os
import stat


def digest(content: bytes) -> str:
    """As offconf writes it in a record."""
    return hashlib.sha256(content).hexdigest()[:32]


def digest_of(value: object) -> str:
    """Of anything that JSON can hold."""
    return digest(json.dumps(value, sort_keys=True).encode())


def stamp(path: str) -> dict[str, int] | None:
    """Of a regular file, as offconf writes it in a record."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    return {
        "size": status.st_size,
        "modified": status.st_mtime_ns,
        "changed": status.st_ctime_ns,
        "inode": status.st_ino,
    }


def names_in(folder: str) -> list[str]:
    """Sorted, and empty if there is no such folder."""
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def bytes_of(path: str) -> bytes:
    """Empty if there is no such file."""
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""


def text_of(path: str) -> str:
    """Any bytes survive, as they do in file names."""
    return os.fsdecode(bytes_of(path))
