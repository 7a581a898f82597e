"""Compiles the tests, and lists the files that they need in a bundle.

offconf adds the libraries and writes it. It gives the listing to write, and the suites.
"""

from __future__ import annotations

import json
import os
import re
import sys
from typing import Any, Iterator

from offconf_lit import files as shared_files
from offconf_lit.layout import Index, Problem, Suite, read_json

from . import files, store

# In the bundle's configs, stands for the folder that it was unpacked to.
HERE = "/offconf-bundle"
START_LIT = 'from lit.main import main\n\nif __name__ == "__main__":\n    main()\n'
# What a test names outside its own folder.
_NEIGHBOUR = re.compile(r"%/?[Sp]/(\.\./[\w./+-]+)")
_LARGEST_TEST = 1 << 20


def main(argv: list[str]) -> int:
    listing, destination, test_folder, lit_package, *suite_ids = argv
    try:
        index = Index.load(test_folder)
        packer = Packer(index, list(map(index.suite, suite_ids)), destination)
        shared_files.write(listing, json.dumps(packer.listing(lit_package)))
    except Problem as problem:
        print(f"error: {problem}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 1
    return 0


class Packer:
    def __init__(self, index: Index, suites: list[Suite], destination: str) -> None:
        self.index, self.suites, self.roots = index, suites, index.roots
        self.left_out = (index.build, destination)
        trees = {
            *index.roots.places.values(),
            *(s.source for s in suites if not self.roots.holds(s.source)),
        }
        others = enumerate(sorted(trees - {index.build}))
        # Each tree's folder in the bundle.
        self.folders = {tree: f"source-{number}" if number else "source" for number, tree in others}
        self.folders[index.build] = "build"
        self.copies: dict[str, str] = {}
        self.links: dict[str, str] = {}
        self.texts: dict[str, str] = {}
        self.made: set[str] = set()

    def listing(self, lit_package: str) -> dict[str, Any]:
        build = self.index.build
        for path in _walk(lit_package, ()):
            if path.endswith(".py"):
                self.copies[f"python/lit/{os.path.relpath(path, lit_package)}"] = path
        self.texts["python/start-lit.py"] = START_LIT
        self._add(os.path.join(build, "lit"))
        self._add(os.path.join(self.index.folder, "lit.site.cfg.py"))
        folders = [f for suite in self.suites for f in (*suite.library_dirs, *suite.program_dirs)]
        for folder in {f"{build}/bin", f"{build}/lib", *filter(self.roots.holds, folders)}:
            self._add_products(folder)
        for suite in self.suites:
            self._add_sources(suite)
        for suite in self.suites:
            self._add_suite(suite)
        self._add_index()
        return {
            "copies": self.copies,
            "links": self.links,
            "texts": self.texts,
            "tools": {name: path for suite in self.suites for name, path in suite.tools.items()},
            "library_dirs": list(dict.fromkeys(f for s in self.suites for f in s.library_dirs)),
            "made": sorted(self.made),
        }

    def _name(self, path: str) -> str | None:
        """Where a file of this node lies in the bundle."""
        tree = max((t for t in self.folders if files.is_within(path, t)), key=len, default=None)
        return tree and f"{self.folders[tree]}/{os.path.relpath(path, tree)}"

    def _add(self, path: str) -> list[str]:
        found = list(_walk(path, self.left_out))
        for one in found:
            name = self._name(one)
            if re.search("[\udc80-\udcff]", one):
                raise Problem(f"cannot pack {one!a}: its name is not UTF-8")
            if name:
                self.copies[name] = one
        return found

    def _add_products(self, folder: str) -> None:
        for path in _walk(folder, self.left_out):
            target = os.readlink(path) if os.path.islink(path) else "/"
            if "/" not in target:
                self.links[str(self._name(path))] = target
            elif self.roots.holds(os.path.realpath(path)) and not path.endswith((".a", ".o")):
                self._add(path)

    def _add_sources(self, suite: Suite) -> None:
        for path in filter(None, (suite.own_config, suite.site_template, suite.canary)):
            self._add(path)
        for path in self._add(suite.source):
            is_small = os.path.getsize(path) <= _LARGEST_TEST
            for relative in set(_NEIGHBOUR.findall(files.text_of(path) if is_small else "")):
                neighbour = os.path.normpath(os.path.join(os.path.dirname(path), relative))
                if not files.is_within(suite.source, neighbour) and self._name(neighbour):
                    self._add(neighbour)

    def _add_suite(self, suite: Suite) -> None:
        self._add(os.path.join(suite.folder, "lit.site.cfg.py"))
        data = read_json(os.path.join(suite.folder, "suite.json"))
        own = [f for f in data["library_dirs"] if self.roots.holds(self.roots.as_now(f))]
        data["library_dirs"] = [*own, f"{HERE}/lib"]
        data["foreign_llvm_dirs"] = []
        data["tools"] = {name: f"{HERE}/bin/{name}" for name in data["tools"]}
        # The run node has the CPU that the emulator stood for.
        data["launcher"] = []
        self._add_json(os.path.join(suite.folder, "suite.json"), data)
        records = os.path.join(suite.folder, store.FOLDER)
        for name in files.names_in(records):
            for folder, record in store.Store(os.path.join(records, name)).records():
                if os.path.exists(self.roots.as_now(record["test"])):
                    self._add_record(folder, record)

    def _add_record(self, folder: str, record: store.Record) -> None:
        """Without what is particular to this node. A file that stays behind cannot change."""

        def travels(recorded: str) -> bool:
            path = self.roots.as_now(recorded)
            name = self._name(path)
            is_made_by_tests = files.is_within(path, self.index.folder)
            return is_made_by_tests or name in self.copies or name in self.links

        record["inputs"]["files"] = {
            path: {"digest": entry["digest"]}
            for path, entry in record["inputs"]["files"].items()
            if "digest" in entry and travels(path)
        }
        folders = record["inputs"]["folders"].items()
        record["inputs"]["folders"] = {f: n for f, n in folders if self._name(self.roots.as_now(f))}
        del record["host"], record["toolchain"]
        self.made.update(os.path.basename(output[0]) for output in record["outputs"])
        self._add(folder)
        self._add_json(os.path.join(folder, store.RECORD), record)

    def _add_index(self) -> None:
        path = os.path.join(self.index.folder, "index.json")
        data = read_json(path)
        places = {self.roots.as_configured(t): f"../../{name}" for t, name in self.folders.items()}
        packed = [suite.id for suite in self.suites]
        absent = {one.partition("/")[2] for one in data["suites"]} - {s.target for s in self.suites}
        data["off"].update(dict.fromkeys(absent, "it is not in this bundle"))
        data.update(roots={**places, HERE: "../.."}, suites=packed, image=None, untested={})
        data.update(bundled=True)
        data.update(lit=f"{HERE}/python/start-lit.py", offconf=f"{HERE}/bin/offconf")
        self._add_json(path, data)

    def _add_json(self, path: str, data: Any) -> None:
        name = str(self._name(path))
        self.copies.pop(name, None)
        self.texts[name] = json.dumps(data, sort_keys=True) + "\n"


def _walk(path: str, left_out: tuple[str, ...], above: tuple[str, ...] = ()) -> Iterator[str]:
    """The files at or under `path`, through links. Hidden ones are the user's own business."""
    real = os.path.realpath(path)
    if os.path.isfile(path):
        yield path
    elif real not in above:
        for name in files.names_in(path):
            child = os.path.join(path, name)
            is_ours = child in left_out or os.path.isdir(f"{child}/.offconf")
            is_bundle = os.path.isfile(f"{child}/offconf-bundle.json")
            if not (name.startswith(".") or name == "__pycache__" or is_ours or is_bundle):
                yield from _walk(child, left_out, (*above, real))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
