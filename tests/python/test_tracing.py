"""Traced functions give what the same Python gives on NumPy arrays."""

import collections
import numbers

import numpy as np
import pytest

import headrace as hr
from headrace import ops

ROWS = np.random.default_rng(0).normal(size=(3, 3, 4)).astype(np.float32) * 5


def in_place(x):
    x = x.copy()
    x += np.arange(4.0)
    x[0].sum()
    x *= 2
    return x


FUNCTIONS = [
    in_place,
    lambda x: (1 - x, 2 / x, -x, +x, abs(x), x**2, x // 2, x % 3, *divmod(7, x)),
    lambda x: (x * np.float64(2), np.float64(2) * x, np.ones(4, np.int8) + x, [1, 2, 3, 4] - x),
    lambda x: ((x > 0) & ~(x >= 3) | (x == 1) ^ (0 != x), x.astype(int) << 1, x.astype("u1") + 1),
    lambda x: (x @ x.T, np.dot(x, x[0]), x.dot(2), np.outer(x[0], x[1]), np.log1p(abs(x))),
    lambda x: (x[1], x[-1, ::-2], x[..., None, 1:], x[[2, 0]], x[x > 0], x[[]], x[()]),
    lambda x: (x[x.argmax() % 3], x[: x.argmin() % 3], x[:, x[0].argsort()]),
    lambda x: (x.reshape(-1, 2), x.reshape((2, 6)), np.reshape(x, 12), x.ravel(), x.flatten()),
    lambda x: (x.transpose(1, 0), np.moveaxis(x[None], 0, -1), x.swapaxes(0, 1), np.rot90(x, 3)),
    lambda x: (np.squeeze(x[:1]), np.expand_dims(x, 1), np.atleast_2d(x[0, 0]), np.tile(x, 2)),
    lambda x: (x.sum(), np.sum(x, 1, None, None, True), x.mean(axis=(0, 1)), x.prod(0)),
    lambda x: (np.amax(x, 0), x.min(-1), x.max(1, initial=4), x.std(ddof=1), np.var(x, axis=0)),
    lambda x: ((x > 0).sum(dtype=np.uint8), (x > 0).any(0), np.all(x), np.count_nonzero(x > 0)),
    lambda x: (x.max((), initial=4), x[0, 0].min(initial=-9)),
    lambda x: (x.cumsum(), np.cumsum(x, 1), np.add.reduce(x), np.diff(x), np.ptp(x, 0)),
    lambda x: (np.linalg.norm(x), np.linalg.norm(x, 1, axis=0), np.linalg.norm(x[0], np.inf)),
    lambda x: (np.stack([x, x], -1), np.concatenate((x, np.ones((1, 4)))), np.append(x, 1)),
    lambda x: (np.hstack([x[0], 1.0]), np.vstack([x, x[0]]), np.column_stack([x, x[:, 0]])),
    lambda x: (*np.split(x, 2, axis=1), *np.split(x, [1]), np.stack([row * 2 for row in x])),
    lambda x: (np.where(x > 0, x, 0), np.clip(x, -1, 1), x.clip(min=0), np.clip(x, None, 2)),
    lambda x: (np.round(x, 1), np.nan_to_num(x, nan=1), np.isclose(x, x[0]), np.isin(x // 1, [1])),
    lambda x: (np.pad(x, 1), np.pad(x, ((0, 1), (2, 0)), constant_values=7), np.pad(x, 2, "edge")),
    lambda x: (np.flip(x), np.fliplr(x), np.roll(x, 1), np.roll(x, (1, -2), (0, 1))),
    lambda x: (np.take(x, [5, -1]), x.take(7, 1, mode="wrap"), np.repeat(x, 2, 1), np.sort(x)),
    lambda x: (np.zeros_like(x), np.ones_like(x, int), np.full_like(x[x > 0], 2)),
    lambda x: (np.broadcast_to(x[0], (2, 4)), np.add(x, 1, dtype=np.float64), x / len(x) / x.size),
    lambda x: (x[x > 0][x[x > 0].shape[0] // 2 :], np.repeat(x[x > 0], 2)),
]


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda f: f"line{f.__code__.co_firstlineno}")
def test_agrees_with_numpy(function):
    for row, traced in zip(ROWS, hr.from_arrays(ROWS).map(function), strict=True):
        for got, expected in zip(traced, function(row), strict=True):
            np.testing.assert_allclose(got, expected, rtol=1e-5, atol=1e-5, strict=True)


def test_string_methods():
    def function(s):
        return "<" + s.strip().lower() + ">", s.upper().split("B")[0], s.encode(), s == " Ab "

    assert hr.from_arrays([" Ab "]).map(function)[0] == function(" Ab ")


def test_results_may_nest():
    pair = collections.namedtuple("pair", "a b")
    ds = hr.range(2).map(lambda i: {"p": pair(i, [i, "s"]), "k": 1.5, "v": [7]})
    assert ds[1] == {"p": (1, (1, "s")), "k": 1.5, "v": [7]}
    assert ds.map(lambda d: d["p"]).map(lambda a, b: a + b[0])[1] == 2


def test_captured_arrays_are_copied():
    table = np.arange(10_000)
    ds = hr.range(3).map(lambda i: ops.gather(table, i))
    table[:] = -1
    assert list(ds) == [0, 1, 2]


def test_a_varying_dimension_equals_none():
    shapes = []
    hr.from_arrays([np.ones((1, 2)), np.ones((3, 2))]).map(lambda x: shapes.append(x.shape) or x)
    assert shapes[0] == (None, 2)


def test_cond_runs_only_the_chosen_branch():
    ds = hr.from_arrays(["1.5", "", "2"])
    ds = ds.map(lambda s: ops.cond(s == "", lambda: -1, lambda: ops.to_number(s)))
    assert list(ds) == [1.5, -1, 2]


def test_map_fn_may_use_the_enclosing_function():
    ds = hr.from_arrays([[1, 2], [5]]).map(lambda x: ops.map_fn(lambda v: {"s": v + x.sum()}, x))
    assert ds[[0, 1]]["s"] == [[4, 5], [10]]


def test_random_ops_take_their_arguments():
    def draws(_):
        return (
            ops.random_uniform((2, 3), 5, 6, seed=-1),
            ops.random_normal(4, mean=100, dtype=np.float64),
            ops.random_beta(2, 3),
            ops.random_int(3, 4, shape=2),
            ops.random_permutation(5, seed=1),
        )

    uniform, normal, beta, ints, order = next(iter(hr.range(1).map(draws)))
    assert uniform.shape == (2, 3) and (uniform // 1 == 5).all()
    assert normal.dtype == np.float64 and (normal > 90).all() and 0 <= beta <= 1
    assert (ints.tolist(), sorted(order)) == ([3, 3], [0, 1, 2, 3, 4])


def test_an_op_names_its_own_line(line):
    def function(x):
        return np.stack([x, x[0]])

    with pytest.raises(hr.SpecError, match=line(-2)):
        hr.from_arrays(ROWS).map(function)


@pytest.mark.parametrize("error", [ValueError("Value"), StopIteration(), KeyboardInterrupt()])
def test_the_users_exception_passes_through(error):
    def fail():
        raise error

    with pytest.raises(type(error)) as caught:
        hr.range(2).map(lambda i: ops.cond(i > 0, fail, fail))
    assert caught.value is error
    assert hr.range(2).map(lambda i: i + 1)[1] == 2


def test_isinstance_takes_the_real_values_branch():
    def kinds(*leaves):
        types = (str, bytes, hr.Strings, np.ndarray, np.integer, int, float, numbers.Number)
        return [[isinstance(x, kind) for kind in types] for x in leaves]

    ds = hr.from_arrays((["a"], [b"a"], [["a"]], [1], [1.5], [[1, 2]]))
    assert ds.map(kinds)[0].tolist() == kinds(*ds[0])
    assert ds.map(lambda *leaves: all(isinstance(x, hr.Value) for x in leaves))[0]


def test_utf8_may_be_named():
    assert hr.from_arrays(["é"]).map(lambda s: s.encode("UTF8").decode("utf-8"))[0] == "é"
