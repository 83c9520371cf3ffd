"""Sending large files to the disk as they are written.

Left alone, the system saves up hundreds of megabytes and writes them at once. A rater's commit
then waits behind them, for half a second or more.
"""

import ctypes
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.files.uploadhandler import TemporaryFileUploadHandler

PAUSE_SECONDS = 0.1
UPLOAD_BYTES = 2**22
_SYNC_FILE_RANGE_WRITE = 2


def _keep_flushing(ended: threading.Event) -> None:
    # Not fsync, which would take a disk's error away from the file's writer. This only starts the
    # writing. Only Linux has it, and the list of open files, which has SQLite's nameless ones too.
    start_writing = ctypes.CDLL(None).sync_file_range
    start_writing.argtypes = [ctypes.c_int, ctypes.c_int64, ctypes.c_int64, ctypes.c_uint]
    while not ended.wait(PAUSE_SECONDS):
        for descriptor in Path("/proc/self/fd").glob("*"):
            start_writing(int(descriptor.name), 0, 0, _SYNC_FILE_RANGE_WRITE)


@contextmanager
def steadily() -> Iterator[None]:
    """For whatever files this process writes meanwhile."""
    ended = threading.Event()
    if sys.platform == "linux":
        threading.Thread(target=_keep_flushing, args=(ended,), daemon=True).start()
    try:
        yield
    finally:
        ended.set()


class UploadHandler(TemporaryFileUploadHandler):
    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        super().receive_data_chunk(raw_data, start)
        if (start + len(raw_data)) // UPLOAD_BYTES > start // UPLOAD_BYTES:
            os.fsync(self.file.fileno())
