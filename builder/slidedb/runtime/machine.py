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
_AMOUNT = re.compile(
    r"\s*(?P<number>[0-9]{1,18}(?:\.[0-9]{1,9})?)\s*(?:(?P<prefix>[kmgt])(?P<binary>i?))?b?\s*"
)
_POWERS = {None: 0, "k": 1, "m": 2, "g": 3, "t": 4}


def thread_count(requested: int | None = None) -> int:
    """The number of threads asked for, or else one for each usable core."""
    if requested is not None:
        if requested < 1:
            raise InputError(option("threads") + f" must be at least 1, not {requested}")
        return requested
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = [cores or 1]
    for folder in _cgroup_folders("cpu"):
        quota = _words(folder / "cpu.max")
        if not quota:  # cgroup version 1 has a file for each of the two numbers
            quota = _words(folder / "cpu.cfs_quota_us") + _words(folder / "cpu.cfs_period_us")
        if len(quota) == 2 and quota[0].isdigit():
            limits.append(math.ceil(int(quota[0]) / int(quota[1])))
    return min(limits)


def free_memory() -> int:
    """Bytes that can still be allocated."""
    import psutil

    limits = [int(psutil.virtual_memory().available)]
    for folder in _cgroup_folders("memory"):
        words = _words(folder / "memory.stat")
        stat = dict(zip(words[::2], words[1::2], strict=False))
        for limit_file, usage_file, cache_fields in _MEMORY_FILES:
            limit, usage = _words(folder / limit_file), _words(folder / usage_file)
            if limit and usage and limit[0].isdigit():
                cache = sum(int(stat.get(name, 0)) for name in cache_fields)
                limits.append(int(limit[0]) - int(usage[0]) + cache)
    return max(0, min(limits))


def usable_memory(allowed: int | None) -> int:
    """What is free, or what the user allows if that is less."""
    return min(free_memory(), allowed) if allowed else free_memory()


def parse_memory(memory: int | str | None) -> int | None:
    """A number of bytes, or text such as `2GB` or `512 MiB`."""
    if memory is None:
        return None
    match = _AMOUNT.fullmatch(str(memory).lower())
    if not match or not float(match["number"]):
        shown = repr(str(memory)[:40])
        raise InputError(option("memory") + f" is an amount such as 2GB or 500MB, not {shown}")
    base = 1024 if match["binary"] else 1000
    return int(float(match["number"]) * base ** _POWERS[match["prefix"]])


def free_disk(path: Path) -> int:
    """Bytes free on the disk that holds `path`, or would hold it."""
    absolute = path.absolute()
    nearest = next(place for place in (absolute, *absolute.parents) if place.exists())
    return shutil.disk_usage(nearest).free


def require_room(job: str, resource: str, needed: int, free: int, advice: str = "") -> None:
    """Refuse `job`, with the numbers, unless what it needs of `resource` is free."""
    if needed <= free:
        return
    needs = f"{job} needs about {format_bytes(needed)} of {resource}"
    refusal = f"{needs}, and {format_bytes(free)} is free."
    if advice:
        refusal += " " + advice
    raise NoRoomError(refusal)


def format_bytes(count: int) -> str:
    """A byte count in decimal units, such as `374 MB`."""
    units = ("bytes", "kB", "MB", "GB", "TB", "PB", "EB")
    if count >= 1000 ** len(units):
        return f"10^{int(math.log10(count))} bytes"
    power = 0
    while count >= 1000 ** (power + 1):
        power += 1
    amount = count / 1000**power
    decimals = 1 if power and amount < 10 else 0
    return f"{amount:.{decimals}f} {units[power]}"


def _cgroup_folders(controller: str) -> Iterator[Path]:
    """This process's control group and its ancestors, since any of them may set a limit."""
    for line in _words(_OWN_CGROUPS):
        _, _, after_number = line.partition(":")
        controllers, _, group = after_number.partition(":")
        if not controllers or controller in controllers.split(","):
            own = Path(group.lstrip("/"))
            yield from (_CGROUP_ROOT / controllers / folder for folder in (own, *own.parents))


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []
