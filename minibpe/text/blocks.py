"""Cut long text into blocks that split into the same pieces as the whole would.

Under the named patterns, a U+0020 that follows anything but whitespace always starts a piece.
Other whitespace is not safe: GPT-4 keeps a newline with the full stop before it. We know no safe
cut for a custom pattern, so there the whole text is one block.
"""

from collections.abc import Iterable, Iterator

from minibpe.errors import MinibpeError
from minibpe.text.splitting import Pattern, allows_cuts, check_text

BLOCK_LENGTH = 2048  # small, so that one "é" keeps little text off the quick ASCII path


def cut(text: str, pattern: Pattern) -> Iterable[str]:
    """Blocks of about `BLOCK_LENGTH` characters."""
    if len(text) <= BLOCK_LENGTH:
        return (text,)
    starts = range(0, len(text), BLOCK_LENGTH)
    return cut_stream((text[i : i + BLOCK_LENGTH] for i in starts), pattern)


def cut_stream(
    chunks: Iterable[str], pattern: Pattern, never_after: tuple[str, ...] = ()
) -> Iterator[str]:
    """Regroup chunks that end anywhere into blocks that end at a chunk's last safe cut.

    >>> list(cut_stream(["one t", "wo", " three"], "gpt4"))
    ['one', ' two', ' three']
    """
    if not isinstance(chunks, Iterable):
        raise MinibpeError(f"A stream is an iterable, such as an open file, not {chunks!r:.60}.")
    may_cut = allows_cuts(pattern)
    reach = max(map(len, never_after), default=1)
    waiting: list[str] = []
    seen = ""  # the end of the earlier chunks, as far back as a cut needs to look
    for chunk in chunks:
        check_text(chunk)
        text, start = seen + chunk, len(seen)
        end = len(text)
        while may_cut and (end := text.rfind(" ", start, end)) > 0:
            if not text[end - 1].isspace() and not text.endswith(never_after, 0, end):
                yield "".join([*waiting, text[start:end]])
                waiting, start = [], end
                break
        waiting.append(text[start:])
        seen = text[-reach:]
    yield "".join(waiting)
