"""Why models can't spell."""

from minibpe import train
from minibpe.course.differences import split_difference
from minibpe.course.exercise import exercise
from minibpe.course.materials import read


@exercise(
    "recall",
    hints=["Which piece usually takes the space between two words?", "Here no word follows it."],
    mistakes={
        "A space joins the word after it, never the word before.": ["The", " sky", " is "],
        "The last space is still there. Nothing is deleted.": ["The", " sky", " is"],
    },
)
def prompt_pieces() -> list[str]:
    """With no word after it, the space is a piece by itself."""
    return ["The", " sky", " is", " "]


def _groups_from_the_right(source: str) -> str | None:
    samples = [["12"], ["123"], ["1", "234"], ["12", "345", "678"], ["1", "000", "+", "25"]]
    return split_difference(source, samples)


@exercise(
    "build",
    hints=[
        "Match one to three digits, but only where the digits that remain divide into threes.",
        r"(?=...) looks ahead without taking. (?:\d{3})* is any number of threes, and (?!\d) ends them.",
    ],
    judge=_groups_from_the_right,
    mistakes={
        "This groups from the left, as GPT-4 does.": r"\d{1,3}",
        "$ is the end of the whole text. You need the end of the number.": r"\d{1,3}(?=(?:\d{3})*$)",
    },
)
def thousands_pattern() -> str:
    """Take up to three digits, if whole threes and then no digit follow."""
    return r"\d{1,3}(?=(?:\d{3})*(?!\d))"


def _plants_a_glitch(extra: str) -> str | None:
    if len(extra) > 150:
        return f"That is {len(extra)} characters. You have 150."
    story = read("lighthouse.txt")
    tok = train([story, extra], 500)
    unseen = [
        token for token in tok.vocab.values() if token not in story.encode() and len(token) > 1
    ]
    if not unseen:
        return "It learned nothing new. Your text's pairs must be more frequent than the story's."
    longest = max(unseen, key=len)
    if len(longest) >= 10:
        return None
    return f"The longest token that the story lacks is {longest!r}. Aim for 10 bytes."


@exercise(
    "investigate",
    hints=[
        "A word becomes one token if it is frequent, and only if it is one piece.",
        "Invent a name of ten letters, with a space before it, and repeat it a dozen times.",
    ],
    judge=_plants_a_glitch,
    mistakes={
        "Once is not enough: its pairs must outnumber the story's.": " Quixblorfy",
        "The pattern parts letters from digits, so this can't be one token.": " user12345678" * 11,
    },
)
def planted_text() -> str:
    """Twelve copies outrank most of the story's own pairs."""
    return " Quixblorfy" * 12
