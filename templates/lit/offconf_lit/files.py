"""Writing and locking files that several nodes may reach at once."""

from __future__ import annotations

import contextlib
import fcntl
import os
import uuid
from typing import Iterator


def write(path: str, text: str, mode: int = 0o666) -> None:
    """Replaces a file in one step."""
    with _replacing(path) as draft:
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
        with open(descriptor, "w", encoding="utf-8", errors="surrogateescape") as file:
            file.write(text)


def deliver(path: str, text: str) -> None:
    """Writes to a path that the user named, which may be a link, a pipe or a device."""
    if os.path.islink(path) or (os.path.exists(path) and not os.path.isfile(path)):
        with open(path, "w", encoding="utf-8") as file:
            file.write(text)
    else:
        write(path, text)


def link(path: str, target: str) -> None:
    """Replaces a symlink in one step."""
    with _replacing(path) as draft:
        os.symlink(target, draft)


def read(path: str) -> str:
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
        return file.read()


@contextlib.contextmanager
def locked(path: str) -> Iterator[None]:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "a") as file:
        # Some cluster file systems have no locks.
        with contextlib.suppress(OSError):
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


@contextlib.contextmanager
def _replacing(path: str) -> Iterator[str]:
    os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
    draft = f"{path}.{uuid.uuid4().hex[:12]}"
    try:
        yield draft
        os.replace(draft, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(draft)
