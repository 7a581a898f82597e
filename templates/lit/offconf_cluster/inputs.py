"""Whether what a build tool read is still as its record has it."""

from __future__ import annotations

import os
from typing import Any, Iterator

from offconf_lit.files import is_within
from offconf_lit.roots import Roots

from . import files, nodes, outputs
from .store import Record


def first_change(
    record: Record, roots: Roots, originals: dict[str, str], is_build_node: bool
) -> str | None:
    """Says what is different now. `originals` gives the first digest of each file that a replay
    has fitted to a moved tree."""
    inputs = record["inputs"]
    for recorded, change in _changes(inputs, roots, originals):
        path = roots.as_now(recorded)
        # A run node may rightly have another /usr, or none of the compiler.
        if (
            is_build_node
            or any(is_within(path, folder) for folder in roots.places.values())
            or nodes.is_shared(path, inputs["landmarks"], record["node"])
        ):
            return f"{path} {change}"
    return None


def _changes(
    inputs: dict[str, Any], roots: Roots, originals: dict[str, str]
) -> Iterator[tuple[str, str]]:
    now = roots.as_now if roots.have_moved else str
    for path, version in inputs["read"].items():
        stamp = files.stamp(now(path))
        if not stamp:
            yield path, "is gone"
        elif not _is_same(now(path), stamp, version, roots, originals):
            yield path, "has changed"
    for path in inputs["absent"]:
        if os.access(now(path), os.F_OK):
            yield path, "is new"
    for path in inputs["present"]:
        if not os.access(now(path), os.F_OK):
            yield path, "is gone"
    for path, target in inputs["links"].items():
        if not os.path.islink(now(path)) or os.readlink(now(path)) not in (target, now(target)):
            yield path, "has changed"
    for path, names in inputs["listed"].items():
        if set(files.names_in(now(path))) != set(names):
            yield path, "has changed"


def _is_same(
    path: str,
    stamp: dict[str, int],
    version: dict[str, Any],
    roots: Roots,
    originals: dict[str, str],
) -> bool:
    if stamp == version.get("stamp"):
        return True
    if "digest" not in version:
        # The change time also moves when a backup makes a hard link.
        return {**stamp, "changed": 0} == {**version.get("stamp", {}), "changed": 0}
    content = files.bytes_of(path)
    digest = files.digest(content)
    if originals.get(digest, digest) == version["digest"]:
        return True
    # A test may write its own folder's name into a source.
    return bool(files.digest(outputs.moved(content, roots.as_configured)) == version["digest"])
