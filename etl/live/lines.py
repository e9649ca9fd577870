"""Whole lines from a file or a stream that is still being written."""

import os
import queue
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from teamdb.errors import TeamdbError

POLL_S = 0.05
_BLOCK = 1 << 14
# A program that saves the whole file again leaves it short for a moment.
_SHORT_FOR_S = 2


def from_file(path: Path) -> Iterator[bytes]:
    """What has been added, or nothing after each short wait. The file is opened anew, as some programs replace it."""
    offset = 0
    short_since = None
    while True:
        with path.open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(offset)
            block = file.read(_BLOCK)
        if size >= offset:
            short_since = None
        elif short_since is None:
            short_since = time.monotonic()
        elif time.monotonic() - short_since > _SHORT_FOR_S:
            raise TeamdbError(f"{path} has become shorter, so it is no longer followed. What was read is stored.")
        offset += len(block)
        if not block:
            time.sleep(POLL_S)
        yield block


def from_stream(stream: BinaryIO) -> Iterator[bytes]:
    """As `from_file`, until the stream ends."""
    blocks: queue.Queue[bytes | None] = queue.Queue(64)
    threading.Thread(target=_read_into, args=(blocks, stream), daemon=True).start()
    while True:
        try:
            block = blocks.get(timeout=POLL_S)
        except queue.Empty:
            block = b""
        if block is None:
            return
        yield block


def _read_into(blocks: queue.Queue[bytes | None], stream: BinaryIO) -> None:
    """None marks the stream's end."""
    # A thread that waits inside a buffered stream would hold its lock while Python shuts down.
    raw = getattr(stream, "raw", stream)
    while block := raw.read(_BLOCK):
        blocks.put(block)
    blocks.put(None)
