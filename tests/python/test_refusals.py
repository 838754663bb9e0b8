"""Whatever tracing would freeze or lose is a TraceError that names the line and a remedy."""

import contextlib
import itertools
import json
import logging
import math
import random
import re
import threading
import time
import types

import numpy as np
import pytest

import headrace as hr
from headrace import ops

TABLE = np.arange(5)
GENERATOR = np.random.default_rng(0)
HOLDER = types.SimpleNamespace(generators=[random.Random(0)])
COUNTER = itertools.count()
VARIABLE = hr.Variable(1)
RARELY = 1e-9  # so that two traces agree

CASES = [
    ("ops.cond", lambda n, v, s: 1 if n > 0 else 2),
    ("ops.where", lambda n, v, s: n > 0 and n < 5),
    ("np.maximum", lambda n, v, s: max(n, 0)),
    ("ops.cond", lambda n, v, s: n in (1, 2)),
    ("ops.cond", lambda n, v, s: 1 if v.shape[0] == 0 else 2),
    ("ops.cond", lambda n, v, s: 1 if VARIABLE else 2),
    ("np.any", lambda n, v, s: 1 in v),
    (".astype", lambda n, v, s: int(n)),
    (".astype", lambda n, v, s: math.sqrt(n)),
    (".astype", lambda n, v, s: n.item()),
    (".astype", lambda n, v, s: float(VARIABLE.read())),
    ("ops.gather", lambda n, v, s: TABLE[n]),
    ("ops.gather", lambda n, v, s: TABLE[v]),
    ("ops.gather", lambda n, v, s: ["a", "b"][n]),
    ("ops.map_fn", lambda n, v, s: list(range(n))),
    ("ops.map_fn", lambda n, v, s: [item for item in v]),  # noqa: C416
    ("ops.length", lambda n, v, s: len(v)),
    ("ops.length", lambda n, v, s: len(s)),
    ("hr.Vocabulary", lambda n, v, s: {"a": 1}.get(s, 0)),
    ("ops.join", lambda n, v, s: str(n)),
    ("ops.join", lambda n, v, s: f"<{s}>"),
    ("ops.join", lambda n, v, s: s + f"<{s!r}>"),
    ("ops.where", lambda n, v, s: v.__setitem__(0, 1)),
    ("np.stack", lambda n, v, s: np.array([n, n])),
    ("map_python", lambda n, v, s: np.asarray(v)),
    ("map_python", lambda n, v, s: re.sub("a", "b", s)),
    ("map_python", lambda n, v, s: json.dumps(s)),
    ("map_python", lambda n, v, s: s.title()),
    (".rstrip cannot be traced", lambda n, v, s: s.rstrip()),
    ("latin-1", lambda n, v, s: s.encode("latin-1")),
    ("ops.random_", lambda n, v, s: GENERATOR.normal(size=v.shape)),
    ("ops.random_", lambda n, v, s: np.random.permutation(v)),
    ("numpy.unique", lambda n, v, s: np.unique(v)),
    ("where", lambda n, v, s: np.sum(v, where=v > 0)),
    ("order", lambda n, v, s: np.ravel(v, "F")),
    ("out=", lambda n, v, s: np.add(v, 1, out=v)),
    ("out=", lambda n, v, s: np.cumsum(v, out=TABLE)),
    ("assigned", lambda n, v, s: VARIABLE.assign(2)),
    ("ops.random_", lambda n, v, s: n + random.random()),
    ("ops.random_", lambda n, v, s: n + (random.random() < RARELY)),
    ("ops.random_", lambda n, v, s: n + (np.random.rand() < RARELY)),
    ("ops.random_", lambda n, v, s: n + (GENERATOR.random() < RARELY)),
    ("ops.random_", lambda n, v, s: n + (HOLDER.generators[0].random() < RARELY)),
    ("ops.random_", lambda n, v, s, draw=GENERATOR.random: n + (draw() < RARELY)),
    ("ops.random_", lambda n, v, s: n + (np.random.default_rng().random() < RARELY)),
    ("ops.random_", lambda n, v, s: n + (random.Random().random() < RARELY)),
    ("ops.random_", lambda n, v, s: ops.map_fn(lambda i: i + (random.random() < RARELY), v)),
    ("enumerate", lambda n, v, s: n + next(COUNTER)),
    ("enumerate", lambda n, v, s: (n, next(COUNTER))),
    ("the time", lambda n, v, s: n + time.time() // 1e9),
]


@pytest.fixture
def ds():
    return hr.from_arrays(([0, 1], [[1], [2, 3]], ["a", "b"]))


@pytest.mark.parametrize(("remedy", "function"), CASES)
def test_refused(ds, remedy, function):
    with pytest.raises(hr.TraceError) as caught:
        ds.map(function)
    assert remedy in str(caught.value)
    assert f"{__file__}:{function.__code__.co_firstlineno}" in str(caught.value)


def test_a_draw_is_found_through_self_and_helpers(line):
    class Augment:
        def __init__(self):
            self.rng = np.random.RandomState(0)

        def flip(self):
            return self.rng.rand() < RARELY

        def __call__(self, x):
            return -x if self.flip() else x

    with pytest.raises(hr.TraceError, match=line(-5)):
        hr.range(2).map(Augment())


def test_another_threads_draws_are_told_from_the_functions_own(line):
    done = threading.Event()

    def draw():
        while not done.wait(1e-5):
            random.random()

    thread = threading.Thread(target=draw)
    thread.start()
    try:
        for _ in range(20):
            assert hr.range(2).map(lambda n: ops.cond(n > 0, lambda: n + 1, lambda: n))[1] == 2
        with pytest.raises(hr.TraceError, match=line(1)):
            hr.range(2).map(lambda n: n + (random.random() < RARELY))
    finally:
        done.set()
        thread.join()


def test_a_refusal_stands_though_it_is_caught():
    def function(n):
        with contextlib.suppress(Exception):
            return int(n)
        return 0

    with pytest.raises(hr.TraceError, match="Python number"):
        hr.range(2).map(function)


def test_a_change_through_a_view_is_not_lost(line):
    def function(x):
        head = x[:1]
        head += 1
        return x

    with pytest.raises(hr.TraceError, match=line(-3)):
        hr.from_arrays(np.ones((2, 2))).map(function)


def test_what_is_the_same_for_every_row_is_allowed(caplog):
    def function(n, unused=GENERATOR):
        logging.getLogger("test").warning("tracing %r", n)
        size = int(ops.length(TABLE))
        return n + np.random.default_rng(1).permutation(size)

    expected = 1 + np.random.default_rng(1).permutation(5)
    np.testing.assert_array_equal(hr.range(2).map(function)[1], expected)


def test_a_change_through_astype_without_a_copy_is_not_lost():
    def function(x):
        same = x.astype(np.float64, copy=False)
        same += 1
        return x

    with pytest.raises(hr.TraceError, match="changed in place"):
        hr.from_arrays(np.ones((2, 2))).map(function)


def test_values_may_be_printed_and_logged(caplog, capsys):
    logger = logging.getLogger("test")

    def function(n):
        print("got", n)
        logger.warning("got %s", n)
        logger.warning(f"got {n}")
        return n + 1

    assert hr.range(2).map(function)[1] == 2
    assert {*caplog.messages, *capsys.readouterr().out.splitlines()} == {
        "got <headrace.Value int64>"
    }


def test_a_compiled_library_that_takes_it_for_an_array_is_refused(ds):
    pyarrow = pytest.importorskip("pyarrow")
    with pytest.raises(hr.TraceError, match="map_python"):
        ds.map(lambda n, v, s: pyarrow.array(v))
