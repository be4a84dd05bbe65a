"""Inside GPT-2."""

from collections.abc import Iterator, Mapping
from functools import cache
from types import MappingProxyType
from typing import Any

from minibpe import Tokenizer, load, split
from minibpe.course.exercise import exercise
from minibpe.course.materials import languages


@cache
def _gpt2() -> Tokenizer:
    return load("gpt2")


@exercise(
    "recall",
    hints=[
        "A tab is byte 9, a newline 10 and a space 32.",
        "Find each in the byte map, and copy it.",
    ],
    mistakes={
        "The tab and the newline have changed places.": "ĊifĠxĉ",
        "Tabs and newlines get stand-ins too, not only spaces.": "\tifĠx\n",
    },
)
def spelling() -> str:
    """The tab, the space and the newline borrow characters 256 + 9, 256 + 32 and 256 + 10."""
    return "ĉifĠxĊ"


def _encoding_cases() -> Iterator[tuple[Any, ...]]:
    ranks = MappingProxyType({pair: rank for rank, pair in enumerate(_gpt2().merges)})
    ids = MappingProxyType(_gpt2().vocabulary.ids)
    texts = [
        "",
        "a",
        "é",
        " t",
        "Hello World",
        "strawberry",
        "a\n\nb",
        "zzzzz",
        "it's 2024!",
        ".....",
    ]
    return ((text, ranks, ids) for text in [*texts, languages()["english"], languages()["korean"]])


def _longest_match(text: str, ranks: Any, ids: Mapping[bytes, int]) -> Iterator[int]:
    for rest in map(str.encode, split(text, "gpt2")):
        while rest:
            token = next(rest[:n] for n in range(len(rest), 0, -1) if rest[:n] in ids)
            yield ids[token]
            rest = rest.removeprefix(token)


@exercise(
    "build",
    hints=[
        'For each piece of minibpe.split(text, "gpt2"), start from [bytes([b]) for b in piece.encode()].',
        "List (rank, position) for every neighbouring pair that is in ranks. min() picks the one to join.",
        "tokens[i : i + 2] = [tokens[i] + tokens[i + 1]] joins a pair. Look the ids up last.",
    ],
    cases=_encoding_cases,
    reminder='Here a token is bytes, such as b"a", not an id or a str. And a rank can be 0.',
    mistakes={
        "You merged across pieces. Split the text first.": (
            lambda text, *_: Tokenizer(_gpt2().vocabulary, None).encode(text)
        ),
        "You split with GPT-4's pattern, which is split's default. Ask for \"gpt2\".": (
            lambda text, *_: Tokenizer(_gpt2().vocabulary, "gpt4").encode(text)
        ),
        "You took the longest match. BPE takes the lowest rank.": _longest_match,
    },
    draw=lambda ids, *_: [_gpt2().vocab[i] for i in ids],
)
def gpt2_encode(
    text: str, ranks: Mapping[tuple[bytes, bytes], int], ids: Mapping[bytes, int]
) -> list[int]:
    result = []
    for piece in split(text, "gpt2"):
        tokens = [bytes([byte]) for byte in piece.encode()]
        while True:
            pairs = zip(tokens, tokens[1:])
            fits = [(ranks[pair], i) for i, pair in enumerate(pairs) if pair in ranks]
            if not fits:
                break
            rank, i = min(fits)
            tokens[i : i + 2] = [tokens[i] + tokens[i + 1]]
        result += [ids[token] for token in tokens]
    return result


def _any_cut(choice: int) -> Any:
    def recover(ids: Mapping[bytes, int]) -> Iterator[tuple[bytes, bytes]]:
        for token in sorted(ids, key=ids.__getitem__):
            cuts = [(token[:i], token[i:]) for i in range(1, len(token))]
            if known := [cut for cut in cuts if all(ids.get(p, 1e9) < ids[token] for p in cut)]:
                yield known[choice]

    return recover


def _rank_tables() -> Iterator[tuple[dict[bytes, int]]]:
    for tokens in ("a b ab", "a b c ab bc abc", "a b c bc ab abc", "a aa aaaa aaa"):
        yield ({token: i for i, token in enumerate(tokens.encode().split())},)
    yield ({b"a": 0, b"b": 1, b"abb": 3, b"ab": 2},)
    yield ({b"a": 0, b"<": 1, b">": 2, b"<a>": 3},)
    yield ({_gpt2().vocab[i]: i for i in range(1256)},)


@exercise(
    "investigate",
    hints=[
        "Go through the tokens in order of id. By then you know every earlier merge.",
        "Encode a token's own bytes with the earlier merges. If two parts are left, they are its merge.",
        "Keep ranks = {} as you go, reuse gpt2_encode's inner loop, and return list(ranks).",
    ],
    cases=_rank_tables,
    reminder="The dict may be in any order. No merge makes a single byte or a special token.",
    mistakes={
        "You took the first cut into two known tokens. Only one cut really happens.": _any_cut(0),
        "You took the last cut into two known tokens. Only one cut really happens.": _any_cut(-1),
    },
)
def recover_merges(ids: Mapping[bytes, int]) -> list[tuple[bytes, bytes]]:
    ranks: dict[tuple[bytes, bytes], int] = {}
    for token in sorted(ids, key=lambda token: ids[token]):
        parts = [bytes([byte]) for byte in token]
        while True:
            pairs = zip(parts, parts[1:])
            fits = [(ranks[pair], i) for i, pair in enumerate(pairs) if pair in ranks]
            if not fits:
                break
            rank, i = min(fits)
            parts[i : i + 2] = [parts[i] + parts[i + 1]]
        if len(parts) == 2:
            ranks[parts[0], parts[1]] = len(ranks)
    return list(ranks)
