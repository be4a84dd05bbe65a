"""Every solution passes, every stub and known mistake fails, and the checker explains itself."""

import ast
from collections import Counter

import pytest

from minibpe import MinibpeError
from minibpe.course import check, hint, progress, solution, watch
from minibpe.course.exercise import POINTS, exercises
from minibpe.course.materials import chapters
from minibpe.course.notebooks import exercise_cells, read_notebook

STUBS = {
    name: (number, stub.source)
    for number, path in enumerate(chapters())
    for name, stub, _ in exercise_cells(read_notebook(path))
}


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def answer_in(source, name):
    namespace = {}
    exec(compile(source, "cell", "exec"), namespace)
    return namespace[name]


def test_notebooks_and_package_list_the_same_exercises():
    assert [(n, chapter) for n, (chapter, _) in STUBS.items()] == [
        (e.name, e.chapter) for e in exercises().values()
    ]
    assert len(STUBS) >= 36
    for chapter in range(1, 13):
        assert {e.kind for e in exercises().values() if e.chapter == chapter} == set(POINTS)


@pytest.mark.parametrize("name", STUBS)
def test_exercise(name, real):
    exercise = exercises()[name]
    if exercise.chapter == 5:
        real("gpt2")
    verdict = check(name, answer_in(solution(name).text, name))
    assert verdict, verdict.text
    untouched = check(name, answer_in(STUBS[name][1], name))
    assert not untouched and "not attempted yet" in untouched.text
    assert len(exercise.mistakes) >= 2 and len(exercise.hints) >= 2
    for misconception, wrong in exercise.mistakes.items():
        verdict = check(name, wrong)
        assert not verdict and misconception in verdict.text
    for nonsense in (None, "?", 0, [], {}, lambda *arguments: None):
        assert not check(name, nonsense)


@pytest.mark.parametrize("path", chapters()[1:], ids=lambda path: path.stem)
def test_no_lesson_binds_an_exercises_name(path):
    """Or a student whose own cell failed would be marked on the lesson's code."""
    notebook = read_notebook(path)
    bound = Counter()
    for cell in notebook.cells:
        for node in ast.walk(ast.parse(cell.source if cell.cell_type == "code" else "")):
            if isinstance(node, ast.FunctionDef | ast.alias):
                bound[getattr(node, "asname", None) or node.name] += 1
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                bound[node.id] += 1
    assert {bound[name] for name, _, _ in exercise_cells(notebook)} == {1}


def test_a_wrong_answer_shows_the_smallest_case_and_what_it_printed():
    def merge(ids, pair, new_id):
        print("looking at", ids)
        return ids

    text = check("merge", merge).text
    assert "merge([1, 1], (1, 1), 9)\nexpected: [9]\nyours:    [1, 1]" in text
    assert "looking at [1, 1]" in text and "yours: 1|1" in text


def test_a_function_may_not_change_its_list():
    def merge(ids, pair, new_id):
        ids[:] = exercises()["merge"].solve(ids, pair, new_id)
        return ids

    assert "changed the list" in check("merge", merge).text


def test_near_misses_are_named():
    assert "wrong form" in check("lower_tokens", [b"lo", b"wer"]).text
    assert "wrong form" in check("prompt_pieces", ["The", "␣sky", "␣is", "␣"]).text
    assert "wrong at 'Ĉ'" in check("spelling", "ĈifĠxĊ").text


def test_long_values_are_cut_down_to_their_difference(real):
    real("gpt2")
    text = check("gpt2_encode", lambda text, ranks, ids: [ids[b] for b in text.encode()]).text
    assert "gpt2_encode('a', ranks, ids)" in text and "a token is bytes" in text
    with_specials, _ = exercises()["for_tiktoken"].mistakes.values()
    assert "extra item: result[1][b'<end>'] is 0" in check("for_tiktoken", with_specials).text


def test_solutions_use_only_the_python_that_the_course_expects():
    for name in exercises():
        nodes = list(ast.walk(ast.parse(solution(name).text)))
        assert not any(isinstance(n, ast.NamedExpr | ast.Yield) for n in nodes), name
        assert not any(getattr(n, "annotation", None) for n in nodes), name


def test_an_exception_is_reported_at_the_learners_line():
    def get_pairs(ids):
        return Counter((ids[i], ids[i + 1]) for i in range(len(ids)))

    text = check("get_pairs", get_pairs).text
    assert "get_pairs([1])" in text and "IndexError" in text
    assert f"line {get_pairs.__code__.co_firstlineno + 1}:\n    return Counter((ids[i]" in text


def test_endless_loops_are_stopped():
    def stubborn(*arguments):
        while True:
            try:
                len(arguments)
            except Exception:
                continue

    def endless_steps(text, merges):
        while True:
            yield (97, 97), 256, []

    assert "still running" in check("merge", stubborn).text
    assert "still running" in watch(endless_steps, "aa").text


def test_a_loop_on_one_line_is_stopped(monkeypatch):
    monkeypatch.setattr("minibpe.course.running.MOST_SECONDS", 0.5)
    source = "def merge(*arguments):\n    while True: pass"
    assert "still running" in check("merge", answer_in(source, "merge")).text


def test_watch_plays_the_learners_function():
    assert "b + an → ban" in watch(exercises()["my_steps"].solve, "banana bandana").text


def test_check_raises_under_nbgrader(monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    assert check("utf8_length", 8)
    for answer in (..., 5):
        with pytest.raises(AssertionError, match="utf8_length"):
            check("utf8_length", answer)


def test_hints_come_one_at_a_time():
    assert "Hint 2" not in hint("merge").text and 'hint("merge", 2)' in hint("merge").text
    assert "Hint 3" in hint("merge", 9).text and 'solution("merge")' in hint("merge", 9).text
    with pytest.raises(MinibpeError, match="Did you mean 'merge'"):
        hint("marge")


def test_progress_counts_right_answers_only():
    check("utf8_length", 8)
    check("breaking_text", "a")
    lines = [" ".join(line.split()) for line in progress().text.splitlines()]
    assert lines[1] == "01 text is bytes 1 of 4 character_length, breaking_text, feed"
    assert lines[-1] == f"all 1 of {len(STUBS)}"
