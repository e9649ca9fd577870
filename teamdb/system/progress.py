"""Progress of long jobs, sent as log records so that the caller decides how to show it."""

import logging
import threading

log = logging.getLogger("teamdb.system.progress")


class Progress:
    """Counts finished work from any thread. Each record carries `label`, `done` and `total`."""

    def __init__(self, label: str, total: int) -> None:
        self.label = label
        self.total = total
        self.done = 0
        self._lock = threading.Lock()
        if total:
            self.advance(0)

    def advance(self, amount: int = 1) -> None:
        with self._lock:
            self.done += amount
            state = {"label": self.label, "done": self.done, "total": self.total}
            log.debug("%(label)s: %(done)d of %(total)d", state, extra=state)
