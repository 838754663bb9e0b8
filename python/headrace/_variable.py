"""Constants, and tensors that change between passes."""

import math
from typing import Any, NoReturn

from headrace import _core, _recording, _refusals
from headrace._arguments import integers, shared
from headrace._arrays import array_of, tensor_of
from headrace._location import here, spec_error
from headrace._spec import dtype_name, is_string
from headrace._value import Operand, Value, results_of, symbol_of


def _is_literal(value: Any) -> bool:
    """Whether ``value`` is written with Python's numbers alone, and so has no type of its own."""
    if isinstance(value, list | tuple):
        return all(map(_is_literal, value))
    return type(value) in (int, float)


def _holds_float(literal: Any) -> bool:
    if isinstance(literal, list | tuple):
        return any(map(_holds_float, literal))
    return isinstance(literal, float)


def _typed(value: Any, dtype: Any) -> _core.Value:
    """``value`` as a constant. A literal takes the type ``dtype``, if it fits."""
    symbol = symbol_of(value)
    if dtype is not None and _is_literal(value):
        return symbol.cast_exactly(dtype_name(dtype), here())
    return _core.Value(tensor_of(array_of(value)), False) if _is_literal(value) else symbol


def constant(value: Any, dtype: Any = None, shape: Any = None) -> Value:
    """A copy of a number, a string, an array or a nested list, for use in traced functions.

    Args:
        value: The items.
        dtype: The type for Python's numbers, which must fit it. An array must have it already.
        shape: If given, the items must fill it exactly.
    """
    result = Value(_typed(value, dtype))
    if dtype is not None and dtype_name(dtype) != dtype_name(result.dtype):
        remedy = "" if is_string(result.dtype) else ": convert it with .astype"
        raise spec_error(
            f"the value is {dtype_name(result.dtype)}, not {dtype_name(dtype)}{remedy}"
        )
    if shape is None:
        return result
    dims = tuple(integers(shape, "shape"))
    if math.prod(dims) != result.size or any(dim < 0 for dim in dims):
        raise spec_error(f"items of shape {result.shape} do not fill the shape {dims}")
    return Value(symbol_of(result.reshape(dims)))


class Variable(Operand):
    """A tensor that traced functions capture, and that can be changed afterwards.

    A pass sees the value it had when the pass began, until `Iterator.refresh`. It can be used
    directly as an operand.

    Args:
        value: The first value, which fixes the type and shape.
        dtype: As for `constant`.
        shared_name: If a variable has this name already, this is that one, with its value.
        container: The group of names that `reset` forgets together.
    """

    def __init__(
        self, value: Any, dtype: Any = None, *, shared_name: str | None = None, container: str = ""
    ) -> None:
        initial = symbol_of(constant(value, dtype))
        _recording.record("variable", [initial], here())
        self._variable = _core.Variable.make(initial, shared(shared_name, container), here())

    @classmethod
    def attach(cls, name: str, container: str = "") -> "Variable":
        """The variable that has this shared name."""
        variable = cls.__new__(cls)
        variable._variable = _core.Variable.attach(shared(name, container), here())
        return variable

    def read(self) -> Any:
        """Inside a traced function, a `Value`; elsewhere a copy of the present value."""
        return results_of(self._symbol())

    def assign(self, value: Any) -> None:
        """Copies ``value``. Nothing is cast, but Python's numbers adapt, as in NumPy 2."""
        if _recording.current():
            raise _recording.refuse(_refusals.VARIABLE)
        dtype = self.dtype
        integral = not is_string(dtype) and dtype.kind in "biu"
        if integral and _is_literal(value) and _holds_float(value):
            dtype = None
        self._variable.assign(_typed(value, dtype), here())

    def _symbol(self) -> _core.Value:
        return self._variable.read(here())

    def _update(self, result: Any) -> NoReturn:
        raise TypeError(f"to change a variable, write v.assign(v + 1)\n  at {here()}")

    def __hash__(self) -> int:
        return id(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Variable, (self.read(),)

    def __repr__(self) -> str:
        return f"Variable({self.read()!r})"
