"""SFT masking."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from minibpe import train
from minibpe.chat import APEX, ChatTokenizer
from minibpe.course.exercise import exercise

_IDS = [
    [3, 50, 5],
    [4, 5],
    [3, 50, 5, 4, 50, 5],
    [3, 50, 5, 4, 60, 5, 1, 1],
    [2, 40, 5, 3, 50, 5, 4, 60, 61, 5, 3, 51, 5, 4, 62, 5],
]


@cache
def _labels(ids: tuple[int, ...], train_on: str) -> list[int]:
    tok = train("", 264, special_tokens=APEX.special_tokens, special_first=True)
    return ChatTokenizer(tok, APEX).labels(ids, train_on)


@exercise(
    "recall",
    hints=["A reply is everything after a 4, through the next 5.", "There are two replies."],
    mistakes={
        "The end token is trained on too, or the model would never learn to stop.": 3,
        'With "reply", the header isn\'t trained on.': 7,
        "Both replies count, not only the last.": 2,
    },
)
def trained_count() -> int:
    """60, 61 and 5 in the first reply, then 62 and 5 in the second."""
    return 5


@exercise(
    "build",
    hints=[
        "Walk through the ids with a flag that says whether you are inside a reply.",
        "Append the label first. Then turn the flag on if the id was 4, and off if it was 5.",
    ],
    cases=lambda: [(ids,) for ids in _IDS],
    mistakes={
        "You train on the header. Start one token later.": (
            lambda ids: _labels(tuple(ids), "assistant")
        ),
        "You masked the end token, so the model would never learn to stop.": (
            lambda ids: [-100 if i == 5 else i for i in _labels(tuple(ids), "reply")]
        ),
        "You shifted the labels. The model does that itself.": (
            lambda ids: [*_labels(tuple(ids), "reply")[1:], -100]
        ),
    },
    draw=lambda labels, _: ["–" if label == -100 else str(label) for label in labels],
)
def reply_labels(ids: list[int]) -> list[int]:
    labels, in_reply = [], False
    for i in ids:
        labels.append(i if in_reply else -100)
        in_reply = i == 4 or (in_reply and i != 5)
    return labels


def _faulty_rows() -> Iterator[tuple[list[int], list[int]]]:
    for ids in _IDS[2:]:
        right = _labels(tuple(ids), "reply")
        yield ids, right
        yield ids, [*right[1:], -100]
        yield ids, [-100 if label == 5 else label for label in right]
        yield ids, [-100] * len(ids)
    yield [3, 50, 5, 4, 60, 5, 5, 5], [-100, -100, -100, -100, 60, 5, -100, -100]


def _confusing(truth: str, said: str) -> Any:
    return lambda ids, labels: diagnose(ids, labels).replace(truth, said)


@exercise(
    "investigate",
    hints=[
        "Collect the (id, label) pairs whose label isn't -100. Each fault shows in that list.",
        "Test in this order: is the list empty? Does any label differ from its id? Is 5 missing?",
    ],
    cases=_faulty_rows,
    mistakes={
        "An all-masked row has no end token either, so test for it first.": (
            _confusing("all masked", "never stops")
        ),
        "You don't notice a shift. A label must equal the id in its own place.": (
            _confusing("shifted", "ok")
        ),
    },
)
def diagnose(ids: list[int], labels: list[int]) -> str:
    trained = [(i, label) for i, label in zip(ids, labels) if label != -100]
    if not trained:
        return "all masked"
    if any(i != label for i, label in trained):
        return "shifted"
    return "ok" if (5, 5) in trained else "never stops"
