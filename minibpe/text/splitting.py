"""Split text into pieces. Merges happen inside a piece, never across two."""

import re
from collections.abc import Callable
from functools import partial, reduce
from operator import or_
from typing import TypeAlias

import regex

from minibpe.errors import MinibpeError, check_choice
from minibpe.text.patterns import ASCII, BASIC_PLANE, PATTERNS, compiled, for_stdlib

Stage: TypeAlias = "str | regex.Pattern[str]"
# In a tuple, each stage splits the pieces of the one before it.
Pattern: TypeAlias = "Stage | tuple[Stage, ...] | None"
Splitter = Callable[[str], list[str]]

EACH_DIGIT = regex.compile(r"\p{N}")  # SmolLM2's first stage
_BEYOND_BASIC_PLANE = re.compile("[\U00010000-\U0010ffff]")


def split(text: str, pattern: Pattern = "gpt4") -> list[str]:
    r"""The pieces of `text`. They always join back to it.

    >>> split("I'm 1234", "gpt4")
    ['I', "'m", ' ', '123', '4']
    >>> split("ab, c", regex.compile(r"\p{L}+"))
    ['ab', ', ', 'c']
    """
    check_text(text)
    return splitter(pattern)(text)


def check_text(text: object) -> None:
    if not isinstance(text, str):
        hint = " Use encode_bytes for bytes." if isinstance(text, bytes) else ""
        raise MinibpeError(f"Expected text as a str, not {type(text).__name__}.{hint}")


def stages(pattern: Pattern) -> tuple[Stage, ...]:
    """Check a pattern, and give it one shape: a tuple of names and compiled regexes."""
    if pattern is None or pattern == "none":
        return ()
    if isinstance(pattern, tuple):
        return tuple(stage for part in pattern for stage in stages(part))
    if isinstance(pattern, re.Pattern):
        flags = (regex.RegexFlag[str(flag.name)] for flag in re.RegexFlag(pattern.flags))
        pattern = regex.compile(pattern.pattern, reduce(or_, flags, 0))
    if not isinstance(pattern, regex.Pattern):
        check_choice("pattern", pattern, [*PATTERNS, "none"], " Or pass regex.compile(...).")
    elif not isinstance(pattern.pattern, str) or pattern.flags & regex.REVERSE:
        raise MinibpeError("A split pattern must be compiled from a str, and read forwards.")
    return (pattern,)


def allows_cuts(pattern: Pattern) -> bool:
    """Whether text may be cut into blocks (see blocks.py) without changing its pieces."""
    parts = stages(pattern)
    named = [part for part in parts if isinstance(part, str)]
    return bool(named) and all(part in named or part == EACH_DIGIT for part in parts)


def splitter(pattern: Pattern) -> Splitter:
    steps: list[Splitter] = [
        partial(_split_named, stage) if isinstance(stage, str) else partial(_split_custom, stage)
        for stage in stages(pattern)
    ]
    return steps[0] if len(steps) == 1 else partial(_split_in_stages, steps)


def _split_named(name: str, text: str) -> list[str]:
    if text.isascii():
        return for_stdlib(name, ASCII).findall(text)
    # This form takes a moment to build, which a stray "é" would not repay.
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    if beyond_ascii > 40 and not _BEYOND_BASIC_PLANE.search(text):
        return for_stdlib(name, BASIC_PLANE).findall(text)
    return compiled(name).findall(text)


def _split_custom(pattern: regex.Pattern[str], text: str) -> list[str]:
    """Cut at both ends of every match, so that the text between matches is kept too."""
    if not pattern.groups and all(found := pattern.findall(text)) and "".join(found) == text:
        return found
    pieces: list[str] = []
    done = start = 0
    while start < len(text) and (match := pattern.search(text, start)):
        pieces += text[done : match.start()], match[0]
        done = match.end()
        start = done if match[0] else done + 1  # step over an empty match, as tokenizers does
    return [piece for piece in (*pieces, text[done:]) if piece]


def _split_in_stages(steps: list[Splitter], text: str) -> list[str]:
    pieces = [text] if text else []
    for step in steps:
        pieces = [smaller for piece in pieces for smaller in step(piece)]
    return pieces
