"""Making it fast."""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from minibpe import split, textbook
from minibpe.course.exercise import exercise
from minibpe.course.materials import read


@exercise(
    "recall",
    hints=[
        "Go down the list. Stop at a pair whose left token is an earlier right token, or the reverse.",
        "Two pairs may have the same left token: no one t is followed by both h and o.",
    ],
    mistakes={
        "t + h and t + o can't overlap, so they may go together.": 2,
        "The batch ends at the first clash. It can't skip h + e and go on.": 4,
    },
)
def batch_size() -> int:
    """h + e clashes with t + h, since both want the h of "the"."""
    return 3


@exercise(
    "build",
    hints=["Loop over pieces.items().", "Add the piece's frequency for each pair in it, not 1."],
    cases=lambda: [({},), ({(1, 2): 3},), ({(1, 1, 1): 2},), ({(1, 2, 3): 2, (2, 3): 5, (4,): 9},)],
    mistakes={
        "You count each piece once, however often it occurs.": (
            lambda pieces: Counter(pair for ids in pieces for pair in zip(ids, ids[1:]))
        ),
        "A pair can occur twice in one piece. get_pairs says how often.": (
            lambda pieces: Counter(
                pair for ids, n in pieces.items() for pair in list(textbook.get_pairs(ids)) * n
            )
        ),
        "You overwrite a pair's count where you should add to it.": (
            lambda pieces: {pair: n for ids, n in pieces.items() for pair in zip(ids, ids[1:])}
        ),
    },
)
def weighted_pairs(pieces: dict[tuple[int, ...], int]) -> Counter[tuple[int, int]]:
    counts: Counter[tuple[int, int]] = Counter()
    for ids, frequency in pieces.items():
        for pair in zip(ids, ids[1:]):
            counts[pair] += frequency
    return counts


def _corpora() -> Iterator[tuple[dict[str, int], int]]:
    for counts in (
        {},
        {"ab": 1},
        {"ab": 2},
        {"aaaa": 1},
        {"abc": 2, "bcd": 2},
        {"abab": 2, "ba": 3},
    ):
        yield counts, 5
    yield dict(Counter(split(read("orchard.txt")))), 40


def _touches_few_pieces(trainer: Callable[..., Any]) -> str | None:
    counts, merges, calls = dict(Counter(split(read("orchard.txt")))), 60, Counter[str]()
    previous = sys.getprofile()
    sys.setprofile(lambda frame, event, _: calls.update([frame.f_code.co_name] * (event == "call")))
    try:
        trainer(counts, merges)
    finally:
        sys.setprofile(previous)
    if max(calls["get_pairs"], calls["merge"]) > len(counts) * merges / 4:
        return "The merges are right, but each one still visits most pieces. Visit only those it changes."
    return None


def _from_scratch(counts: dict[str, int], num_merges: int) -> textbook.Merges:
    pieces = Counter({tuple(piece.encode()): n for piece, n in counts.items()})
    merges: textbook.Merges = {}
    while (
        len(merges) < num_merges and max((pairs := weighted_pairs(pieces)).values(), default=0) > 1
    ):
        pair = min(pairs, key=lambda pair: (-pairs[pair], pair))
        merges[pair] = 256 + len(merges)
        pieces = Counter(
            {tuple(textbook.merge(ids, pair, merges[pair])): pieces[ids] for ids in pieces}
        )
    return merges


@exercise(
    "investigate",
    hints=[
        "Keep two tables: counts[pair], and where[pair], the set of pieces that hold the pair.",
        "For each piece in where[best]: subtract its pairs, merge it, then add its new pairs to both tables.",
        "One helper can do both: tally(piece, -1) before the merge, and tally(piece, +1) after.",
    ],
    reminder="Does the index learn the pairs that a merge creates? Do you stop if there are none?",
    cases=_corpora,
    judge=_touches_few_pieces,
    mistakes={
        "This is the plain loop, which goes through every piece for every merge.": _from_scratch,
        "You ignore how often each piece occurs.": lambda counts, n: textbook.train(
            list(counts), n
        ),
    },
)
def fast_train(piece_counts: dict[str, int], num_merges: int) -> dict[tuple[int, int], int]:
    pieces = {piece: list(piece.encode()) for piece in piece_counts}
    counts: Counter[tuple[int, int]] = Counter()
    where = defaultdict(set)

    def tally(piece: str, sign: int) -> None:
        for pair, n in textbook.get_pairs(pieces[piece]).items():
            counts[pair] += sign * n * piece_counts[piece]
            where[pair].add(piece)

    for piece in pieces:
        tally(piece, +1)
    merges: dict[tuple[int, int], int] = {}
    while len(merges) < num_merges:
        most = max(counts.values(), default=0)
        if most < 2:
            break
        best = min(pair for pair, count in counts.items() if count == most)
        merges[best] = 256 + len(merges)
        for piece in list(where[best]):
            tally(piece, -1)
            pieces[piece] = textbook.merge(pieces[piece], best, merges[best])
            tally(piece, +1)
    return merges
