"""Check an answer, and say what is wrong with it in a way that helps."""

import copy
import inspect
import io
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from html import escape
from typing import Any

from minibpe import show
from minibpe.course import tracking
from minibpe.course.differences import MOST_ITEMS, as_typed, brief, difference, plain
from minibpe.course.exercise import Exercise, find
from minibpe.course.running import STOPPED, Failed, run
from minibpe.errors import MinibpeError
from minibpe.show import View, parts
from minibpe.text.display import printable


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
    if STOPPED not in message and (misconception := _misconception(exercise, answer)):
        says_more = exercise.wants_function or exercise.judge
        message = f"{misconception}\n{message}" if says_more else misconception
    elif exercise.reminder:
        message += f"\n{exercise.reminder}"
    return _verdict(f"{exercise.name}: not right yet.", message, parts.COLOURS[4], picture)


Problem = tuple[str, View | None] | None


def _value_problem(exercise: Exercise, answer: Any) -> Problem:
    expected = exercise.solve()
    is_right = plain(answer) == plain(expected)
    if not exercise.judge and not is_right and as_typed(answer) == plain(expected):
        return "Right idea, wrong form. Use strings, not bytes, and a real space for ␣.", None
    kind = (list, tuple) if isinstance(expected, list | tuple) else type(expected)
    if not isinstance(plain(answer) if kind is int else answer, kind):
        wanted = "whole number" if kind is int else type(expected).__name__
        return f"Give a {wanted}; {brief(answer)} is not one.", None
    if exercise.judge:
        return _judged(exercise.judge, answer)
    if is_right:
        return None
    if isinstance(expected, str | list):
        for right, given in zip(expected, answer):
            if given != right:
                return f"It first goes wrong at {brief(given)}. {_nudge(exercise)}", None
    return _nudge(exercise), None


def _nudge(exercise: Exercise) -> str:
    return f'Run hint("{exercise.name}") for a nudge.'


def _function_problem(exercise: Exercise, answer: Any) -> Problem:
    if not callable(answer):
        return "Pass the function itself, with no parentheses after its name.", None
    for case in sorted(exercise.cases(), key=lambda case: len(brief(case))):
        call, given, printed = _written_out(exercise, case), _copied(case), io.StringIO()
        expected = run(exercise.solve, *_copied(case))
        try:
            actual = run(answer, *given, printed=printed)
        except Failed as error:
            return f"{call}\n{error}{_output(printed)}", None
        if plain(actual) != plain(expected):
            forgot = "\nIs a `return` missing?" if actual is None else ""
            message = f"{call}\n{difference(expected, actual)}{forgot}{_output(printed)}"
            return message, _picture(exercise, case, expected, actual)
        if any(isinstance(before, list) and before != after for before, after in zip(case, given)):
            advice = "The result is right, but you changed the list you were given. Make a new one."
            return f"{call}\n{advice}", None
    return _judged(exercise.judge, answer) if exercise.judge else None


def _written_out(exercise: Exercise, case: tuple[Any, ...]) -> str:
    """The call. A large table goes by its name."""
    shown = (
        name if isinstance(value, Mapping) and len(value) > MOST_ITEMS else brief(value)
        for name, value in zip(inspect.signature(exercise.solve).parameters, case)
    )
    return f"{exercise.name}({', '.join(shown)})"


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
            return plain(candidate)
        results = [plain(run(candidate, *_copied(case))) for case in exercise.cases()]
        return results, exercise.judge and run(exercise.judge, candidate)

    with suppress(Failed, NotImplementedError):
        theirs = behaviour(answer)
        return next(
            (n for n, wrong in exercise.mistakes.items() if behaviour(wrong) == theirs), None
        )
    return None


def _copied(case: tuple[Any, ...]) -> list[Any]:
    """A function that changes its arguments must not spoil the next try."""
    return [
        copy.deepcopy(a) if isinstance(a, list | dict) or hasattr(a, "shape") else a for a in case
    ]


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
    drawn = f"As tokens:\n{picture.text}" if picture else ""
    text = "\n".join(filter(None, [heading, message, drawn]))
    return Verdict(parts.callout(body, fill), text, passed)
