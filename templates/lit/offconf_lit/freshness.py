"""Whether the build is up to date, judged from file times so that no build tool is needed."""

from __future__ import annotations

import os
import struct

from .layout import Index, Problem, read_json

DEPS_HEADER = b"# ninjadeps\n\x04\0\0\0"


def stale(index: Index) -> str | None:
    """Why the tests must not trust what was built. A bundle has no record, and cannot go stale."""
    path = os.path.join(index.folder, "built.json")
    if not os.path.exists(path):
        return None
    record = read_json(path)

    def time(name: str) -> int | None:
        try:
            return os.stat(os.path.join(index.build, index.roots.as_now(name))).st_mtime_ns
        except OSError:
            return None

    def is_newer(name: str, than: int | None) -> bool:
        changed = time(name)
        return changed is None or than is None or changed > than

    for manifest in record["manifests"]:
        if is_newer(manifest, time(record["configured"])):
            return f"{index.roots.as_now(manifest)} has changed since the project was configured"
    if not record["goal"]:
        return None

    discovered = _read_deps(os.path.join(index.build, ".ninja_deps"))
    logged = _read_log(os.path.join(index.build, ".ninja_log"))
    # System headers differ from node to node, so only the project's own files count.
    trees = tuple(
        os.path.join(root, "") for root in [*index.roots.places, *index.roots.places.values()]
    )
    pending, seen = [record["goal"]], set()
    while pending:
        output = pending.pop()
        if output in seen:
            continue
        seen.add(output)
        made = time(output)
        if made is None:
            return (
                "the project is not built" if output == record["goal"] else f"{output} is missing"
            )
        # A step that found its output already right leaves it alone, and Ninja logs when.
        made = max(made, logged.get(output, 0))
        for name in record["steps"].get(output, []) + discovered.get(output, []):
            if os.path.isabs(name) and not name.startswith(trees):
                continue
            if not os.path.isabs(name):
                pending.append(name)
            if is_newer(name, made):
                return f"{index.roots.as_now(name)} has changed since the last build"
    return None


def replaced_tool(index: Index) -> str | None:
    """On the configuring host, a compiler or a toolkit that is no longer the one decided for."""
    try:
        record = read_json(os.path.join(index.folder, "built.json"))
        if read_json(os.path.join(index.build, ".offconf/options.json"))["host"] != os.uname()[1]:
            return None
        configured = os.stat(os.path.join(index.build, record["configured"])).st_mtime_ns
        # A package keeps the times of its files, but not when they were put in place.
        replaced = [tool for tool in record["tools"] if os.stat(tool).st_ctime_ns > configured]
    except (OSError, Problem):
        return None
    return f"{replaced[0]} has changed since the project was configured" if replaced else None


def _read_log(path: str) -> dict[str, int]:
    """The time that Ninja recorded for each output."""
    rows = (line.split(b"\t") for line in _bytes(path).splitlines())
    return {os.fsdecode(r[3]): int(r[2]) for r in rows if len(r) == 5 and r[2].isdigit()}


def _read_deps(path: str) -> dict[str, list[str]]:
    """The sources and headers of each object, from Ninja's log of depfiles."""
    data = _bytes(path)
    paths: list[str] = []
    deps = {}
    at = len(DEPS_HEADER) if data.startswith(DEPS_HEADER) else len(data)
    try:
        while at < len(data):
            (word,) = struct.unpack_from("=I", data, at)
            size, at = word & 0x7FFFFFFF, at + 4
            if word >> 31:
                output, _, _, *inputs = struct.unpack_from(f"={size // 4}I", data, at)
                deps[paths[output]] = [paths[number] for number in inputs]
            else:
                paths.append(os.fsdecode(data[at : at + size - 4].rstrip(b"\0")))
            at += size
    except (struct.error, IndexError, ValueError):
        pass  # An interrupted build leaves a torn last record, which Ninja drops too.
    return deps


def _bytes(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""
