"""Make tokens and other people's text safe and readable to print."""

import unicodedata
from collections.abc import Sequence

import regex

_SYMBOLS = {" ": "␣", "\n": "↵", "\t": "⇥", "\r": r"\r"}
_INVISIBLE = regex.compile(r"[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Z}\p{Variation_Selector}\ufffd]")


def visible(token: bytes | str) -> str:
    r"""Show whitespace, control characters and partial UTF-8.

    >>> print(visible(" a\n"), visible(b"\xe2\x82"), visible("\x1b[2J"))
    ␣a↵ \xe2\x82 \x1b[2J
    """
    text = token.decode(errors="surrogateescape") if isinstance(token, bytes) else token
    text = _INVISIBLE.sub(lambda match: _SYMBOLS.get(match[0]) or _escaped(match[0]), text)
    return "◌" + text if regex.match(r"\p{M}", text) else text  # a mark needs something to sit on


def printable(text: str, keep: str = " ") -> str:
    """For names and messages: leave spaces alone, and disarm terminal escapes."""
    return _INVISIBLE.sub(lambda match: match[0] if match[0] in keep else _escaped(match[0]), text)


def _escaped(character: str) -> str:
    code = ord(character)
    if code < 0x80 or 0xDC80 <= code <= 0xDCFF:  # surrogateescape's stand-ins for stray bytes
        return f"\\x{code & 0xFF:02x}"
    return f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"


def cell_text(value: object) -> str:
    if isinstance(value, bytes):
        return visible(value)
    if isinstance(value, float):
        return f"{value:,.2f}"
    return f"{value:,}" if type(value) is int else printable(str(value))


def align(rows: Sequence[Sequence[object]]) -> str:
    """A plain-text table. A column of numbers is set to the right.

    >>> print(align([["word", "count"], ["the", 1200]]))
    word  count
    the   1,200
    """
    columns = []
    for values in zip(*rows):
        cells = [cell_text(value) for value in values]
        width = max(map(_width, cells))
        padded = [(cell, " " * (width - _width(cell))) for cell in cells]
        columns.append(
            [pad + cell if is_number(values[-1]) else cell + pad for cell, pad in padded]
        )
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns))


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _width(text: str) -> int:
    spacing = (c for c in text if unicodedata.category(c) != "Mn")
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in spacing)
