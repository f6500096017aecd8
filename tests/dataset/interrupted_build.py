"""A real `slidedb build` in small parts, which meets a mishap at its Nth change to the disk.

    python interrupted_build.py MISHAP N ARGUMENT...

It prints the name of each part that it starts to write.
"""

import errno
import os
import re
import signal
import sys

from slidedb.cli.main import run
from slidedb.dataset.write import ranked_rows
from slidedb.search import sparse

mishap, changes_left = sys.argv.pop(1), int(sys.argv.pop(1))


def before_change(event, arguments):
    global changes_left
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if not (writes or event in ("os.mkdir", "os.rename", "os.remove", "os.rmdir")):
        return
    changes_left -= 1
    if changes_left == 0:
        os.write(2, b"mishap\n")
        if mishap == "full":
            raise OSError(errno.ENOSPC, "No space left on device")
        os.kill(os.getpid(), getattr(signal, mishap))
    if writes and (part := re.search(r"part-\d+\.parquet", str(arguments[0]))):
        os.write(2, f"writing {part[0]}\n".encode())


sys.dont_write_bytecode = True
sparse._PART_ROWS = 300
ranked_rows._PART_ROWS, ranked_rows._STRIDE = 400, 50
sys.addaudithook(before_change)
run()
