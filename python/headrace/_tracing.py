"""Calling a user's function on symbolic values, and checking that nothing was frozen."""

import contextlib
import dis
import itertools
import re
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import AbstractContextManager
from types import FrameType
from typing import Any, TypeAlias, TypeVar

from headrace import _core, _refusals
from headrace._arguments import map_leaves
from headrace._chance import Generators, refusing_entropy
from headrace._errors import Error, TraceError
from headrace._location import here, is_library, is_ours, package_of, spec_error
from headrace._recording import Recording, record, recording, refuse, users_line
from headrace._value import Operand, is_traced, symbol_of, wrap

T = TypeVar("T")
Body: TypeAlias = Callable[[Any], Any]

# While other threads run, a draw is the function's own if it comes at the same line this many more
# times, and its generator rests while the function does.
_CONFIRMATIONS = 4
_IDLE_SECONDS = 0.02


def symbols_of(nest: Any) -> Any:
    """The engine's form of a result. A list is a tuple, unless it is just an array of constants."""

    def is_tuple(part: Any) -> bool:
        if isinstance(part, list):
            return is_traced(part) or any(isinstance(item, dict) for item in part)
        return isinstance(part, tuple)

    return map_leaves(symbol_of, nest, is_tuple)


def _definition(function: object) -> object:
    code = getattr(function, "__code__", None)
    return here() if code is None else f"{code.co_filename}:{code.co_firstlineno}"


def body_of(function: Callable[..., Any]) -> Body:
    """``function`` as the engine calls it. A tuple is unpacked into its arguments."""
    if not callable(function):
        raise TypeError(f"expected a function, not {function!r}\n  at {here()}")

    def body(symbols: Any) -> Any:
        argument = map_leaves(wrap, symbols)
        result = function(*argument) if isinstance(argument, tuple) else function(argument)
        if result is None:
            raise spec_error(f"the function at {_definition(function)} returned None")
        results = symbols_of(result)
        leaves: list[_core.Value] = []
        record(map_leaves(leaves.append, results), leaves, _definition(function))
        return results

    return body


def _foreign_failure(error: Exception) -> TraceError | None:
    """The refusal for an error that a symbolic value caused in code that wants real ones."""
    if isinstance(error, Error | MemoryError | RecursionError):
        return None
    lines = list(traceback.walk_tb(error.__traceback__))[::-1]
    frames = [frame for frame, _ in lines if not is_ours(frame)]
    last = error.__traceback__
    while last is not None and last.tb_next is not None:
        last = last.tb_next
    if last is None or not frames:
        return None

    def is_foreign(frame: FrameType) -> bool:
        # The traced function's own package is the user's, even if it is installed.
        package = package_of(frame)
        own = package == package_of(frames[-1]) and package not in sys.stdlib_module_names
        return is_library(frame) and not own

    raised = dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    if raised and not is_foreign(last.tb_frame):
        return None
    if isinstance(error, AttributeError) and isinstance(error.obj, Operand):
        if not is_foreign(frames[0]):
            return refuse(_refusals.UNSUPPORTED.format(f".{error.name}"), users_line(lines))
    passed = any(
        isinstance(local, Operand)
        for frame in itertools.takewhile(is_foreign, frames)
        for local in frame.f_locals.values()
    )
    if not passed and not re.search(r"\bValue\b|not a (numpy|NumPy) array", str(error)):
        return None
    cause = f"{type(error).__name__}: {error}".splitlines()[0]
    return refuse(_refusals.FOREIGN.format(cause), users_line(lines))


def _trace_once(build: Callable[[], T], watch: AbstractContextManager[Any]) -> tuple[T, Recording]:
    with recording() as recorded:
        try:
            with watch:
                result = build()
        except TraceError:
            raise
        except Exception as error:
            refusal = recorded.refusal or _foreign_failure(error)
            if refusal is None:
                raise
            raise refusal from error
    if recorded.refusal is not None:
        raise recorded.refusal
    return result, recorded


def _refuse_draw(function: object, build: Callable[[], object], generator: str) -> None:
    """A generator has moved. Raises an error naming the line, unless another thread drew."""

    def find() -> list[tuple[str, str]]:
        draws: list[tuple[str, str]] = []
        _trace_once(build, Generators(function).finding_draws(draws))
        return draws

    draws = find()
    if threading.active_count() == 1:
        draws.append((generator, str(_definition(function))))
    else:
        for _ in range(_CONFIRMATIONS):
            again = find() if draws else []
            draws = [draw for draw in draws if draw in again]
        if draws:
            idle = Generators(function)
            time.sleep(_IDLE_SECONDS)
            others = idle.moved()
            draws = [draw for draw in draws if draw[0] not in others]
    if draws:
        generator, line = draws[0]
        raise refuse(_refusals.DRAW.format(generator), line)


def trace(function: object, build: Callable[[], T]) -> T:
    """Returns ``build()``, which traces ``function``, if that is the same each time."""
    generators = Generators(function)
    _, first = _trace_once(build, contextlib.nullcontext())
    moved = generators.moved()
    # The first call may have imported modules, filled caches and made generators.
    generators = Generators(function)
    result, second = _trace_once(build, refusing_entropy())
    if moved := moved or generators.moved():
        _refuse_draw(function, build, moved[0])
    # Each recording ends with its result, so one is never the start of the other.
    for before, after in zip(first.calls, second.calls, strict=False):
        if not before.matches(after):
            raise refuse(_refusals.UNSTEADY, after.location)
    return result
