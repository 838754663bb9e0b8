"""tools/check_folder_order.py, run on small trees."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "tools" / "check_folder_order.py"


def check(root, source, include):
    for name, text in [("data/dataset.h", ""), (source, f"// A file.\n#include {include}\n")]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    command = [sys.executable, SCRIPT, root]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("include", ['"resources/buffer.h"', '"ops/math.h"', "<vector>"])
def test_earlier_folders_its_own_and_libraries_are_allowed(tmp_path, include):
    assert check(tmp_path, "ops/a.cc", include).returncode == 0


@pytest.mark.parametrize(
    ("source", "include"),
    [
        ("ops/a.cc", '"data/dataset.h"'),
        ("ops/a.cc", '"../data/dataset.h"'),
        ("gpu/cuda/a.cu", "<data/dataset.h>"),
        ("data/a.h", '"headrace.h"'),
        ("tools/a.cc", '"tests/support/testing.h"'),
    ],
)
def test_a_later_folder_is_reported_with_its_line(tmp_path, source, include):
    result = check(tmp_path, source, include)
    assert result.returncode == 1
    assert f"{source}:2:" in result.stderr
