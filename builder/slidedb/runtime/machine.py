"""The cores, memory and disk that this process may use, container limits included."""

import math
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from slidedb.errors import InputError, NoRoomError
from slidedb.wording import option

_CGROUP_ROOT = Path("/sys/fs/cgroup")
_OWN_CGROUPS = Path("/proc/self/cgroup")
# For cgroup versions 2 and 1: the limit, the usage, and the part of it that the kernel can reclaim.
_MEMORY_FILES = (
    ("memory.max", "memory.current", ("active_file", "inactive_file")),
    (
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        ("total_active_file", "total_inactive_file"),
    ),
)


def thread_count(requested: int | None = None) -> int:
    """The number of threads asked for, or else one for each usable core."""
    if requested is not None:
        if requested < 1:
            raise InputError(f"{option('threads')} must be at least 1, not {requested}")
        return requested
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = [cores or 1]
    for folder in _cgroup_folders("cpu"):
        quota = _words(folder / "cpu.max") or [
            *_words(folder / "cpu.cfs_quota_us"),
            *_words(folder / "cpu.cfs_period_us"),
        ]
        if len(quota) == 2 and quota[0].isdigit():
            limits.append(math.ceil(int(quota[0]) / int(quota[1])))
    return min(limits)


def free_memory() -> int:
    """Bytes that can still be allocated."""
    import psutil

    limits = [int(psutil.virtual_memory().available)]
    for folder in _cgroup_folders("memory"):
        stat = _words(folder / "memory.stat")
        for limit_file, usage_file, cache_fields in _MEMORY_FILES:
            limit, usage = _words(folder / limit_file), _words(folder / usage_file)
            if limit and usage and limit[0].isdigit():
                cache = sum(
                    int(stat[stat.index(name) + 1]) for name in cache_fields if name in stat
                )
                limits.append(int(limit[0]) - int(usage[0]) + cache)
    return max(0, min(limits))


def parse_memory(memory: int | str | None) -> int | None:
    """A number of bytes, or text such as `2GB` or `512 MiB`."""
    if memory is None:
        return None
    match = re.fullmatch(
        r"\s*([0-9]{1,18}(?:\.[0-9]{1,9})?)\s*(?:([kmgt])(i?))?b?\s*", str(memory).lower()
    )
    if not match or not float(match[1]):
        raise InputError(
            f"{option('memory')} is an amount such as 2GB or 500MB, not {str(memory)[:40]!r}"
        )
    return int(float(match[1]) * (1024 if match[3] else 1000) ** " kmgt".index(match[2] or " "))


def free_disk(path: Path) -> int:
    """Bytes free on the disk that holds `path`, or would hold it."""
    absolute = path.absolute()
    return shutil.disk_usage(next(p for p in (absolute, *absolute.parents) if p.exists())).free


def require_room(job: str, resource: str, needed: int, free: int, advice: str = "") -> None:
    """Refuse `job`, with the numbers, unless what it needs of `resource` is free."""
    if needed > free:
        raise NoRoomError(
            f"{job} needs about {format_bytes(needed)} of {resource}, "
            f"and {format_bytes(free)} is free. {advice}".rstrip()
        )


def format_bytes(count: int) -> str:
    """A byte count in decimal units, such as `374 MB`."""
    units = ("bytes", "kB", "MB", "GB", "TB", "PB", "EB")
    if count >= 1000 ** len(units):
        return f"10^{int(math.log10(count))} bytes"
    power = max(power for power in range(len(units)) if power == 0 or count >= 1000**power)
    amount = count / 1000**power
    return f"{amount:.{1 if power and amount < 10 else 0}f} {units[power]}"


def _cgroup_folders(controller: str) -> Iterator[Path]:
    """This process's control group and its ancestors, since any of them may set a limit."""
    for line in _words(_OWN_CGROUPS):
        controllers, _, group = line.partition(":")[2].partition(":")
        if not controllers or controller in controllers.split(","):
            own = Path(group.lstrip("/"))
            yield from (_CGROUP_ROOT / controllers / folder for folder in (own, *own.parents))


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []
