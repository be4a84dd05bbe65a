"""Real vocabularies give the ids that their own libraries give."""

import hashlib
import json

import pytest
import regex
import tiktoken
import tokenizers
from tiktoken.load import load_tiktoken_bpe
from tiktoken_ext import openai_public

import minibpe
from minibpe import MinibpeError

from helpers import ROBERTA, SMOLLM2, VOCAB_DIR, hub_file, parity_texts, save, tiktoken_encoding


@pytest.mark.parametrize("name", ["r50k_base", "p50k_base", "cl100k_base", "o200k_base"])
def test_openai_ids_equal_tiktoken(name, real, monkeypatch):
    tok = real(name)

    def from_disk(url, expected_hash):
        return load_tiktoken_bpe(str(VOCAB_DIR / url.rpartition("/")[2]), expected_hash)

    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", from_disk)
    oracle = tiktoken.Encoding(**getattr(openai_public, name)())
    assert tok.vocab_size == oracle.n_vocab
    for text in [*parity_texts(), "a " + " b".join(oracle.special_tokens_set)]:
        assert tok.encode(text) == oracle.encode_ordinary(text)
        assert tok.encode(text, "all") == oracle.encode(text, allowed_special="all")


@pytest.mark.parametrize("name", ["openai-community/gpt2", ROBERTA, SMOLLM2, "qwen3"])
def test_hub_ids_equal_tokenizers(name, real):
    tok = real(name)
    oracle = tokenizers.Tokenizer.from_file(str(hub_file(name)))
    lacking = {bytes([byte]) for byte in range(256)} - set(tok.vocab.values())
    for text in [*parity_texts(), "a \n " + " b\t".join(tok.special_tokens)]:
        if lacking:
            unusable = [c for c in set(text) if any(byte in c.encode() for byte in lacking)]
            text = text.translate(dict.fromkeys(map(ord, unusable)))
        for part in regex.findall(r"(?s).{1,200000}", text):  # tokenizers is slow on one long text
            assert tok.encode(part, "all") == oracle.encode(part, add_special_tokens=False).ids


def test_gpt2_by_name_gives_the_published_files_and_ids(real, tmp_path):
    tok = real("gpt2")
    assert tok.merges == real("openai-community/gpt2").merges
    save(tok, tmp_path / "vocab.bpe")
    hashes = [hashlib.sha256(p.read_bytes()).hexdigest()[:16] for p in sorted(tmp_path.iterdir())]
    assert hashes == ["196139668be63f3b", "1ce1664773c50f3e"]  # as tiktoken lists them
    oracle = tiktoken_encoding(save(tok, tmp_path / "r.tiktoken"), openai_public.r50k_pat_str)
    for text in parity_texts():
        assert tok.encode(text) == oracle.encode_ordinary(text)


@pytest.mark.parametrize("with_ids", [True, False])
def test_gpt2_files_are_known_by_content(real, tmp_path, with_ids):
    save(real("gpt2"), tmp_path / "merges.txt")
    crlf = (tmp_path / "merges.txt").read_bytes().replace(b"\n", b"\r\n")
    (tmp_path / "merges.txt").write_bytes(b"\xef\xbb\xbf" + crlf + b"\r\n")
    if not with_ids:
        (tmp_path / "vocab.json").unlink()
    tok = minibpe.load(tmp_path)
    assert tok.encode("####<|endoftext|>", "all") == [4242, 50256]
    assert tok.vocab == real("gpt2").vocab


def test_smollm2(real):
    assert real(SMOLLM2).encode("x  1") == [104, 256, 33]
    assert real(SMOLLM2).roles["pad"] == "<|im_end|>"
    with pytest.raises(MinibpeError, match="0x04"):
        real(SMOLLM2).encode("!\x04!")


def test_roberta(real, tmp_path):
    tok = real(ROBERTA)
    assert tok.encode("a <mask> b", "all") == [102, 50264, 741]
    assert list(tok.encode_stream("a <mask> b", "all")) == [102, 50264, 741]
    assert (tok.bos_id, tok.eos_id) == (0, 2)
    with pytest.raises(MinibpeError, match="merge order"):
        tok.save(tmp_path / "r.tiktoken")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["cl100k_base", ROBERTA, SMOLLM2, "qwen3"])
def test_real_vocabularies_survive_json(name, real, tmp_path):
    tok = real(name).with_special_tokens(["<new>"])
    path = save(tok, tmp_path / "t.json")
    text = regex.sub(r"[\x00-\x08\x0e-\x1f]", "", parity_texts()[0]) + " ".join(tok.special_tokens)
    oracle = tokenizers.Tokenizer.from_file(str(path))
    theirs = oracle.encode(text, add_special_tokens=False).ids
    assert theirs == minibpe.load(path).encode(text, "all") == tok.encode(text, "all")
    assert json.loads(path.read_bytes())["version"] == "1.0"
