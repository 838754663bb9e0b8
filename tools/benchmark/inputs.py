"""Makes a workload's files, unless they are there: inputs.py FOLDER WORKLOAD SCALE."""

import sys
from pathlib import Path

import numpy as np

VOCABULARY_SIZE = 50_000


def sentences(rng: np.random.Generator, count: int) -> tuple[list[str], list[str]]:
    """Words by falling frequency, and lines of about 21 of them, drawn by Zipf's law."""
    alphabet = list("abcdefghijklmnopqrstuvwxyzâđôế")
    seen: dict[str, None] = {}
    while len(seen) < 70_000:
        letters = len(str(len(seen) + 1)) + int(rng.integers(1, 4))
        seen["".join(alphabet[i] for i in rng.integers(len(alphabet), size=letters))] = None
    words = np.array(list(seen), dtype=object)
    ends = rng.lognormal(2.9, 0.55, count).clip(1, 120).astype(np.int64).cumsum()
    odds = np.cumsum(1 / np.arange(1, len(words) + 1))
    tokens = words[np.searchsorted(odds, rng.random(ends[-1]) * odds[-1])].tolist()
    starts = [0, *ends[:-1]]
    return list(seen), [" ".join(tokens[a:b]) for a, b in zip(starts, ends, strict=True)]


def make_rows(folder: Path, scale: float) -> None:
    rng = np.random.default_rng(1)
    count = int(2_000_000 * scale)
    np.save(folder / "dense.npy", 50 * rng.standard_exponential((count, 13), np.float32))
    np.save(folder / "cat.npy", rng.integers(2**30, size=(count, 26)))
    np.save(folder / "label.npy", (rng.random(count) < 0.5).astype(np.float32))


def make_text(folder: Path, scale: float) -> None:
    words, lines = sentences(np.random.default_rng(2), int(1_000_000 * scale))
    for name, items in (("vocab", ["<unk>", *words[:VOCABULARY_SIZE]]), ("corpus", lines)):
        (folder / f"{name}.txt").write_text("".join(f"{item}\n" for item in items), "utf-8")


def make_lookup(folder: Path, scale: float) -> None:
    import pyarrow as pa

    rng = np.random.default_rng(3)
    count = int(1_000_000 * scale)
    floats = pa.array(rng.random(count * 128, np.float32))
    batch = pa.record_batch(
        {
            "id": pa.array(np.arange(count)),
            "vector": pa.FixedSizeListArray.from_arrays(floats, list_size=128),
            "text": pa.array(sentences(rng, count)[1]),
        }
    )
    with pa.ipc.new_stream(folder / "lookup.arrows", batch.schema) as stream:
        stream.write_batch(batch)


# For each workload: the file that is written last, and what writes it.
MAKERS = {
    "rows": ("label.npy", make_rows),
    "text": ("corpus.txt", make_text),
    "gather": ("lookup.arrows", make_lookup),
    "get": ("lookup.arrows", make_lookup),
}


def main(folder: Path, workload: str, scale: float) -> None:
    last_file, make = MAKERS[workload]
    if not (folder / last_file).exists():
        folder.mkdir(parents=True, exist_ok=True)
        make(folder, scale)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], float(sys.argv[3]))
