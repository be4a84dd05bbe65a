"""Turn ids back into bytes, and explain the ids that stand for nothing."""

from collections.abc import Iterable, Mapping
from itertools import filterfalse, islice
from operator import index, itemgetter

from minibpe.errors import MinibpeError

IGNORE = -100  # the label that PyTorch's loss skips
_NOT_INTEGERS = "Ids are integers. For a batch, take one row at a time."


def as_ids(ids: Iterable[int]) -> Iterable[int]:
    """Plain ints from a NumPy array or a tensor; any other iterable as it is."""
    ids = ids.tolist() if hasattr(ids, "tolist") else ids
    if isinstance(ids, str | bytes) or not isinstance(ids, Iterable):
        raise MinibpeError(f"Expected a list of ids, such as [72, 105], not {type(ids).__name__}.")
    return ids


def id_list(vocab: Mapping[int, bytes], ids: Iterable[int]) -> list[int]:
    """`ids` as a list of plain ints, all of them in `vocab`."""
    try:
        found = list(map(index, as_ids(ids)))
    except TypeError:
        raise MinibpeError(_NOT_INTEGERS) from None
    for unknown in filterfalse(vocab.keys().__contains__, found):
        raise MinibpeError(_explain(unknown, vocab))
    return found


def join_tokens(vocab: dict[int, bytes], ids: Iterable[int]) -> bytes:
    remaining, joined = iter(as_ids(ids)), []
    while batch := tuple(islice(remaining, 4096)):  # join() is slow on millions of items at once
        try:
            tokens = itemgetter(*batch)(vocab)
        except KeyError as error:
            raise MinibpeError(_explain(error.args[0], vocab)) from None
        except TypeError:
            raise MinibpeError(_NOT_INTEGERS) from None
        joined.append(b"".join(tokens) if len(batch) > 1 else tokens)
    return b"".join(joined)


def _explain(unknown: object, vocab: Mapping[int, bytes]) -> str:
    if unknown == IGNORE:
        return (
            "-100 is not an id: in labels it marks a position that the loss ignores. "
            "Decode input_ids, or drop the -100s first."
        )
    highest = max(vocab)
    gaps = ", with gaps" if len(vocab) <= highest else ""
    return (
        f"No token has the id {unknown!r}. This tokenizer's ids run from 0 to {highest}{gaps}; "
        "check that it is the one that made these ids."
    )
