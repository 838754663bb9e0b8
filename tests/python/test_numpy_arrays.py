"""Subscripts and array functions through `map`, against NumPy itself."""

import numpy as np
import pytest

import headrace as hr
from headrace import ops

DTYPES = [np.bool_, np.uint8, np.int16, np.int64, np.float16, np.float32]
ROWS = 4


def column(rows):
    """Dense if the rows have one shape, and otherwise ragged."""
    return np.stack(rows) if len({row.shape for row in rows}) == 1 else list(rows)


def check(fn, *operands):
    """`fn` gives NumPy's result for every row, or fails where NumPy does."""

    def run():
        return list(hr.from_arrays(tuple(map(column, operands))).map(fn))

    try:
        expected = [np.asarray(fn(*row)) for row in zip(*operands, strict=True)]
    except (IndexError, ValueError):
        with pytest.raises((IndexError, hr.SpecError, hr.DataError)):
            run()
        return False
    for got, want in zip(run(), expected, strict=True):
        np.testing.assert_array_equal(got, want, strict=True)
    return True


def draw_rows(rng, shape, varying=()):
    dtype = DTYPES[rng.integers(len(DTYPES))]
    shapes = [
        [dim + (rng.integers(3) if axis in varying else 0) for axis, dim in enumerate(shape)]
        for _ in range(ROWS)
    ]
    return [np.asarray(rng.integers(0, 2 if dtype is np.bool_ else 100, s), dtype) for s in shapes]


def draw_shape(rng, rank):
    return [
        int(dim) for dim in rng.choice([0, 1, 2, 3, 4, 19], rank, p=[0.04] + [0.22] * 4 + [0.08])
    ]


class Subscripts:
    """Random subscripts, each part of which is a constant or a further operand."""

    def __init__(self, rng, shape):
        self.rng = rng
        self.operands = []
        self.picked = draw_shape(rng, rng.integers(1, 3))
        self.makers = []
        dims = list(shape)
        while dims and rng.random() < 0.9:
            self.makers.append(self.draw_item(dims))
        if rng.random() < 0.4:
            self.makers.insert(rng.integers(len(self.makers) + 1), lambda _: ...)

    def part(self, draw):
        if self.rng.random() < 0.5:
            constant = draw()
            return lambda _: constant
        number = len(self.operands)
        self.operands.append([np.asarray(draw()) for _ in range(ROWS)])
        return lambda operands: operands[number]

    def draw_item(self, dims):
        rng = self.rng
        kind = rng.choice(
            ["slice", "integer", "array", "mask", "new"], p=[0.4, 0.15, 0.25, 0.1, 0.1]
        )
        if kind == "new":
            return lambda _: None
        if kind == "mask":
            # Not empty: NumPy lets an empty mask fit any axis, which is refused here.
            shape = [max(dims.pop(0), 1) for _ in range(min(rng.integers(3), len(dims)))]
            return self.part(lambda: np.asarray(rng.random(shape) < 0.5))
        size = max(dims.pop(0), 1)
        if kind == "integer":
            return self.part(lambda: int(rng.integers(-size, size)))
        if kind == "array":
            shape = [
                dim if rng.random() < 0.7 else 1
                for dim in self.picked[rng.integers(len(self.picked)) :]
            ]
            return self.part(lambda: rng.integers(-size, size, shape, np.int32))
        bounds = [
            self.part(lambda values=values: int(rng.choice(values)))
            if rng.random() < 0.5
            else lambda _: None
            for values in (range(-6, 7), range(-6, 7), [-3, -1, 1, 2])
        ]
        return lambda operands: slice(*(bound(operands) for bound in bounds))

    def apply(self, x, *operands):
        return x[tuple(make(operands) for make in self.makers)]


@pytest.mark.parametrize("varying", [(), (0,), (0, 2)])
def test_random_subscripts(varying):
    valid = 0
    for seed in range(400):
        rng = np.random.default_rng([seed, len(varying)])
        shape = draw_shape(rng, rng.integers(1, 5))
        subscripts = Subscripts(rng, shape)
        valid += check(subscripts.apply, draw_rows(rng, shape, varying), *subscripts.operands)
    assert valid > 200


FUNCTIONS = {
    "transpose": lambda x: np.transpose(x, (2, 0, 1)),
    "T": lambda x: x.T,
    "flip": lambda x: np.flip(x, 1),
    "flip all": np.flip,
    "roll": lambda x: np.roll(x, (2, -5), (0, 2)),
    "roll flat": lambda x: np.roll(x, 3),
    "tile": lambda x: np.tile(x, (2, 1, 1, 3)),
    "tile short": lambda x: np.tile(x, 2),
    "reshape": lambda x: x.reshape(-1, 2),
    "expand_dims": lambda x: np.expand_dims(x, (0, -1)),
    "squeeze": lambda x: np.squeeze(x[:, :1], 1),
    "broadcast_to": lambda x: np.broadcast_to(x[:1, :1, :1], (2, 3, 1, 4)),
    "stack": lambda x: np.stack([x, x[::-1]], -2),
    "stack promoted": lambda x: np.stack([x, x.astype(np.int8)]),
    "stack literal": lambda x: np.stack([x[0, 0, 0], 1]),
    "concatenate": lambda x: np.concatenate([x, x[:, 1:], x[:, :0]], 1),
    "concatenate lists": lambda x: np.concatenate([[1], x.reshape(-1), [2]]),
    "concatenate mixed list": lambda x: np.concatenate([[x[0, 0, 0], 1], x[0, 0]]),
    "concatenate flat": lambda x: np.concatenate([x, x], None),
    "sort": lambda x: np.sort(x, 1),
    "sort flat": lambda x: np.sort(x, None),
    "argsort": lambda x: np.argsort(x, kind="stable"),
    "take": lambda x: np.take(x, [-1, 0], 1),
    "zeros_like": np.zeros_like,
    "pad value": lambda x: np.pad(x, (1, 2), constant_values=1),
    **{
        f"pad {mode}": lambda x, mode=mode: np.pad(x, [(0, 1), (9, 2), (3, 11)], mode)
        for mode in ("constant", "edge", "reflect", "symmetric", "wrap")
    },
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_array_functions(name):
    valid = 0
    for seed in range(24):
        rng = np.random.default_rng(seed)
        valid += check(FUNCTIONS[name], draw_rows(rng, draw_shape(rng, 3), range(seed % 4)))
    assert valid > 5


def test_float_ranges_round_as_numpy_does():
    rng = np.random.default_rng(0)
    start, stop = rng.integers(-20, 20, (2, 500)) / 10
    step = rng.choice([0.1, -0.3, 0.7], 500)
    ranges = hr.from_arrays((start, stop, step)).map(lambda *bounds: ops.arange(*bounds))
    for got, *bounds in zip(ranges, start, stop, step, strict=True):
        np.testing.assert_array_equal(got, np.arange(*bounds), strict=True)


def test_draws_take_a_symbolic_shape():
    rows = [np.zeros((n, 2)) for n in (3, 0, 50)]

    def draw(x):
        return ops.random_uniform(x.shape), ops.random_int(0, 9, ops.shape(x))

    for row, (reals, integers) in zip(rows, hr.from_arrays(rows).map(draw), strict=True):
        assert reals.shape == integers.shape == row.shape
        assert len(np.unique(reals)) == row.size
