"""What nbval can't see: that stored chapters are complete, small and linked up."""

import re

import pytest

from minibpe.course.materials import NOTEBOOKS, chapters
from minibpe.course.notebooks import CHAPTER_LINK, read_notebook

each_chapter = pytest.mark.parametrize("path", chapters(), ids=lambda path: path.stem)


def code_cells(path):
    return [cell for cell in read_notebook(path).cells if cell.cell_type == "code"]


def test_there_are_thirteen_chapters_in_order():
    assert [int(path.name[:2]) for path in chapters()] == list(range(13))


@each_chapter
def test_stored_outputs_come_from_one_clean_run(path):
    cells = code_cells(path)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    for output in (output for cell in cells for output in cell.outputs):
        assert output.output_type != "error" and output.get("name") != "stderr"
        assert "Going on without" not in output.get("text", "")
        assert not any("widget" in kind for kind in output.get("data", {}))


@each_chapter
def test_a_chapter_is_small(path):
    assert path.stat().st_size < 1_000_000
    assert max(len(cell.source.splitlines()) for cell in code_cells(path)) <= 25


@each_chapter
def test_a_cell_that_nbval_does_not_compare_asserts_its_claim(path):
    for cell in code_cells(path):
        if tags := cell.metadata.get("tags"):
            assert tags == ["nbval-ignore-output"]
            assert re.search(r"(?m)^\s*assert ", cell.source)


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_links_lead_somewhere(path):
    text = "".join(cell.source for cell in read_notebook(path).cells)
    targets = {NOTEBOOKS / f"{link[2]}.ipynb" for link in CHAPTER_LINK.finditer(text)}
    assert targets and all(target.exists() for target in targets)
    if path in chapters()[:-1]:
        assert chapters()[chapters().index(path) + 1] in targets
