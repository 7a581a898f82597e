"""A generated C project, described once for every tool that is timed."""

from __future__ import annotations

import random
from dataclasses import dataclass
from pathlib import Path

# Each group has some that Linux with gcc lacks, since a failing check is the slower kind.
HEADERS = (
    "alloca.h assert.h dirent.h dlfcn.h endian.h fenv.h glob.h grp.h iconv.h langinfo.h limits.h "
    "locale.h math.h netdb.h pthread.h pwd.h regex.h setjmp.h spawn.h syslog.h termios.h wchar.h "
    "sys/file.h sys/socket.h sys/uio.h sys/utsname.h direct.h libproc.h sys/ucred.h winsock2.h"
)
SYMBOLS = {
    "stdlib.h": "mkstemp realpath setenv qsort reallocf",
    "unistd.h": "fsync ftruncate getpid pipe readlink pledge",
    "string.h": "memccpy strerror_r strsep strnstr",
    "time.h": "gmtime_r timegm CLOCK_MONOTONIC gethrtime",
    "fcntl.h": "posix_fallocate O_NOFOLLOW F_FULLFSYNC",
}
FLAGS = (
    "-Wconversion -Wdouble-promotion -Wmissing-prototypes -Wnull-dereference -Wswitch-enum "
    "-Wwrite-strings -fno-plt -fstack-protector-strong -fwrapv -pipe -Wcomma -Wdocumentation"
)
TYPES = ("int", "long", "double", "char*", "wchar_t", "ptrdiff_t")


@dataclass(frozen=True)
class Check:
    kind: str
    subject: str
    header: str = ""


@dataclass(frozen=True)
class Library:
    name: str
    sources: list[str]
    uses: list[str]


@dataclass(frozen=True)
class Project:
    """With checks, each tool also looks for libcuda and HSA."""

    libraries: list[Library]
    checks: dict[str, Check]

    def write_sources(self, root: Path) -> None:
        for library in self.libraries:
            (root / library.name).mkdir(parents=True)
            for number, source in enumerate(library.sources):
                (root / source).write_text(f"int {library.name}_{number}(void) {{ return 0; }}\n")
        (root / "main.c").write_text("int main(void) { return 0; }\n")
        (root / "plugin.c").write_text("int plugin;\n")
        lines = (
            f"#define {name} @{name}@\n" if check.kind == "sizeof" else f"#cmakedefine01 {name}\n"
            for name, check in self.checks.items()
        )
        (root / "config.h.in").write_text("".join(lines))


def generate(libraries: int, files: int, checks: int, seed: int) -> Project:
    """Each library uses one chosen at random from those before it."""
    dice = random.Random(seed)
    made = [
        Library(
            f"part{i}",
            [f"part{i}/unit{j}.c" for j in range(files)],
            [f"part{dice.randrange(i)}"] if i else [],
        )
        for i in range(libraries)
    ]
    pool = [Check("header", name) for name in HEADERS.split()]
    pool += [Check("symbol", s, header) for header, names in SYMBOLS.items() for s in names.split()]
    pool += [Check("flag", flag) for flag in FLAGS.split()]
    pool += [Check("sizeof", name) for name in TYPES]
    return Project(made, {f"ANSWER_{i}": c for i, c in enumerate(dice.sample(pool, checks))})
