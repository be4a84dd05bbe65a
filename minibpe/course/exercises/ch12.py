"""The real libraries."""

import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import regex

from minibpe import Tokenizer, load, train
from minibpe.course.exercise import exercise
from minibpe.course.materials import weather_reports
from minibpe.text.patterns import PATTERNS

TARGET = 8


@exercise(
    "recall",
    hints=["Look at what a line of the file holds.", "Read the warning that the export gave."],
    mistakes={
        "The special tokens aren't in a rank file either.": {"pattern"},
        "The ids are there: they are the ranks.": {"ids", "pattern", "special tokens"},
    },
)
def left_out() -> set[str]:
    """A rank file holds each ordinary token and its id, and nothing else."""
    return {"pattern", "special tokens"}


@exercise(
    "build",
    hints=[
        "mergeable_ranks is tok.vocab turned around, from bytes to id.",
        "tok.vocab includes the special tokens. Leave out the ids in tok.special_tokens.values().",
    ],
    reminder="The regex is PATTERNS[tok.pattern]. The ranks go from bytes to id.",
    cases=lambda: [
        (train("abab", 257, "gpt2"),),
        (train("abab", 258, "gpt4", ["<end>"], special_first=True),),
    ],
    mistakes={
        "The special tokens are among your ranks, so ordinary text could produce them.": (
            lambda tok: (
                PATTERNS[tok.pattern],
                {t: i for i, t in tok.vocab.items()},
                tok.special_tokens,
            )
        ),
        "tiktoken needs the regex itself, not its name.": (
            lambda tok: (tok.pattern, tok.vocabulary.ids, tok.special_tokens)
        ),
    },
)
def for_tiktoken(tok: Tokenizer) -> tuple[str, dict[bytes, int], dict[str, int]]:
    special_ids = set(tok.special_tokens.values())
    ranks = {token: i for i, token in tok.vocab.items() if i not in special_ids}
    return PATTERNS[str(tok.pattern)], ranks, dict(tok.special_tokens)


def _is_fit_to_ship(ship: Callable[[str, Path], None]) -> str | None:
    import tokenizers

    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        path = Path(folder, "tokenizer.json")
        ship(weather_reports(1000, seed=1), path)
        if not path.is_file():
            return "Nothing was saved at `path`."
        tok, theirs = load(path), tokenizers.Tokenizer.from_file(str(path))
    if tok.vocab_size > 512:
        return f"It has {tok.vocab_size} tokens, and the budget is 512."
    if tok.roles.get("eos") != "<|end|>":
        return "It needs the special token <|end|>, in the EOS role."
    cost = len(theirs.encode(weather_reports(200, seed=2)).ids) / 200
    return f"An unseen report takes {cost:.1f} tokens. Aim for {TARGET}." if cost > TARGET else None


def _shipping(pattern: Any, eos: str | None) -> Callable[[str, Path], None]:
    return lambda corpus, path: (
        train(corpus, 512, pattern, ["<|end|>"]).with_roles(eos=eos).save(path)
    )


@exercise(
    "investigate",
    hints=[
        'A report can\'t have fewer tokens than pieces. Try show.patterns(report, "gpt4").',
        r'Make each field one piece, such as regex.compile(r"[^;\n]+[;\n]").',
        'Finish with .with_roles(eos="<|end|>").save(path).',
    ],
    judge=_is_fit_to_ship,
    mistakes={
        "GPT-4's pattern cuts these reports too finely for merges to help.": _shipping(
            "gpt4", "<|end|>"
        ),
        "A special token has no role until you give it one, with with_roles.": _shipping(
            None, None
        ),
    },
)
def ship(corpus: str, path: Path) -> None:
    tok = train(corpus, 512, regex.compile(r"[^;\n]+[;\n]"), special_tokens=["<|end|>"])
    tok.with_roles(eos="<|end|>").save(path)
