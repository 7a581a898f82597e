"""Finding the files that a build tool wrote."""

from __future__ import annotations

import os
import shutil

from . import files
from .inputs import Arguments


class Watch:
    """Tests run side by side in one folder, so only places that belong to this command count."""

    def __init__(self, arguments: Arguments, cwd: str, scratch: str) -> None:
        sources = filter(os.path.isfile, arguments.read)
        stems = [os.path.splitext(os.path.basename(path))[0] for path in sources]
        self._cwd, self._scratch = cwd, scratch
        self._named = [*arguments.read, *arguments.written, os.path.join(cwd, "a.out")]
        self._prefixes = tuple(stem + mark for stem in stems for mark in ".-")
        self._before = self._stamps()

    def written(self) -> list[str]:
        now = self._stamps()
        return sorted(path for path in now if now[path] != self._before.get(path))

    def _stamps(self) -> dict[str, list[int]]:
        paths = list(self._named)
        # Where `-c` and `-save-temps` put their files.
        names = files.names_in(self._cwd)
        paths += [os.path.join(self._cwd, n) for n in names if n.startswith(self._prefixes)]
        for path in scratch_paths(self._scratch):
            paths.append(path)
            for folder, _, names in os.walk(path):
                paths += [os.path.join(folder, name) for name in names]
        stamps = ((path, files.stamp(path)) for path in paths if not path.startswith("/dev/"))
        return {path: stamp for path, stamp in stamps if stamp}


def scratch_paths(scratch: str) -> list[str]:
    """Everything whose path starts with a test's `%t`."""
    folder, prefix = os.path.split(scratch)
    return [os.path.join(folder, n) for n in files.names_in(folder) if n.startswith(prefix)]


def remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    elif os.path.lexists(path):
        os.unlink(path)
