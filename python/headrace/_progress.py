"""The progress line of a long materialization."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

_QUIET_SECONDS = 1.0
_CLEAR_LINE = "\r\x1b[K"


@contextlib.contextmanager
def progress_line() -> Iterator[Callable[[int, int | None, int], None] | None]:
    """A function that shows rows, total rows and bytes, if standard error is a terminal."""
    terminal = sys.stderr
    if terminal is None or not terminal.isatty():
        yield None
        return
    start = time.monotonic()
    shown = False

    def show(rows: int, total: int | None, size: int) -> None:
        nonlocal shown
        seconds = time.monotonic() - start
        if seconds >= _QUIET_SECONDS:
            shown = True
            share = f" of {total:,} ({rows / total:.0%})" if total else ""
            line = f"materializing: {rows:,} rows{share}, {size / 1e6:,.0f} MB, {seconds:.0f} s"
            print(_CLEAR_LINE + line, end="", file=terminal, flush=True)

    try:
        yield show
    finally:
        if shown:
            print(_CLEAR_LINE, end="", file=terminal, flush=True)
