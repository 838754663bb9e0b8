"""Noticing that a traced function used Python's randomness or the clock."""

import collections
import contextlib
import gc
import itertools
import os
import pickle
import random
import sys
import time
from collections.abc import Callable, Iterator
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np

from headrace import _refusals
from headrace._location import is_library, is_ours, is_tracer, package_of, stack
from headrace._recording import refuse, users_line

# Bounds on the search for generators, which must be quick whatever a function can reach.
_MAX_OBJECTS = 20_000
_MAX_ITEMS = 200
_MAX_DRAWS = 20
_NOT_SEARCHED = sys.stdlib_module_names | {"headrace", "numpy", "torch"}


def _names(code: CodeType) -> set[str]:
    inner = (_names(const) for const in code.co_consts if isinstance(const, CodeType))
    return set(code.co_names).union(*inner)


def _used_by(function: FunctionType) -> list[Any]:
    """What a function closes over, and the globals and modules' attributes that it names."""
    names = sorted(_names(function.__code__))
    used = [function.__globals__[name] for name in names if name in function.__globals__]
    used += [sys.modules[name] for name in names if name in sys.modules]
    used += gc.get_referents(*function.__closure__ or ())
    opened = set()
    for item in used:  # which grows
        if type(item) is ModuleType and item not in opened:
            opened.add(item)
            used += [vars(item)[name] for name in names if name in vars(item)]
    return [*used, function.__defaults__, function.__kwdefaults__, vars(function)]


def _reached_from(item: Any) -> list[Any]:
    kind = type(item)
    if kind is FunctionType or issubclass(kind, type):
        if str(item.__module__).partition(".")[0] in _NOT_SEARCHED:
            return gc.get_referents(*item.__closure__ or ()) if kind is FunctionType else []
        return _used_by(item) if kind is FunctionType else [*vars(item).values(), *item.__bases__]
    if issubclass(kind, ModuleType):
        return []
    if kind in (list, tuple, dict):
        return list(itertools.islice(item.values() if kind is dict else item, _MAX_ITEMS))
    return gc.get_referents(item)[:_MAX_ITEMS]


def _describe(item: Any) -> tuple[str, Callable[[], object]] | None:
    """For a generator: its name, and a function that reads its state."""
    kind = type(item)
    if issubclass(kind, random.Random) and not issubclass(kind, random.SystemRandom):
        return "a random.Random", item.getstate
    if issubclass(kind, np.random.Generator | np.random.RandomState | np.random.BitGenerator):
        return "a NumPy generator", lambda: pickle.dumps(item)
    if kind is getattr(sys.modules.get("torch"), "Generator", None):
        return "a PyTorch generator", lambda: item.get_state().numpy().tobytes()
    return None


class Generators:
    """The global generators and those that ``function`` can reach, as they are now."""

    def __init__(self, function: object) -> None:
        found: list[tuple[str, Callable[[], object]]] = [
            ("the random module", random.getstate),
            ("np.random", lambda: pickle.dumps(np.random.get_state(legacy=False))),
        ]
        torch_default = getattr(sys.modules.get("torch"), "default_generator", None)
        queue = collections.deque([torch_default, function])
        seen: dict[int, object] = {}
        while queue and len(seen) < _MAX_OBJECTS:
            item = queue.popleft()
            if id(item) not in seen and type(item) not in (str, bytes, int, float):
                seen[id(item)] = item
                if (generator := _describe(item)) is not None:
                    found.append(generator)
                else:
                    queue.extend(_reached_from(item))
        self._found = found
        self._states = [read() for _, read in found]

    def moved(self) -> list[str]:
        """The names of those that have been drawn from since this was last asked."""
        before, self._states = self._states, [read() for _, read in self._found]
        states = zip(self._found, before, self._states, strict=True)
        return [name for (name, _), old, new in states if old != new]

    @contextlib.contextmanager
    def finding_draws(self, draws: list[tuple[str, str]]) -> Iterator[None]:
        """Adds a generator's name and a line to ``draws`` for the first few lines that draw.

        Time spent in this package does not count, as that is when other threads get to run.
        """
        lines: dict[FrameType, int] = {}

        def look(frame: FrameType) -> None:
            for name in self.moved() if len(draws) < _MAX_DRAWS else ():
                draws.append((name, users_line([(frame, lines[frame])])))

        def in_function(frame: FrameType, event: str, _: object) -> Any:
            look(frame)
            lines[frame] = frame.f_lineno or 0
            return in_function

        def in_package(frame: FrameType, event: str, _: object) -> Any:
            if event == "return":
                self.moved()
            return in_package

        def on_call(frame: FrameType, event: str, _: object) -> Any:
            caller = frame.f_back
            if caller is None or len(draws) >= _MAX_DRAWS:
                return None
            if caller in lines:
                look(caller)
                if is_library(frame):
                    return in_package if is_ours(frame) else None
            elif is_tracer(caller) and not is_ours(frame):
                self.moved()
            else:
                return None
            lines[frame] = frame.f_lineno or 0
            return in_function

        previous = sys.gettrace()
        sys.settrace(on_call)
        try:
            yield
        finally:
            sys.settrace(previous)


def _watch(frame: FrameType, event: str, callee: Any) -> None:
    if event == "call" and frame.f_code is random.Random.seed.__code__:
        fresh = frame.f_locals.get("a") is None
    else:
        fresh = event == "c_call" and callee is os.urandom
    # Unlike a change of state, a call is surely this thread's.
    drawn = event == "c_call" and callee in (random.random, random.getrandbits)
    if fresh or drawn:
        if not any(package_of(outer) == "importlib" for outer in _inside_function()):
            source = "the random module" if drawn else "a generator that the system seeds"
            refuse(_refusals.DRAW.format(source))
    elif event == "c_call" and not is_library(frame):  # logging may read the clock
        dates = ("datetime.now", "datetime.utcnow", "datetime.today", "date.today")
        if callee in (time.time, time.time_ns) or getattr(callee, "__qualname__", "") in dates:
            refuse(_refusals.CLOCK)


def _inside_function() -> Iterator[FrameType]:
    return itertools.takewhile(lambda frame: not is_tracer(frame), stack())


@contextlib.contextmanager
def refusing_entropy() -> Iterator[None]:
    """Refuses the system's randomness and the date, unless a profiler holds the hook for that."""
    if sys.getprofile() is not None:
        yield
        return
    sys.setprofile(_watch)
    try:
        yield
    finally:
        sys.setprofile(None)
