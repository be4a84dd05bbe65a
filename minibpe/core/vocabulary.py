"""The ordinary tokens, and the rule that turns the bytes of one piece into their ids."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from heapq import heapify, heappop, heappush
from itertools import pairwise
from operator import add
from typing import Any

from minibpe.errors import MAX_TOKEN_BYTES, MinibpeError, check_limit

Merge = tuple[bytes, bytes]
BYTES = [bytes([byte]) for byte in range(256)]


@dataclass(frozen=True)
class Vocabulary:
    """Real tokenizers state their merges in one of two ways.

    A merge list names the pairs that may join, best first. A rank file (`merge_list` is None)
    lets any two tokens join if together they spell a token, and the lowest id goes first.
    """

    ids: dict[bytes, int]
    merge_list: tuple[Merge, ...] | None
    whole_pieces: bool = False  # a piece that spells a token is that token, merges or not

    def __post_init__(self) -> None:
        check_limit("The size of all tokens, in bytes,", sum(map(len, self.ids)), MAX_TOKEN_BYTES)

    @classmethod
    def from_merges(cls, merges: Iterable[Merge], first_id: int = 0) -> "Vocabulary":
        """Number the 256 bytes from `first_id`, and then the token that each merge makes."""
        bytes_only = cls({byte: first_id + i for i, byte in enumerate(BYTES)}, ())
        return bytes_only.grown(merges, first_id + 256)

    def grown(self, merges: Iterable[Merge], first_id: int) -> "Vocabulary":
        ids, merges = dict(self.ids), tuple(merges)
        for new_id, (left, right) in enumerate(merges, first_id):
            if left not in ids or right not in ids or left + right in ids:
                raise MinibpeError(
                    f"Can't merge {left!r} and {right!r}: a merge joins two earlier tokens "
                    "(as bytes) into a new one."
                )
            ids[left + right] = new_id
        return Vocabulary(ids, self.merges + merges, self.whole_pieces)

    @property
    def merges(self) -> tuple[Merge, ...]:
        return self.effective_merges if self.merge_list is None else self.merge_list

    @cached_property
    def effective_merges(self) -> tuple[Merge, ...]:
        """The merges that can ever happen, by rank.

        Wherever a token forms, its bytes merge as they would alone. So only one pair ever makes
        it: the two parts left when we merge its bytes and forbid the last step.
        """
        found = []
        for token in self.ids:

            def rank_short_of(key: Any, token: bytes = token) -> int | None:
                joined = key if self.merge_list is None else key[0] + key[1]
                return None if joined == token else self._ranks.get(key)

            parts = tuple(self._merge(token, rank_short_of))
            rank = self._ranks.get(token if self.merge_list is None else parts)
            if len(parts) == 2 and rank is not None:
                found.append((rank, (parts[0], parts[1])))
        return tuple(pair for _, pair in sorted(found))

    def encode(self, piece: bytes) -> tuple[int, ...]:
        ids = self.ids
        if self.whole_pieces and piece in ids:
            return (ids[piece],)
        try:
            return tuple(map(ids.__getitem__, self._merge(piece, self._ranks.get)))
        except KeyError as error:
            raise MinibpeError(
                f"This vocabulary has no token for the byte 0x{error.args[0].hex().upper()}, in "
                f"{piece[:40]!r}. Remove that character, or use a vocabulary with all 256 bytes."
            ) from None

    @cached_property
    def _ranks(self) -> dict[Any, int]:
        if self.merge_list is None:
            return self.ids
        return {pair: rank for rank, pair in enumerate(self.merge_list)}

    def _merge(self, piece: bytes, rank_of: Callable[[Any], int | None]) -> Iterable[bytes]:
        """Join the pair of lowest rank, leftmost first, until none is left.

        Candidates wait in a heap, so a piece of n bytes takes n log n steps, not n squared.
        """
        by_spelling, size = self.merge_list is None, len(piece)
        tokens = [BYTES[byte] for byte in piece]  # by where they start; b"" once swallowed
        previous = list(range(-1, size))  # where the token before starts
        keys = map(add, tokens, tokens[1:]) if by_spelling else pairwise(tokens)
        heap = [(r, i, i + 2) for i, r in enumerate(map(rank_of, keys)) if r is not None]
        heapify(heap)
        while heap:
            _, start, end = heappop(heap)
            left = tokens[start]
            middle = start + len(left)
            if not left or middle >= end or middle + len(tokens[middle]) != end:
                continue  # one of the two has joined another token since
            token = tokens[start] = left + tokens[middle]
            tokens[middle] = b""
            if start:
                before = previous[start]
                rank = rank_of(tokens[before] + token if by_spelling else (tokens[before], token))
                if rank is not None:
                    heappush(heap, (rank, before, end))
            if end < size:
                previous[end], right = start, tokens[end]
                rank = rank_of(token + right if by_spelling else (token, right))
                if rank is not None:
                    heappush(heap, (rank, start, end + len(right)))
        return filter(None, tokens)
