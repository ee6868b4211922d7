import shutil
from pathlib import Path

import pytest

import hexfloor


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """A working folder with the example as data/tiles.txt."""
    shutil.copytree(Path(__file__).parents[2] / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def example(folder):
    return hexfloor.load(folder / "data" / "tiles.txt")
