"""convert and fetch."""

import os
from pathlib import Path

import click

from minibpe import Tokenizer, formats, pretrained
from minibpe.cli import common
from minibpe.cli.common import PATH, check_free, tell
from minibpe.formats.files import write_files


@click.command()
@common.tokenizer_argument
@click.argument("target")
@common.format_option
@common.special_token_options
@common.force_option
def convert(
    tok: Tokenizer,
    target: str,
    format: str | None,
    special_tokens: list[str],
    roles: dict[str, str],
    force: bool,
) -> None:
    """Save a tokenizer in another format, with the same ids.

    \b
    Examples:
      minibpe convert tok.json tok.tiktoken
      minibpe convert gpt4 model/ --format json
      minibpe convert gpt2 chat.json --special-token "<|im_start|>" --special-token "<|im_end|>"
    """
    tok = tok.with_special_tokens(special_tokens).with_roles(**roles)
    check_free(formats.render(tok, target, format), force)
    tok.save(target, format)
    tell(f"Saved {target}.")


@click.command()
@click.argument("names", nargs=-1, required=True)
@click.option(
    "-o", "--output", type=PATH, help="The folder. By default MINIBPE_VOCAB_DIR, or vocab."
)
@common.force_option
def fetch(names: list[str], output: Path | None, force: bool) -> None:
    """Fill a folder with vocabularies, for computers with no network.

    \b
    Example:
      minibpe fetch gpt2 gpt4 HuggingFaceTB/SmolLM2-135M-Instruct -o vocab
    """
    folder = output or Path(os.environ.get("MINIBPE_VOCAB_DIR") or "vocab")
    for name in names:
        files = {
            path: text
            for path, text in pretrained.offline_copy(name, folder).items()
            if not path.is_file() or path.read_bytes() != text.encode()
        }
        check_free(files, force)
        write_files(files)
        tell(f"{name}: {'saved' if files else 'already there'}")
    tell(f"To use them, set the environment variable MINIBPE_VOCAB_DIR to {folder.resolve()}")
