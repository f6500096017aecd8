"""How a proof shares its memory between threads and the index of distances."""

from slidedb.dataset.manifest import Manifest
from slidedb.dataset.verify.index import PartialIndex
from slidedb.dataset.verify.rules import Rules
from slidedb.runtime.machine import require_room
from slidedb.search.budget import SMALL_CELLS
from slidedb.wording import option

_PROCESS_BYTES = 130_000_000
_THREAD_BYTES = 25_000_000  # besides the part that it reads
_MOST_WINDOWS = 64


def threads_and_index(manifest: Manifest, memory: int, threads: int) -> tuple[int, int]:
    """The threads to run, and the bytes for the index. Raises if even one thread does not fit."""
    size = manifest.spec.puzzle.size
    if manifest.complete:
        least = 2 * manifest.states // _MOST_WINDOWS + 1
    else:
        least = PartialIndex.memory(Rules(size.rows, size.cols, False), manifest.states)
    if size.cells <= SMALL_CELLS:
        return threads, max(memory, least)
    per_thread = _THREAD_BYTES + max((part.bytes for part in manifest.parts), default=0)
    advice = f"{option('quick', True)} needs almost none."
    index = 0 if manifest.complete and manifest.spec.puzzle.metric == "single" else least
    require_room("this proof", "memory", _PROCESS_BYTES + per_thread + index, memory, advice)
    threads = min(threads, (memory - _PROCESS_BYTES - index) // per_thread)
    return threads, max(memory - _PROCESS_BYTES - threads * per_thread, _THREAD_BYTES, index)
