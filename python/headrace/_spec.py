"""Types and shapes."""

import dataclasses
import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

from headrace._location import spec_error

DType: TypeAlias = "np.dtype[Any] | type[str] | type[bytes]"
"""The type of a leaf's items."""

_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_NUMBERS = ("bool", *_INTEGERS, "float16", "bfloat16", "float32", "float64")


def dtype_name(dtype: Any) -> str:
    """The engine's name for anything that NumPy takes as a type."""
    if isinstance(dtype, str) and dtype in _NUMBERS:
        return dtype
    if dtype is None:
        raise spec_error("a type is needed, not None")
    try:
        parsed = np.dtype(dtype)
    except TypeError:
        raise spec_error(f"{dtype!r} is not a type, such as np.float32 or str") from None
    name = {"U": "str", "T": "str", "S": "bytes"}.get(parsed.kind, parsed.name)
    if name not in (*_NUMBERS, "str", "bytes"):
        raise spec_error(
            f"{parsed} is not supported: convert it to one of {', '.join(_NUMBERS)}, str or bytes"
        )
    return name


def dtype_named(name: str) -> DType:
    if name == "bfloat16":
        import ml_dtypes

        bfloat16: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
        return bfloat16
    if name in ("str", "bytes"):
        return str if name == "str" else bytes
    return np.dtype(name)


def is_string(dtype: DType) -> bool:
    return not isinstance(dtype, np.dtype)


@dataclasses.dataclass(frozen=True, init=False, repr=False)
class Spec:
    """The type and shape of one leaf, as in ``Spec(np.float32, (None, 4))``.

    Attributes:
        dtype: A NumPy dtype, or ``str`` or ``bytes``.
        shape: With ``None`` for a dimension that varies.
        ragged: Whether the leaf is a `Ragged` batch. The first dimension then counts its rows.
    """

    dtype: DType
    shape: tuple[int | None, ...]
    ragged: bool

    def __init__(
        self, dtype: Any, shape: Iterable[SupportsIndex | None] = (), ragged: bool = False
    ) -> None:
        dims = tuple(None if dim is None else operator.index(dim) for dim in shape)
        if any(dim is not None and not 0 <= dim < 2**63 for dim in dims):
            raise spec_error(f"{dims} is not a shape: write None for a dimension that varies")
        if ragged and dims[:1] != (None,):
            raise spec_error(f"the shape of a ragged batch starts with None, unlike {dims}")
        object.__setattr__(self, "dtype", dtype_named(dtype_name(dtype)))
        object.__setattr__(self, "shape", dims)
        object.__setattr__(self, "ragged", bool(ragged))

    def __repr__(self) -> str:
        return f"Spec({dtype_name(self.dtype)!r}, {self.shape}{', ragged=True' * self.ragged})"
