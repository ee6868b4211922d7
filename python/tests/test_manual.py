import doctest
import shutil
from pathlib import Path

import pytest

import hexfloor


@pytest.mark.parametrize("name", ["python.md", "batches.md"])
def test_the_manuals_examples(folder, name):
    (folder / "lists").mkdir()
    shutil.copy("data/tiles.txt", "lists/a.txt")
    page = (Path(__file__).parents[2] / "docs" / name).read_text().replace("```", "")
    examples = doctest.DocTestParser().get_doctest(page, {}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert (failed, attempted > 3) == (0, True)


def test_everything_has_a_docstring():
    classes = [hexfloor.Floor, hexfloor.State, hexfloor.Simulation]
    members = [getattr(owner, name) for owner in classes for name in vars(owner) if not name.startswith("_")]
    assert [item for item in [*classes, *members, hexfloor.load, hexfloor.batch] if not item.__doc__] == []
