"""Hints and solutions, shown only when asked for."""

from html import escape

from minibpe.course.exercise import find
from minibpe.errors import check_count
from minibpe.show import View, parts


def hint(name: str, number: int = 1) -> View:
    """The first hint for an exercise, or the first `number` of them."""
    check_count("number", number, least=1)
    hints = find(name).hints
    further = f'hint("{name}", {number + 1})' if number < len(hints) else f'solution("{name}")'
    lines = [f"Hint {n}: {text}" for n, text in enumerate(hints[:number], 1)]
    lines.append(f"For more, run {further}.")
    body = "".join(f"<div>{escape(line)}</div>" for line in lines)
    return View(parts.callout(body, parts.COLOURS[2]), "\n".join(lines))


def solution(name: str) -> View:
    """One right answer, as code that you can paste."""
    source = find(name).solution_source()
    return View(parts.callout(parts.preformatted(source), parts.COLOURS[0]), source)
