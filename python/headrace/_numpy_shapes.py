"""NumPy's functions that make, join and rearrange arrays, on symbolic values."""

import functools
import itertools
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from headrace._arguments import as_tuple, integer, integers, optional_integer
from headrace._location import spec_error
from headrace._numpy import axes_of, cast, traces, unsupported
from headrace._value import apply, is_traced, value_of

traces(np.shape)(lambda a: a.shape)
traces(np.ndim)(lambda a: a.ndim)
traces(np.size)(lambda a, axis=None: a.size if axis is None else a.shape[axis])
traces(np.copy)(lambda a: a.copy())
traces(np.astype)(lambda x, dtype, /, *, copy=True: x.astype(dtype, copy=copy))
traces(np.ravel)(lambda a, order="C": a.reshape(-1))
traces(np.reshape)(lambda a, /, shape, order="C": value_of(a).reshape(shape))
traces(np.transpose)(lambda a, axes=None: apply("transpose", a, axes=axes_of(axes)))
traces(np.squeeze)(lambda a, axis=None: apply("squeeze", a, axis=axes_of(axis)))
traces(np.expand_dims)(lambda a, axis: apply("expand_dims", a, axis=axes_of(axis)))
traces(np.flip)(lambda m, axis=None: apply("flip", m, axis=axes_of(axis)))
traces(np.flipud)(lambda m: np.flip(m, 0))
traces(np.fliplr)(lambda m: np.flip(m, 1))
traces(np.tile)(lambda A, reps: apply("tile", A, reps=integers(reps, "reps")))
traces(np.broadcast_to)(lambda array, shape: apply("broadcast_to", array, *as_tuple(shape)))


def _along(a: Any, axis: Any) -> tuple[Any, int]:
    """NumPy's rule that no axis means the flattened array."""
    a = value_of(a)
    if axis is None:
        return a.reshape(-1), 0
    return a, normalize_axis_index(integer(axis, "axis"), a.ndim)


def _subscript(axis: int, item: Any) -> tuple[Any, ...]:
    return (*[slice(None)] * axis, item)


@traces(np.full_like)
def _full_like(a: Any, fill_value: Any, dtype: Any = None, *, shape: Any = None) -> Any:
    fill = cast(fill_value, a.dtype if dtype is None else dtype)
    return apply("broadcast_to", fill, *as_tuple(a.shape if shape is None else shape))


traces(np.zeros_like)(lambda a, dtype=None, *, shape=None: _full_like(a, 0, dtype, shape=shape))
traces(np.ones_like)(lambda a, dtype=None, *, shape=None: _full_like(a, 1, dtype, shape=shape))


@traces(np.stack)
def _stack(arrays: Any, axis: int = 0, out: None = None, *, dtype: Any = None) -> Any:
    return apply("stack", *(cast(value_of(a), dtype) for a in arrays), axis=integer(axis, "axis"))


@traces(np.concatenate)
def _concatenate(arrays: Any, /, axis: Any = 0, out: None = None, *, dtype: Any = None) -> Any:
    parts = [cast(_along(a, None)[0] if axis is None else a, dtype) for a in arrays]
    return apply("concat", *parts, axis=optional_integer(axis, "axis") or 0)


def _at_least(rank: int, a: Any, /) -> Any:
    a = value_of(a)
    return a[(*[None] * (rank - a.ndim), ...)]


traces(np.atleast_1d)(functools.partial(_at_least, 1))
traces(np.atleast_2d)(functools.partial(_at_least, 2))
traces(np.vstack)(lambda tup: _concatenate([_at_least(2, a) for a in tup]))
traces(np.append)(lambda arr, values, axis=None: _concatenate([arr, values], axis))


@traces(np.hstack)
def _hstack(tup: Any) -> Any:
    parts = [_at_least(1, a) for a in tup]
    return _concatenate(parts, int(parts[0].ndim > 1))


@traces(np.column_stack)
def _column_stack(tup: Any) -> Any:
    return _concatenate([a.reshape(-1, 1) if a.ndim < 2 else a for a in map(value_of, tup)], 1)


@traces(np.split)
def _split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Any]:
    ary, axis = _along(ary, axis)
    cuts = indices_or_sections
    if isinstance(cuts, int | np.integer):
        size = ary.spec.shape[axis]
        if size is None or cuts < 1 or size % cuts:
            raise spec_error(f"cannot split an axis of length {size} into {cuts} equal parts")
        cuts = [size // cuts * i for i in range(1, cuts)]
    return [ary[_subscript(axis, slice(*ends))] for ends in itertools.pairwise([0, *cuts, None])]


@traces(np.moveaxis)
def _moveaxis(a: Any, source: Any, destination: Any) -> Any:
    source = normalize_axis_tuple(source, a.ndim)
    order = [axis for axis in range(a.ndim) if axis not in source]
    for place, axis in sorted(zip(normalize_axis_tuple(destination, a.ndim), source, strict=True)):
        order.insert(place, axis)
    return np.transpose(a, order)


@traces(np.swapaxes)
def _swapaxes(a: Any, axis1: int, axis2: int) -> Any:
    order = list(range(a.ndim))
    first, second = normalize_axis_tuple((axis1, axis2), a.ndim, allow_duplicate=True)
    order[first], order[second] = second, first
    return np.transpose(a, order)


@traces(np.rot90)
def _rot90(m: Any, k: int = 1, axes: tuple[int, int] = (0, 1)) -> Any:
    for _ in range(integer(k, "k") % 4):
        m = _swapaxes(np.flip(m, axes[1]), *axes)
    return m


@traces(np.roll)
def _roll(a: Any, shift: Any, axis: Any = None) -> Any:
    shifts, axes = as_tuple(shift), as_tuple(axis)
    count = max(len(shifts), len(axes))
    if {len(shifts), len(axes)} - {1, count}:
        raise spec_error(f"{len(shifts)} shifts do not fit {len(axes)} axes")
    for i in range(count):
        a = apply("roll", a, shifts[i % len(shifts)], axis=axes_of(axes[i % len(axes)]))
    return a


@traces(np.take)
def _take(a: Any, indices: Any, axis: Any = None, out: None = None, mode: str = "raise") -> Any:
    a, axis = _along(a, axis)
    if value_of(indices).dtype == bool:
        indices = cast(indices, np.int64)
    if mode == "wrap":
        indices = np.remainder(indices, a.shape[axis])
    elif mode == "clip":
        indices = np.clip(indices, 0, a.shape[axis] - 1)
    elif mode != "raise":
        raise unsupported(f"np.take with mode={mode!r}")
    return a[_subscript(axis, indices)].copy()


@traces(np.repeat)
def _repeat(a: Any, repeats: int, axis: Any = None) -> Any:
    if np.ndim(repeats) > 0:
        raise unsupported("np.repeat with a count for each item")
    a, axis = _along(a, axis)
    before, size, after = a.shape[:axis], a.shape[axis], a.shape[axis + 1 :]
    copies = apply("broadcast_to", np.expand_dims(a, axis + 1), *before, size, repeats, *after)
    return copies.reshape(*before, size * repeats, *after)


def _sort(
    op: str, a: Any, axis: Any = -1, kind: Any = None, order: None = None, *, stable: Any = None
) -> Any:
    a, axis = _along(a, axis)
    return apply(op, a, axis=axis)


traces(np.sort)(functools.partial(_sort, "sort"))
traces(np.argsort)(functools.partial(_sort, "argsort"))


@traces(np.pad)
def _pad(array: Any, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Any:
    if is_traced(pad_width):
        raise unsupported("np.pad with a traced width, unlike ops.pad_to,")
    if np.ndim(constant_values) > 0 or not isinstance(mode, str):
        raise unsupported("np.pad with several constant_values or a function")
    widths = np.broadcast_to(pad_width, (array.ndim, 2)).ravel()
    return apply("pad", array, constant_values, widths=integers(widths, "pad_width"), mode=mode)
