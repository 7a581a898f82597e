"""Catching build tools in lit's two shells.

This rests on two functions of `lit.TestRunner` that are the same from lit 18 to 23:
`_executeShCmd`, which runs a parsed command, and `executeScript`, which hands a script to bash.
lit has no hook between a format and its shell, and a suite's format may be its own. They are
replaced only while one split test runs.
"""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import re
import shlex
from typing import Any, Iterator, NamedTuple

from lit import ShCommands, TestRunner
from offconf_lit.script import OUTSIDE_QUOTES

from . import files, tools
from .session import VARIABLE, Call, Session
from .shim import Shims
from .store import Unrecorded

# These start no other program.
_BUILTINS = (
    *("cd", "pushd", "popd", "export", "ulimit", "umask", ":", "@echo", "true", "false", "test"),
    *("mkdir", "rm", "cat", "diff", "grep"),
)
_KEYWORDS = ("do", "if", "then", "else", "elif", "while", "{")
# Each test has a process of its own, so a pattern that is compiled on use is compiled for each.
_ASSIGNMENT = re.compile(r"\w+=")
_LINE_MARK = re.compile(r"^%dbg\([^)]*\)")
_AND_THEN = re.compile(r"&&(?= +(\S+))" + OUTSIDE_QUOTES)


class Words(NamedTuple):
    """One command, with the files that it reads through `<`."""

    is_tool: bool
    words: list[str]


def temp_base(test: Any) -> str:
    return str(TestRunner.getTempPaths(test)[1])


@contextlib.contextmanager
def intercepted(session: Session, known: tools.Tools) -> Iterator[list[Words]]:
    """Gives a list, which a recording fills with every command of the test."""
    originals = TestRunner._executeShCmd, TestRunner.executeScript
    shell = (_Recorder if session.recorder else _Player)(session, known, *originals)
    TestRunner._executeShCmd, TestRunner.executeScript = shell.command, shell.script
    try:
        yield shell.commands
    finally:
        TestRunner._executeShCmd, TestRunner.executeScript = originals


class _Shell:
    def __init__(self, session: Session, known: tools.Tools, command: Any, script: Any) -> None:
        self.session, self.tools, self.shims = session, known, Shims(session)
        self.lit_command, self.lit_script = command, script
        self.commands: list[Words] = []

    def pipeline(self, pipeline: Any, shenv: Any, results: list[Any], timer: Any) -> Any:
        if self.is_lone_tool(pipeline):
            return self.lone_tool(pipeline.commands[0], shenv, results)
        commands = [self.with_shims(command) for command in pipeline.commands]
        rewritten = ShCommands.Pipeline(commands, pipeline.negate, pipeline.pipe_err)
        if not any(map(self.is_opaque, pipeline.commands)):
            return self.lit_command(rewritten, shenv, results, timer)
        variables = shenv.env
        folders = self.shims.for_path(" ".join(map(_text, pipeline.commands)))
        path = f"{folders}:{variables.get('PATH', os.defpath)}"
        shenv.env = {**variables, "PATH": path, VARIABLE: json.dumps(self.session)}
        try:
            return self.lit_command(rewritten, shenv, results, timer)
        finally:
            shenv.env = variables

    def is_lone_tool(self, pipeline: Any) -> bool:
        command = pipeline.commands[0]
        is_plain = len(pipeline.commands) == 1 and not (command.redirects or pipeline.negate)
        is_expanded = not any("%{readfile:" in str(arg) for arg in command.args)
        return is_plain and is_expanded and self.is_tool(str(command.args[0]))

    def lone_tool(self, command: Any, shenv: Any, results: list[Any]) -> int:
        """The usual compile, which needs no shim and so no further process."""
        call = Call(_expanded(command.args, shenv.cwd), shenv.cwd, shenv.env)
        try:
            code, *streams = self.session.perform(call)
        except Unrecorded as error:
            raise TestRunner.InternalShellError(command, str(error)) from None
        stdout, stderr = (stream.decode(errors="replace") for stream in streams)
        results.append(TestRunner.ShellCommandResult(command, stdout, stderr, code, False))
        return code

    def with_shims(self, command: Any) -> Any:
        args, start = list(command.args), _program_index(command.args)
        if self.is_tool(_program(command)):
            args[start] = self.shims.of(_program(command))
        elif self.is_opaque(command) or _program(command) == "echo":
            replace = self.tools.replace_in
            args = [replace(arg, self.shims.of) if isinstance(arg, str) else arg for arg in args]
        return ShCommands.Command(args, command.redirects)

    def is_tool(self, program: str) -> bool:
        return self.tools.includes(program) and not program.startswith(self.session.scratch)

    def is_opaque(self, command: Any) -> bool:
        """Whether it may call a compiler out of our sight, as `sh` or `make` may."""
        program = _program(command)
        is_ours = program.startswith(self.session.scratch) and not program.endswith((".sh", ".py"))
        is_known = program in (*_BUILTINS, "echo") or tools.is_filecheck(program)
        return not (is_ours or is_known or self.is_tool(program))

    def lines_with_shims(self, lines: list[str]) -> list[str]:
        folders = shlex.quote(self.shims.for_path("\n".join(lines)))
        start = f'export PATH={folders}:"$PATH" {VARIABLE}={shlex.quote(json.dumps(self.session))}'
        # lit has bash trace its commands, and this one is not the test's.
        quiet = f"{{ {start}; }} 2>/dev/null"
        return [quiet, *(self.tools.replace_in(line, self.shims.of) for line in lines)]


class _Player(_Shell):
    """Runs the whole script, and stops at the first thing that this node cannot do."""

    def command(self, command: Any, shenv: Any, results: list[Any], timer: Any) -> Any:
        if isinstance(command, ShCommands.Seq):
            return self.lit_command(command, shenv, results, timer)
        if command.commands[0].args[0] == "@echo":
            return self.lit_command(command, shenv, results, timer)
        if self.session.roots.have_moved:
            moved = list(map(self._moved, command.commands))
            command = ShCommands.Pipeline(moved, command.negate, command.pipe_err)
        if all(one.args[0] in _BUILTINS for one in command.commands):
            return self.lit_command(command, shenv, results, timer)
        code = self.pipeline(command, shenv, results, timer)
        for reason in self.session.notes("unresolved"):
            raise TestRunner.InternalShellError(command.commands[0], reason)
        return code

    def script(self, test: Any, config: Any, base: str, lines: list[str], cwd: str) -> Any:
        moved = list(map(self.session.roots.as_now, lines))
        return self.lit_script(test, config, base, self.lines_with_shims(moved), cwd)

    def _moved(self, command: Any) -> Any:
        """A test or a config may spell out a path of the build node."""

        def move(word: Any) -> Any:
            now = self.session.roots.as_now(str(word))
            return now if isinstance(word, str) else ShCommands.GlobItem(now)

        redirects = [(operator, move(target)) for operator, target in command.redirects]
        return ShCommands.Command(list(map(move, command.args)), redirects)


class _Recorder(_Shell):
    """Runs the script as far as its last build tool. The test's programs cannot start, so the
    outcome of most commands is unknown, and then both ways are followed."""

    def command(self, command: Any, shenv: Any, results: list[Any], timer: Any) -> int:
        # The pipelines with a build tool that are still to come.
        pipelines = [one for one in _pipelines(command) if one.commands[0].args[0] != "@echo"]
        self._ahead = {id(pipeline) for pipeline in pipelines if self._builds(pipeline)}
        self._has_guessed = False
        for one in (one for pipeline in pipelines for one in pipeline.commands):
            read = [target for operator, target in one.redirects if operator[0] == "<"]
            self._list(_expanded([*one.args, *read], shenv.cwd))
        return 1 if self._ahead and self._follow(command, shenv, results, timer) is False else 0

    def script(self, test: Any, config: Any, base: str, lines: list[str], cwd: str) -> Any:
        wanted = max((n + 1 for n, line in enumerate(lines) if self.tools.are_in(line)), default=0)
        bare = [_LINE_MARK.sub("", line) for line in lines]
        for words in (words for line in bare for words in _bash_commands(line)):
            self._list(words)
        if not wanted:
            return "", "", 0, None
        unchained = [_AND_THEN.sub(self._unchain, line) for line in bare[:wanted]]
        lenient = [f"{{ :; {line}\n}} || true" for line in self.lines_with_shims(unchained)]
        return self.lit_script(test, config, base, lenient, cwd)

    def _list(self, words: list[str]) -> None:
        if words:
            self.commands.append(Words(self.is_tool(words[_program_index(words)]), words))

    def _unchain(self, found: re.Match[str]) -> str:
        return ";" if self.is_tool(found[1]) else found[0]

    def _follow(self, command: Any, *context: Any) -> bool | None:
        """Whether a full run would see success, or None if that is unknown."""
        if not isinstance(command, ShCommands.Seq):
            return self._attempt(command, *context)
        left = self._follow(command.lhs, *context)
        decisive = {"&&": False, "||": True}.get(command.op)
        if left is not None and left is decisive:
            self._ahead -= set(map(id, _pipelines(command.rhs)))
            return left
        right = self._follow(command.rhs, *context)
        return None if left is None and decisive not in (None, right) else right

    def _attempt(self, pipeline: Any, *context: Any) -> bool | None:
        checks = any(tools.is_filecheck(_program(command)) for command in pipeline.commands)
        code = None
        if self._ahead and (id(pipeline) in self._ahead or not checks):
            self._ahead.discard(id(pipeline))
            with contextlib.suppress(TestRunner.InternalShellError):
                code = self.pipeline(pipeline, *context)
            # What a tool made without a record may be a program that can start.
            if self.session.notes("unresolved"):
                self._ahead.clear()
        first = pipeline.commands[0]
        is_only_tool = len(pipeline.commands) == 1 and self.is_tool(_program(first))
        if code == 0 and (is_only_tool or _program(first) == "@echo"):
            return True
        if code and is_only_tool and not self._may_lack_input(first):
            return False
        self._has_guessed |= code != 0
        return None

    def _may_lack_input(self, command: Any) -> bool:
        """Whether a tool reads what a program that was not run might have written."""
        words = list(map(str, command.args))
        read = (word for before, word in zip(words, words[1:]) if before != "-o")
        return self._has_guessed and any(os.path.dirname(self.session.scratch) in w for w in read)

    def _builds(self, pipeline: Any) -> bool:
        return any(
            self.is_tool(_program(command))
            or (self.is_opaque(command) and any(map(self.tools.are_in, self._scripts(command))))
            for command in pipeline.commands
        )

    def _scripts(self, command: Any) -> list[str]:
        """The command's own text, and that of each script file that it names."""
        paths = (word for word in map(str, command.args) if word.endswith((".sh", ".py")))
        own = (path for path in paths if path != self.session.source and os.path.isabs(path))
        return [_text(command), *map(files.text_of, own)]


def _pipelines(command: Any) -> list[Any]:
    if isinstance(command, ShCommands.Seq):
        return _pipelines(command.lhs) + _pipelines(command.rhs)
    return [command]


def _bash_commands(line: str) -> list[list[str]]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars=";&|()<")
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        return [[line]]
    groups = itertools.groupby(words, key=lambda word: not word.strip(";&|()"))
    commands = (list(group) for is_operator, group in groups if not is_operator)
    return [command[1:] if command[0] in _KEYWORDS else command for command in commands]


def _expanded(args: list[Any], folder: str) -> list[str]:
    words: list[str] = []
    for arg in args:
        words += [arg] if isinstance(arg, str) else sorted(arg.resolve(folder))
    return words


def _text(command: Any) -> str:
    return " ".join(map(str, command.args))


def _program(command: Any) -> str:
    return str(command.args[_program_index(command.args)])


def _program_index(args: list[Any]) -> int:
    """Where the program stands, after any `env NAME=value` and `not`."""
    words = list(map(str, args))
    for index, word in enumerate(words):
        is_prefix = os.path.basename(word) in ("env", "not", "!") or word in ("--crash", "-u", "-i")
        if not (is_prefix or _ASSIGNMENT.match(word) or words[index - 1 : index] == ["-u"]):
            return index
    return 0
