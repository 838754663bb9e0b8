"""Times one Python entry in this process: entries.py FOLDER WORKLOAD LIBRARY. Prints JSON.

An entry does its set-up and returns a function that starts one pass, which yields the number of
rows in each batch. Headrace's entries are written the plain way, and the peers' are tuned by hand.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

Pass = Callable[[], Iterator[int]]
PASSES = 5
WARM_UP_S = 0.5
LONGEST_PASS_S = 3.0
RNG = np.random.default_rng(0)


def click_arrays(folder: Path) -> tuple[np.ndarray, ...]:
    return tuple(np.load(folder / name) for name in ("dense.npy", "cat.npy", "label.npy"))


def rows_headrace(folder: Path) -> Pass:
    import headrace as hr

    ds = hr.from_arrays(click_arrays(folder)).shuffle()
    ds = ds.map(lambda dense, cat, label: (np.log1p(dense), cat, label)).batch(1024)
    return lambda: (len(dense) for dense, _, _ in ds)


def rows_numpy(folder: Path) -> Pass:
    arrays = click_arrays(folder)

    def one_pass() -> Iterator[int]:
        order = RNG.permutation(len(arrays[0]))
        for start in range(0, len(order), 1024):
            dense, _, _ = (array.take(order[start : start + 1024], axis=0) for array in arrays)
            yield len(np.log1p(dense, out=dense))

    return one_pass


def rows_torch(folder: Path) -> Pass:
    import torch

    dense, cat, label = (torch.from_numpy(array) for array in click_arrays(folder))

    def one_pass() -> Iterator[int]:
        for chosen in torch.randperm(len(dense)).split(1024):
            cat.index_select(0, chosen)
            label.index_select(0, chosen)
            yield len(dense.index_select(0, chosen).log1p_())

    return one_pass


def text_headrace(folder: Path) -> Pass:
    import headrace as hr

    vocab = hr.Vocabulary.from_file(folder / "vocab.txt", default="<unk>")
    ds = hr.read_text(folder / "corpus.txt").map(lambda line: vocab.lookup(hr.ops.split(line)))
    batches = ds.padded_batch(256)
    return lambda: (len(ids) for ids in batches)


def text_tensorflow(folder: Path) -> Pass:
    import tensorflow as tf

    index = tf.lookup.TextFileIndex
    words = tf.lookup.TextFileInitializer(
        str(folder / "vocab.txt"), tf.string, index.WHOLE_LINE, tf.int64, index.LINE_NUMBER
    )
    table = tf.lookup.StaticHashTable(words, default_value=0)
    # Batching first lets each op work on 256 lines at a time.
    batches = (
        tf.data.TextLineDataset(str(folder / "corpus.txt"))
        .batch(256)
        .map(lambda lines: table.lookup(tf.strings.split(lines)).to_tensor(), tf.data.AUTOTUNE)
        .prefetch(tf.data.AUTOTUNE)
    )
    return lambda: (ids.shape[0] for ids in batches)


def lookup_table(folder: Path) -> Any:
    import pyarrow as pa

    return pa.ipc.open_stream(pa.memory_map(str(folder / "lookup.arrows"))).read_all()


def lookup_store(folder: Path) -> Any:
    import headrace as hr

    if not (folder / "lookup.hr").exists():
        hr.from_arrow(lookup_table(folder)).materialize(folder / "lookup.hr")
    return hr.open(folder / "lookup.hr")


def single_reads(read: Callable[[int], object], length: int) -> Pass:
    def one_pass() -> Iterator[int]:
        for indices in RNG.integers(length, size=(200, 1000)).tolist():
            for index in indices:
                read(index)
            yield len(indices)

    return one_pass


def batch_reads(read: Callable[[np.ndarray], object], length: int) -> Pass:
    def one_pass() -> Iterator[int]:
        for indices in RNG.integers(length, size=(500, 1024)):
            read(indices)
            yield len(indices)

    return one_pass


def get_headrace(folder: Path) -> Pass:
    ds = lookup_store(folder)
    return single_reads(lambda index: ds[index], len(ds))


def get_pyarrow(folder: Path) -> Pass:
    batch = lookup_table(folder).to_batches()[0]
    ids, text = batch["id"].to_numpy(), batch["text"]
    vectors = batch["vector"].flatten().to_numpy().reshape(len(batch), -1)
    return single_reads(
        lambda index: {"id": ids[index], "vector": vectors[index], "text": text[index].as_py()},
        len(batch),
    )


def gather_headrace(folder: Path) -> Pass:
    ds = lookup_store(folder)
    return batch_reads(lambda indices: ds[indices], len(ds))


def gather_pyarrow(folder: Path) -> Pass:
    batch = lookup_table(folder).to_batches()[0]
    return batch_reads(batch.take, len(batch))


ENTRIES: dict[str, dict[str, Callable[[Path], Pass]]] = {
    "rows": {"headrace": rows_headrace, "numpy": rows_numpy, "torch": rows_torch},
    "text": {"headrace": text_headrace, "tensorflow": text_tensorflow},
    "gather": {"headrace": gather_headrace, "pyarrow": gather_pyarrow},
    "get": {"headrace": get_headrace, "pyarrow": get_pyarrow},
}


def time_pass(start_pass: Pass) -> tuple[float, float]:
    """Rows a second, and CPU seconds a row."""
    rows = 0
    cpu, wall = time.process_time(), time.perf_counter()
    for count in start_pass():
        rows += count
        if time.perf_counter() - wall > LONGEST_PASS_S:
            break
    return rows / (time.perf_counter() - wall), (time.process_time() - cpu) / rows


def main(folder: str, workload: str, library: str) -> None:
    start_pass = ENTRIES[workload][library](Path(folder))
    # Long enough for the threads of NumPy's BLAS to stop spinning after its import.
    warm = time.perf_counter() + WARM_UP_S
    while time.perf_counter() < warm:
        time_pass(start_pass)
    rates, costs = zip(*(time_pass(start_pass) for _ in range(PASSES)), strict=True)
    print(json.dumps({"rate": statistics.median(rates), "cpu": statistics.median(costs)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
