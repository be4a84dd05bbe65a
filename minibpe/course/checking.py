"""Check an answer, and say what is wrong with it in a way that helps."""

import copy
import io
import os
import reprlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from html import escape
from typing import Any

from minibpe import show
from minibpe.course import tracking
from minibpe.course.exercise import Exercise, find
from minibpe.course.running import Failed, run
from minibpe.errors import MinibpeError
from minibpe.show import View, parts
from minibpe.text.display import printable

_short = reprlib.Repr()
_short.maxlist = _short.maxtuple = _short.maxdict = 14
_short.maxstring = _short.maxother = 160


@dataclass(frozen=True, repr=False)
class Verdict(View):
    passed: bool = False

    def __bool__(self) -> bool:
        return self.passed


def check(name: str, answer: Any) -> Verdict:
    """Check your answer to the exercise called `name`."""
    verdict = assess(find(name), answer)
    if "NBGRADER_EXECUTION" in os.environ:
        if not verdict:  # nbgrader gives full marks to any cell that doesn't raise
            raise AssertionError(verdict.text)
    elif verdict:
        tracking.record(name)
    return verdict


def watch(steps: Callable[[str, int], Any], text: str, merges: int = 10) -> View:
    """Play your own `steps(text, merges)` in the training stepper, right or wrong."""
    try:
        return show.training(text, merges, None, steps=run(steps, text, merges) or [])
    except NotImplementedError:
        return _verdict("Nothing to watch yet.", "Write the function above first.", parts.GREY)
    except (Failed, MinibpeError) as error:
        return _verdict("This can't be played.", str(error), parts.COLOURS[4])


def assess(exercise: Exercise, answer: Any) -> Verdict:
    try:
        if answer is ...:
            raise NotImplementedError
        problem = (_function_problem if exercise.wants_function else _value_problem)(
            exercise, answer
        )
    except NotImplementedError:
        advice = f'If you get stuck, run hint("{exercise.name}").'
        return _verdict(f"{exercise.name}: not attempted yet.", advice, parts.GREY)
    if problem is None:
        return _verdict(f"{exercise.name}: correct.", "", parts.COLOURS[1], passed=True)
    message, picture = problem
    if misconception := _misconception(exercise, answer):
        message = f"{misconception}\n{message}".strip()
    message = message or f'Run hint("{exercise.name}") for a nudge.'
    return _verdict(f"{exercise.name}: not right yet.", message, parts.COLOURS[4], picture)


Problem = tuple[str, View | None] | None


def _value_problem(exercise: Exercise, answer: Any) -> Problem:
    expected = exercise.solve()
    kind = (list, tuple) if isinstance(expected, list | tuple) else type(expected)
    if not isinstance(_plain(answer) if kind is int else answer, kind):
        return f"Give a {type(expected).__name__}; {_short.repr(answer)} is not one.", None
    if exercise.judge:
        return _judged(exercise.judge, answer)
    return None if _plain(answer) == _plain(expected) else ("", None)


def _function_problem(exercise: Exercise, answer: Any) -> Problem:
    if not callable(answer):
        return "Pass the function itself, with no parentheses after its name.", None
    for case in sorted(exercise.cases(), key=lambda case: len(_short.repr(case))):
        call = f"{exercise.name}({', '.join(map(_short.repr, case))})"
        expected, printed = _call(exercise.solve, case), io.StringIO()
        try:
            actual = _call(answer, case, printed)
        except Failed as error:
            return f"{call}\n{error}{_output(printed)}", None
        if _plain(actual) != _plain(expected):
            forgot = "\nIs a `return` missing?" if actual is None else ""
            message = f"{call}\nexpected: {_short.repr(expected)}\nyours:    {_short.repr(actual)}"
            return message + forgot + _output(printed), _picture(exercise, case, expected, actual)
    return _judged(exercise.judge, answer) if exercise.judge else None


def _judged(judge: Callable[[Any], str | None], answer: Any) -> Problem:
    try:
        complaint = run(judge, answer)
    except Failed as error:
        complaint = str(error)
    return (complaint, None) if complaint else None


def _misconception(exercise: Exercise, answer: Any) -> str | None:
    """The known mistake that behaves just as this answer does."""

    def behaviour(candidate: Any) -> Any:
        if not exercise.wants_function:
            return _plain(candidate)
        results = [_plain(_call(candidate, case)) for case in exercise.cases()]
        return results, exercise.judge and run(exercise.judge, candidate)

    with suppress(Failed, NotImplementedError):
        theirs = behaviour(answer)
        return next(
            (n for n, wrong in exercise.mistakes.items() if behaviour(wrong) == theirs), None
        )
    return None


def _call(function: Any, case: tuple[Any, ...], printed: io.StringIO | None = None) -> Any:
    # Copies, because a function that changes its arguments must not spoil the next try.
    fresh = (
        copy.deepcopy(a) if isinstance(a, list | dict) or hasattr(a, "shape") else a for a in case
    )
    return run(function, *fresh, printed=printed)


def _plain(value: Any) -> Any:
    """Overlook differences that aren't the point: tuple or list, Counter or dict, rounding."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return round(value, 6) if isinstance(value, float) else value


def _picture(exercise: Exercise, case: tuple[Any, ...], expected: Any, actual: Any) -> View | None:
    with suppress(LookupError, TypeError, ValueError):  # a wrong answer may not be tokens at all
        if draw := exercise.draw:
            return show.pieces({"expected": draw(expected, *case), "yours": draw(actual, *case)})
    return None


def _output(printed: io.StringIO) -> str:
    return f"\nIt printed:\n{printed.getvalue()[:600].rstrip()}" if printed.tell() else ""


def _verdict(
    heading: str, message: str, fill: str, picture: View | None = None, passed: bool = False
) -> Verdict:
    message = printable(message, keep=" \n")
    body = f"<b>{escape(heading)}</b>{parts.preformatted(message)}{picture.body if picture else ''}"
    text = "\n".join(filter(None, [heading, message, picture.text if picture else ""]))
    return Verdict(parts.callout(body, fill), text, passed)
