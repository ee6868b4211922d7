import doctest
import shutil
from pathlib import Path

import hexfloor


def test_the_manuals_examples(folder):
    (folder / "lists").mkdir()
    shutil.copy("data/tiles.txt", "lists/a.txt")
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text().replace("```", "")
    examples = doctest.DocTestParser().get_doctest(page, {}, "python.md", None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert (failed, attempted > 10) == (0, True)


def test_everything_has_a_docstring():
    classes = [hexfloor.Floor, hexfloor.State, hexfloor.Simulation]
    members = [getattr(owner, name) for owner in classes for name in vars(owner) if not name.startswith("_")]
    assert [item for item in [*classes, *members, hexfloor.load, hexfloor.batch] if not item.__doc__] == []
