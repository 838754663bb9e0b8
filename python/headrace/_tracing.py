"""Calling a user's function on symbolic values, and checking that nothing was frozen."""

import contextlib
import dis
import itertools
import re
import traceback
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, TypeAlias, TypeVar

from headrace import _core, _refusals
from headrace._arguments import map_leaves
from headrace._chance import Generators, refusing_entropy
from headrace._errors import Error, TraceError
from headrace._location import here, is_library, is_ours, spec_error
from headrace._recording import Recording, record, recording, refuse, users_line
from headrace._value import Operand, is_traced, symbol_of, wrap

T = TypeVar("T")
Body: TypeAlias = Callable[[Any], Any]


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
    last = error.__traceback__
    while last is not None and last.tb_next is not None:
        last = last.tb_next
    if last is None or is_ours(last.tb_frame):
        return None
    raised = dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    if raised and not is_library(last.tb_frame):
        return None
    # The traced function is the outermost frame that is not ours, wherever it is installed.
    called = [frame for frame, _ in lines if not is_ours(frame)][:-1]
    passed = any(
        isinstance(local, Operand)
        for frame in itertools.takewhile(is_library, called)
        for local in frame.f_locals.values()
    )
    if not passed and not re.search(r"\bValue\b|not a numpy array", str(error)):
        return None
    cause = f"{type(error).__name__}: {error}".splitlines()[0]
    return refuse(_refusals.FOREIGN.format(cause), users_line(lines))


def _trace_once(build: Callable[[], T], watch: AbstractContextManager[None]) -> tuple[T, Recording]:
    with recording() as recorded:
        try:
            with watch:
                result = build()
        except Exception as error:
            if isinstance(error, TraceError):
                raise
            refusal = recorded.refusal or _foreign_failure(error)
            if refusal is None:
                raise
            raise refusal from error
    if recorded.refusal is not None:
        raise recorded.refusal
    return result, recorded


def trace(function: object, build: Callable[[], T]) -> T:
    """Returns ``build()``, which traces ``function``, if that is the same each time."""
    generators = Generators(function)
    _, first = _trace_once(build, contextlib.nullcontext())
    moved = generators.moved()
    if moved is None:
        # The first call may have imported modules, filled caches and made generators.
        generators = Generators(function)
        result, second = _trace_once(build, refusing_entropy())
        moved = generators.moved()
    if moved is not None:
        _trace_once(build, Generators(function).refusing_draws())
        raise refuse(_refusals.DRAW.format(moved), str(_definition(function)))
    # Each recording ends with its result, so one is never the start of the other.
    for before, after in zip(first.calls, second.calls, strict=False):
        if not before.matches(after):
            raise refuse(_refusals.UNSTEADY, after.location)
    return result
