"""Keeps the library's own call stacks out of the state, of which they would be a quarter."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# The limit is the process's, and with the Automation API several threads run programs.
_limit_lock = threading.RLock()


@contextmanager
def without_stack_trace() -> Iterator[None]:
    """Around the constructor of a child resource. Its component still records the line of the user's program.

    Pulumi stores the frames that `traceback` reports above the constructor, and `traceback` obeys this limit.
    """
    with _limit_lock:
        limit = getattr(sys, "tracebacklimit", None)
        sys.tracebacklimit = 1
        try:
            yield
        finally:
            sys.tracebacklimit = limit
