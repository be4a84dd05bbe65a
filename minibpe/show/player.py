"""What the steppers share: the player, and a text drawn with the next merge marked."""

from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files

from minibpe.show import parts
from minibpe.show.view import View
from minibpe.textbook import Pair, merge

Frame = tuple[str, str, str]  # the heading and the body in HTML, and a line of plain text


def player(frames: Sequence[Frame], remark: str = "") -> View:
    details = "".join(
        f'<details{"" if n else " open"}><summary style="cursor:pointer;margin:2px 0">{heading}'
        f'</summary><div style="margin:8px 0">{body}</div></details>\n'
        for n, (heading, body, _) in enumerate(frames)
    )
    style = f"border:1px solid {parts.LINE};border-radius:8px;padding:10px 14px"
    script = files(__package__).joinpath("player.js").read_text("utf-8")
    return View(
        f'<div class="minibpe-player" style="{style}">{details}{parts.note(remark)}</div>'
        f"<script>{script}</script>",
        "\n".join(filter(None, [*(line for _, _, line in frames), remark])),
    )


class Painter:
    """Draws textbook ids. A byte is grey, and a merged token keeps one colour throughout."""

    def __init__(self, vocab: Mapping[int, bytes], real_ids: Mapping[bytes, int] | None = None):
        self.vocab, self._real_ids = vocab, real_ids

    def real_id(self, i: int) -> int:
        return self._real_ids[self.vocab[i]] if self._real_ids else i

    def chip(self, i: int, fill: str = "") -> str:
        fill = fill or (parts.GREY if i < 256 else parts.colour(i))
        return parts.chip(self.vocab[i], fill, f"id {self.real_id(i)}")

    def with_id(self, i: int) -> str:
        return parts.stack(self.chip(i), parts.small(self.real_id(i)))

    def pair(self, pair: Pair) -> str:
        return f"{self.chip(pair[0])} {self.chip(pair[1])}"

    def equation(self, pair: Pair, new_id: int) -> tuple[str, str]:
        """A merge in HTML and in plain text."""
        left, right, new = (parts.joined([self.vocab[i]]) for i in (*pair, new_id))
        shown_id = f"id {self.real_id(new_id)}"
        return (
            f"{self.chip(pair[0])} + {self.chip(pair[1])} → {self.chip(new_id)} {shown_id}",
            f"{left} + {right} → {new} ({shown_id})",
        )

    def text(self, pieces: Iterable[list[int]], marked: Pair | None = None) -> str:
        """Each piece is a group, and each place where `marked` will merge gets a box."""
        box = ""
        if marked:
            inside = " ".join(self.chip(i, parts.ACCENT_FILL) for i in marked)
            style = f"border:2px solid {parts.ACCENT};border-radius:5px;display:flex;gap:2px"
            box = f'<b class="minibpe-marked" style="{style}">{inside}</b>'
        groups = []
        for ids in pieces:
            chips = (
                box if i < 0 else self.chip(i) for i in (merge(ids, marked, -1) if marked else ids)
            )
            groups.append(parts.row(chips, "4px 2px", "center"))
        return f'<div style="font-size:1.1em">{parts.row(groups, "6px 12px", "center")}</div>'

    def plain(self, pieces: Iterable[list[int]]) -> str:
        return "  ".join(parts.joined(self.vocab[i] for i in ids) for ids in pieces)
