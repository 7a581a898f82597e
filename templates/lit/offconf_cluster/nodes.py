"""Whether this node sees the same file as the build node did, or only its own of that name."""

from __future__ import annotations

import functools
import os
from typing import Any

from . import files

# File systems that no second machine mounts, unless it is through one of another kind.
_LOCAL = "ext2 ext3 ext4 xfs btrfs zfs f2fs overlay squashfs erofs tmpfs ramfs rootfs devtmpfs"


@functools.lru_cache(maxsize=None)
def this_node() -> dict[str, Any]:
    remote = set()
    for line in files.text_of("/proc/self/mountinfo").splitlines():
        if line.partition(" - ")[2].partition(" ")[0] not in _LOCAL.split():
            remote.add(os.makedev(*map(int, line.split(" ")[2].split(":"))))
    return {
        "host": os.uname().nodename,
        "boot": files.text_of("/proc/sys/kernel/random/boot_id").strip(),
        "remote_devices": sorted(remote),
    }


def is_shared(path: str, landmarks: dict[str, Any], build_node: dict[str, Any]) -> bool:
    """It is, if some folder above it on its own file system is one that the build node saw."""
    device = None
    while True:
        status = _status(path)
        if status:
            if device not in (None, status.st_dev):
                return False
            device = status.st_dev
            if path in landmarks and _is_same_folder(status, landmarks[path], build_node):
                return True
        if path == "/":
            return False
        path = os.path.dirname(path)


def _is_same_folder(here: os.stat_result, there: dict[str, int], node: dict[str, Any]) -> bool:
    if here.st_ino != there["inode"]:
        return False
    me = this_node()
    is_remote, was_remote = (
        here.st_dev in me["remote_devices"],
        there["device"] in node["remote_devices"],
    )
    if is_remote and was_remote:
        return True
    if is_remote or was_remote:
        # One of the two may serve it to the other, or each may have a system image of its own.
        return here.st_ctime_ns == there["changed"]
    # Disks cloned from one image agree in all but the machine.
    is_same_mount = me["boot"] == node["boot"] and here.st_dev == there["device"]
    return bool(is_same_mount or me["host"] == node["host"])


@functools.lru_cache(maxsize=None)
def _status(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except OSError:
        return None
