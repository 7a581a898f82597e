"""A time limit that ends everything a test started. lit's own needs psutil."""

from __future__ import annotations

import contextlib
import os
import pickle
import select
import signal
import sys
import threading
import time
import traceback
from typing import Any, Callable, NoReturn

# How long lit gets to report what the killed commands had printed.
GRACE_SECONDS = 3.0


def run(work: Callable[[], Any], seconds: float) -> tuple[Any, bool]:
    """Does the work in a session of its own. Gives its answer, or None, and whether it overran.

    A limit of 0 is none.
    """
    answer_in, answer_out = os.pipe()
    alive_in, alive_out = os.pipe()
    child = os.fork()
    if child == 0:
        os.close(answer_in)
        os.close(alive_out)
        _serve(work, answer_out, alive_in)
    os.close(answer_out)
    os.close(alive_in)
    try:
        with open(answer_in, "rb") as answers:
            overran = not select.select([answers], [], [], seconds or None)[0]
            answered, deadline = not overran, time.monotonic() + GRACE_SECONDS
            while not answered and time.monotonic() < deadline:
                _kill_session(child)
                answered = bool(select.select([answers], [], [], 0.05)[0])
            data = answers.read() if answered else b""
        return (pickle.loads(data) if data else None), overran
    finally:
        os.close(alive_out)
        with contextlib.suppress(OSError):
            os.killpg(child, signal.SIGKILL)
        os.waitpid(child, 0)


def _serve(work: Callable[[], Any], answer: int, alive: int) -> NoReturn:
    try:
        os.setsid()
        threading.Thread(target=_end_with_parent, args=(alive,), daemon=True).start()
        with open(answer, "wb") as out:
            out.write(pickle.dumps(work()))
    except BaseException:
        traceback.print_exc()
        sys.stderr.flush()
    finally:
        os._exit(0)


def _end_with_parent(alive: int) -> None:
    """A terminal's signals do not reach this session, so it watches for lit to go."""
    os.read(alive, 1)
    _kill_session(os.getpid())
    os.killpg(0, signal.SIGKILL)


def _kill_session(leader: int) -> None:
    """Kills all but the leader. Some programs, such as `timeout`, leave its process group."""
    for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):
        with contextlib.suppress(OSError):
            if pid != leader and os.getsid(pid) == leader:
                os.kill(pid, signal.SIGKILL)
