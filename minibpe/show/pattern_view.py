"""The regex explainer: which alternative of a pattern matched each piece."""

from collections import Counter
from html import escape

import regex

from minibpe.errors import MinibpeError
from minibpe.show import parts
from minibpe.show.token_views import stacked
from minibpe.show.view import View
from minibpe.text.display import printable, visible
from minibpe.text.patterns import ALTERNATIVES
from minibpe.text.splitting import Pattern, Stage, split, stages

# Alternatives that do the same job get the same colour under every pattern. Spaces get 5.
_KINDS = {"letters": 0, "capitals": 0, "word characters": 0, "anything but spaces": 0, "match": 0}
_KINDS |= {"digits": 1, "symbols": 2, "contraction": 3, "line ends": 4}


def patterns(text: str, *patterns: Pattern, legend: bool = True) -> View:
    """`text` under each pattern (by default GPT-2's and GPT-4's), coloured by alternative.

    >>> patterns("I'm 12", "gpt4")
    gpt4: I (letters)|'m (contraction)|␣ (one space)|12 (digits)
    """
    views = []
    for pattern in patterns or ("gpt2", "gpt4"):
        if len(parts_of := stages(pattern)) != 1:
            raise MinibpeError("Give a pattern's name, or one compiled regex.")
        views.append(_explained(text, parts_of[0], legend))
    return stacked(views)


def _explained(text: str, pattern: Stage, legend: bool) -> View:
    if isinstance(pattern, str):
        name = pattern
        choices = {label: regex.compile(part) for label, part in ALTERNATIVES[pattern].items()}
    else:
        name, choices = "custom", {"match": pattern}
    numbers = {label: n for n, label in enumerate(choices, 1)}
    pieces = split(text, pattern)
    chips, plain, used, start = [], [], Counter[str](), 0
    for piece in pieces[: parts.MOST_TOKENS]:
        matching = (label for label in choices if (m := choices[label].match(text, start)) and m[0])
        label = next(matching, "between matches")
        used[label] += 1
        start += len(piece)
        chip = parts.chip(piece, _fill(label), label)
        chips.append(parts.stack(chip, parts.small(numbers.get(label, "–"))) if legend else chip)
        plain.append(f"{visible(piece)} ({label})")
    rows = [
        [
            str(numbers[label]),
            f'<span style="background:{_fill(label)};padding:1px 5px">{label}</span>',
            f"<code>{escape(printable(choice.pattern).replace(' ', '␣'))}</code>",
            parts.small(parts.counted(used[label], "piece") if used[label] else ""),
        ]
        for label, choice in choices.items()
    ]
    body = parts.row(chips) + (parts.grid(rows, padding="2px 12px 2px 0") if legend else "")
    cut = f", of which the first {len(chips)} are shown" if len(chips) < len(pieces) else ""
    size = parts.counted(len(pieces), "piece") + cut
    return View(parts.section(name, body, size), f"{name}: {'|'.join(plain)}")


def _fill(label: str) -> str:
    return parts.GREY if label == "between matches" else parts.colour(_KINDS.get(label, 5))
