"""Text is bytes."""

from collections.abc import Callable

from minibpe.course.exercise import exercise


@exercise(
    "recall",
    hints=["Take one character at a time. The space is one too.", "ñ is two bytes, and 猫 three."],
    mistakes={
        "You counted characters. Some of them take several bytes.": 5,
        "You are one short. Did you count the space, and both bytes of ñ?": 7,
    },
)
def utf8_length() -> int:
    """a, o and the space are one byte each, ñ is two, and 猫 is three."""
    return len("año 猫".encode())


@exercise(
    "build",
    hints=[
        "Look again at the table of first bytes. You need three comparisons.",
        "Below 128 is one byte, below 224 is two, and below 240 is three.",
    ],
    cases=lambda: [(c.encode()[0],) for c in "a\x7fé\x80\u07ff\u0800猫\uffff🦉\U0010ffff"],
    mistakes={
        "You stop at three bytes, but emoji take four.": lambda b: 1 + (b >= 128) + (b >= 224),
        "Your boundaries are off by one: 224 and 240 each start a longer character.": (
            lambda b: 1 + (b >= 128) + (b > 224) + (b > 240)
        ),
    },
)
def character_length(first_byte: int) -> int:
    if first_byte < 128:
        return 1
    if first_byte < 224:
        return 2
    return 3 if first_byte < 240 else 4


def _breaks_the_decoder(text: str) -> str | None:
    if text.isascii():
        return "Every character here is one byte, so the decoder gets it right."
    return None if len(text) == 1 else "That breaks it. Now find the shortest text that does."


@exercise(
    "investigate",
    hints=["When is one byte not a whole character?", "One character beyond ASCII is enough."],
    judge=_breaks_the_decoder,
    mistakes={"Capitals are ASCII too.": "A", "Only one of these letters matters.": "café"},
)
def breaking_text() -> str:
    """Neither byte of é means anything alone."""
    return "é"


def _waits_for(length: int) -> Callable[[bytes, int], tuple[str, bytes]]:
    def step(waiting: bytes, byte: int) -> tuple[str, bytes]:
        data = waiting + bytes([byte])
        done = data.isascii() or len(data) >= length
        return (data.decode(errors="replace"), b"") if done else ("", data)

    return step


@exercise(
    "build",
    hints=[
        "First add the byte: waiting + bytes([byte]).",
        "Its first byte says how long the character is. Either you have that many, or you wait.",
    ],
    reminder="One byte is bytes([byte]). Without the square brackets, you get that many zeros.",
    cases=lambda: [(c[:i], c[i]) for c in map(str.encode, "aé猫🦉") for i in range(len(c))],
    mistakes={
        "You decode each byte as it comes, without waiting for the rest.": _waits_for(1),
        "You wait for two bytes, but a character can have three or four.": _waits_for(2),
    },
)
def feed(waiting: bytes, byte: int) -> tuple[str, bytes]:
    waiting += bytes([byte])
    length = 1 + (waiting[0] >= 128) + (waiting[0] >= 224) + (waiting[0] >= 240)
    return (waiting.decode(), b"") if len(waiting) == length else ("", waiting)
