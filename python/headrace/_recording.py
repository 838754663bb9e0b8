"""What a traced function has done so far, on this thread."""

import contextlib
import dataclasses
import linecache
import threading
from collections.abc import Iterable, Iterator, Sequence
from types import FrameType

from headrace import _core
from headrace._errors import TraceError
from headrace._location import is_library, is_ours, is_tracer, stack


@dataclasses.dataclass
class Call:
    """One use of an op, or one result."""

    what: object
    operands: Sequence[_core.Value]
    location: str

    def matches(self, other: "Call") -> bool:
        return (
            repr(self.what) == repr(other.what)  # NaN matches NaN
            and len(self.operands) == len(other.operands)
            and all(map(_core.Value.matches, self.operands, other.operands))
        )


@dataclasses.dataclass
class Recording:
    calls: list[Call] = dataclasses.field(default_factory=list)
    # The first thing refused. It stands even if the function catches it and goes on.
    refusal: TraceError | None = None


_thread = threading.local()


def current() -> Recording | None:
    return getattr(_thread, "recording", None)


@contextlib.contextmanager
def recording() -> Iterator[Recording]:
    outer, _thread.recording = current(), Recording()
    try:
        yield _thread.recording
    finally:
        _thread.recording = outer


def record(what: object, operands: Sequence[_core.Value], location: object) -> None:
    if (active := current()) is not None:
        active.calls.append(Call(what, operands, str(location)))


def users_line(lines: Iterable[tuple[FrameType, int]]) -> str:
    """Of lines that called each other, innermost first, the one to blame, with its text."""
    chosen = None
    for frame, line in lines:
        if chosen is not None and is_tracer(frame):
            break
        if not is_ours(frame):
            chosen = frame.f_code.co_filename, line
            if not is_library(frame):
                break
    if chosen is None:
        return "<unknown>"
    return f"{chosen[0]}:{chosen[1]}\n    {linecache.getline(*chosen).strip()}".rstrip()


def refuse(message: str, line: str | None = None) -> TraceError:
    """The error for something that cannot be traced, for the caller to raise."""
    line = line or users_line((frame, frame.f_lineno or 0) for frame in stack())
    error = TraceError(f"{message}\n  at {line}")
    if (active := current()) is not None and active.refusal is None:
        active.refusal = error
    return error
