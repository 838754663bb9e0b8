"""Checks that each folder includes only itself and the folders before it."""

import argparse
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# headrace.h gathers the library's headers, so it counts as a layer above them.
ORDER = ["resources", "runtime", "ops", "gpu", "data", "headrace.h", "python", "tools"]
LAYERS = [*ORDER, "examples", "tests"]
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def sources(root: Path, layer: str) -> list[Path]:
    paths = [root / layer, *sorted((root / layer).rglob("*"))]
    return [path for path in paths if path.suffix in {".h", ".cc", ".cu"} and path.is_file()]


def layer_of(root: Path, source: Path, included: str) -> str:
    beside = source.parent / included
    target = beside if beside.is_file() else root / included
    return Path(os.path.relpath(target, root)).parts[0]


def violations(root: Path) -> Iterator[str]:
    for rank, layer in enumerate(ORDER):
        for source in sources(root, layer):
            for number, line in enumerate(source.read_text("utf-8").split("\n"), 1):
                match = INCLUDE.match(line)
                if match and layer_of(root, source, match[1]) in LAYERS[rank + 1 :]:
                    yield f"{source.relative_to(root)}:{number}: {layer} may not include {match[1]}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", nargs="?", type=Path, default=Path(__file__).resolve().parents[1])
    found = list(violations(parser.parse_args().root))
    if found:
        print(*found, f"The order is: {', '.join(ORDER)}", sep="\n", file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
