"""Words to ids and back."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from headrace import _core, _recording, _refusals
from headrace._arguments import Path, integer, path_of, shared
from headrace._arrays import array_of, tensor_of
from headrace._location import here, spec_error
from headrace._ragged import Ragged
from headrace._strings import Strings
from headrace._value import Operand, results_of, symbol_of


def _options(
    default: int | str, oov_buckets: int, shared_name: str | None, container: str
) -> _core.VocabularyOptions:
    return _core.VocabularyOptions.make(
        -1 if isinstance(default, str) else integer(default, "default"),
        default if isinstance(default, str) else None,
        integer(oov_buckets, "oov_buckets"),
        shared(shared_name, container),
    )


def _encoded(word: object) -> bytes:
    if not isinstance(word, str | bytes):
        raise TypeError(f"a word is a str, not {word!r}: use lookup for arrays, reverse for ids")
    return word.encode() if isinstance(word, str) else word


def _wrap(table: _core.Vocabulary) -> "Vocabulary":
    vocabulary = Vocabulary.__new__(Vocabulary)
    vocabulary._table = table
    return vocabulary


def _load(kind: str, arrays: list[Any]) -> "Vocabulary":
    return _wrap(_core.Vocabulary.load(kind, [tensor_of(array_of(a)) for a in arrays], here()))


class Vocabulary:
    """A table with tf.lookup's ids: a word's id is its position. It never changes.

    Args:
        words: Distinct words, in order.
        default: The id of an unknown word, or a word whose id that is.
        oov_buckets: If positive, an unknown word is instead hashed to one of this many further ids.
        shared_name: If a vocabulary has this name already, it must be equal, and this is that one.
        container: The group of names that `reset` forgets together.
    """

    _table: _core.Vocabulary

    def __init__(
        self,
        words: Iterable[str],
        default: int | str = -1,
        oov_buckets: int = 0,
        *,
        shared_name: str | None = None,
        container: str = "",
    ) -> None:
        if isinstance(words, str | bytes):
            raise spec_error(f"words is a list, not {words!r:.80}: for a file, use from_file")
        if isinstance(words, set | frozenset):
            raise spec_error("a set's order, and so the ids, change from run to run: sort it")
        if isinstance(words, Mapping) and list(words.values()) != list(range(len(words))):
            raise spec_error(
                "a word's id is its position, so this dict's values would be ignored: give "
                "sorted(words, key=words.get) if they are the ids, or else list(words)"
            )
        array = array_of(list(words) or Strings([]))
        if not isinstance(array, Strings) or array.ndim != 1 or array.dtype is not str:
            raise spec_error(f"words must be a flat list of str, not {array!r:.80}")
        options = _options(default, oov_buckets, shared_name, container)
        self._table = _core.Vocabulary.make(tensor_of(array), options, here())

    @staticmethod
    def from_file(
        path: Path,
        default: int | str = -1,
        oov_buckets: int = 0,
        *,
        shared_name: str | None = None,
        container: str = "",
    ) -> "Vocabulary":
        """From one word on each line. A blank line or a repeated word is a `DataError`."""
        options = _options(default, oov_buckets, shared_name, container)
        return _wrap(_core.Vocabulary.from_file(path_of(path), options, here()))

    @staticmethod
    def attach(name: str, container: str = "") -> "Vocabulary":
        """The vocabulary that has this shared name."""
        return _wrap(_core.Vocabulary.attach(shared(name, container), here()))

    def lookup(self, x: Any) -> Any:
        """The int64 id of each word, in the same shape."""
        return self._apply(self._table.lookup, x, Strings([]))

    def reverse(self, ids: Any) -> Any:
        """The word for each id, in the same shape."""
        return self._apply(self._table.reverse, ids, np.zeros(0, np.int64))

    def _apply(self, op: Callable[..., _core.Value], x: Any, empty: Any) -> Any:
        if isinstance(x, Ragged):
            return Ragged(self._apply(op, x.values, empty), x.offsets.copy(), x.shapes.copy())
        symbol = symbol_of(empty if isinstance(x, list | tuple) and not x else x)
        location = here()
        _recording.record((op.__name__, len(self)), [symbol], location)
        return results_of(op(symbol, location))

    def __getitem__(self, word: Any) -> Any:
        """What `lookup` gives, as an int for a plain word. Use ``in`` to tell if it is known."""
        return self.lookup(word) if isinstance(word, Operand) else self._table.id(_encoded(word))

    def __contains__(self, word: object) -> bool:
        if isinstance(word, Operand):
            raise _recording.refuse(_refusals.BOOL)
        return isinstance(word, str | bytes) and self._table.contains(_encoded(word))

    def __len__(self) -> int:
        """The number of words, without the buckets."""
        return self._table.size()

    def __iter__(self) -> Iterator[str]:
        yield from self._table.reverse(symbol_of(np.arange(len(self))), here()).evaluate()

    def __reduce__(self) -> tuple[Any, ...]:
        return _load, self._table.save()

    def __repr__(self) -> str:
        return f"<Vocabulary of {len(self)} words>"
