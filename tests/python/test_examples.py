"""The scripts in examples/, run as a user would."""

import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_text_batches(tmp_path):
    text, vocabulary, store = tmp_path / "text", tmp_path / "vocab", tmp_path / "ids.hr"
    text.write_text("b\na b c\n")
    vocabulary.write_text("<unk>\n</s>\na\nb\n")
    command = [sys.executable, EXAMPLES / "text_batches.py", text, vocabulary]
    for optional in ([], [store]):
        output = subprocess.check_output(command + optional, text=True)
        assert output == "last line: [2, 3, 0]\nbatch of shape (2, 3)\n"
    assert store.is_file()
