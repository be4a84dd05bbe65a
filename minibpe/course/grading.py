"""Grade submissions through nbgrader, each in a scratch copy of the course."""

import csv
import io
import json
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nbgrader.api import Gradebook

from minibpe.core.progress import progress_bar
from minibpe.core.workers import default_workers
from minibpe.course.handouts import nbgrader
from minibpe.course.notebooks import read_notebook
from minibpe.errors import MinibpeError
from minibpe.formats.files import write_files


@dataclass
class Student:
    name: str
    files: list[Path]
    scores: dict[str, float] = field(default_factory=dict)
    pages: dict[str, bytes] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def grade(course: Path, submissions: Path, output: Path, feedback: Path, timeout: int) -> list[str]:
    """Write the grades and the feedback pages. Returns what could not be graded, and why."""
    sources = {
        path: _graded_cells(read_notebook(path)) for path in sorted(course.glob("source/*/*.ipynb"))
    }
    if not sources or not (course / "gradebook.db").is_file():
        raise MinibpeError(f"{course} is not a course folder. Make one with `minibpe handout`.")
    students = _students(submissions)
    with (
        ThreadPoolExecutor(default_workers()) as pool,
        progress_bar("Grading", " students", len(students), None) as advance,
    ):
        for _ in pool.map(lambda s: _grade_student(s, course, sources, timeout), students):
            advance(1)

    columns = [name for names in sources.values() for name in names]
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(["student", *columns, "total", "notes"])
    for student in students:
        scores = [f"{student.scores[name]:g}" if name in student.scores else "" for name in columns]
        total = f"{sum(student.scores.values()):g}" if student.scores else ""
        writer.writerow(
            [_as_text(student.name), *scores, total, _as_text("; ".join(student.problems))]
        )
    pages = {feedback / s.name / name: page for s in students for name, page in s.pages.items()}
    sheet = table.getvalue().encode("utf-8-sig", "replace")  # the byte order mark is for Excel
    write_files({output: sheet, **pages})
    return [f"{student.name}: {problem}" for student in students for problem in student.problems]


def _students(submissions: Path) -> list[Student]:
    students: dict[str, Student] = {}
    for entry in sorted(submissions.iterdir()):
        if entry.name.startswith((".", "__MACOSX")):
            continue
        name = entry.name if entry.is_dir() else entry.stem
        found = sorted(entry.rglob("[!.]*")) if entry.is_dir() else [entry]
        students.setdefault(name, Student(name, [])).files += [
            file
            for file in found
            if file.suffix.lower() == ".ipynb" and ".ipynb_checkpoints" not in file.parts
        ]
    if not any(student.files for student in students.values()):
        raise MinibpeError(f"There are no notebooks in {submissions}.")
    return list(students.values())


def _grade_student(
    student: Student, course: Path, sources: dict[Path, list[str]], timeout: int
) -> None:
    if not student.files:
        student.problems.append("no notebook was handed in")
    handed_in: dict[Path, list[Any]] = {}
    for file in student.files:
        try:
            notebook = read_notebook(file)
            names = set(_graded_cells(notebook))
        except Exception as error:  # nbformat raises all sorts on a damaged file
            student.problems.append(f"{file.name} is damaged ({error!s:.100})")
            continue
        # By content, since students and upload forms rename files.
        matches = (path for path in sources if names & set(sources[path]) or path.name == file.name)
        if source := next(matches, None):
            handed_in.setdefault(source, []).append(notebook)
        else:
            student.problems.append(f"{file.name} is not one of the hand-outs")
    for source, notebooks in handed_in.items():
        try:
            if len(notebooks) > 1:
                raise MinibpeError(f"there are {len(notebooks)} versions of it; keep one")
            _autograde(student, course, source, notebooks[0], timeout)
        except MinibpeError as error:
            student.problems.append(f"{source.name}: {error}")


def _autograde(student: Student, course: Path, source: Path, notebook: Any, timeout: int) -> None:
    assignment = source.parent.name
    for cell in notebook.cells:
        cell.metadata.pop("tags", None)  # a check tagged skip-execution would pass
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        root = Path(scratch)
        for name in ("gradebook.db", "nbgrader_config.py"):
            shutil.copy(course / name, root)
        shutil.copytree(source.parent, root / "source" / assignment)
        submitted = root / "submitted" / "student" / assignment / source.name
        write_files({submitted: json.dumps(notebook)})
        # A limit on the whole run too, for code that ignores interrupts.
        limit = 120 + timeout * (len(_graded_cells(notebook)) + 2)
        nbgrader(root, "autograde", assignment, f"--Execute.timeout={timeout}", seconds=limit)
        nbgrader(root, "generate_feedback", assignment)
        with Gradebook(f"sqlite:///{root / 'gradebook.db'}") as book:
            graded = book.find_submission_notebook(source.stem, assignment, "student")
            student.scores |= {grade.name: grade.score for grade in graded.grades}
        for page in root.glob("feedback/*/*/*.html"):
            student.pages[page.name] = page.read_bytes()


def _graded_cells(notebook: Any) -> list[str]:
    marks = (cell.metadata.get("nbgrader", {}) for cell in notebook.cells)
    return [mark["grade_id"] for mark in marks if mark.get("grade")]


def _as_text(value: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
