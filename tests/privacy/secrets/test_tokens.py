"""Every row of the table finds tokens drawn from its own pattern."""

import random
import re
import string
from re import _parser as parser

import pytest

from ctxsieve.privacy.secrets import Detector
from ctxsieve.privacy.secrets.formats import AMBIGUOUS, DISTINCTIVE
from tests.fakes import fake_key, noise

ROWS = [row[:2] for row in (*DISTINCTIVE, *AMBIGUOUS)]

CATEGORIES = {
    parser.CATEGORY_WORD: string.ascii_letters + string.digits,
    parser.CATEGORY_DIGIT: string.digits,
}


def members(kind, argument):
    if kind is parser.RANGE:
        return "".join(map(chr, range(argument[0], argument[1] + 1)))
    return chr(argument) if kind is parser.LITERAL else CATEGORIES[argument]


def drawn(parts, dice):
    text = ""
    for kind, argument in parts:
        if kind is parser.LITERAL:
            text += chr(argument)
        elif kind is parser.IN:
            text += dice.choice("".join(members(*member) for member in argument))
        elif kind is parser.BRANCH:
            text += drawn(dice.choice(argument[1]), dice)
        elif kind is parser.SUBPATTERN:
            text += drawn(argument[-1], dice)
        elif kind is parser.MAX_REPEAT:
            least, most, part = argument
            text += "".join(drawn(part, dice) for _ in range(min(most, least + 2)))
    return text


@pytest.mark.parametrize(("kind", "pattern"), ROWS, ids=[kind for kind, _ in ROWS])
def test_a_row_finds_its_tokens(kind, pattern):
    pattern = pattern.replace("[:alnum:]", "A-Za-z0-9").replace("[:xdigit:]", "0-9a-fA-F")
    for seed in range(5):
        token = drawn(parser.parse(pattern), random.Random(seed))
        match = re.fullmatch(pattern, token)
        if not match:  # drawn with a hyphen before a word boundary
            continue
        start, end = match.span(match.re.groups)
        for before in ("", "see ", "line\\n"):
            [secret] = Detector().find(f"{before}{token} then")
            assert (secret.start, secret.end) == (len(before) + start, len(before) + end)
            assert secret.kind == kind


def test_samples_from_manuals_are_not_tokens():
    samples = (
        "ghp_" + "x" * 36,
        "AKIA" + "IOSFODNN7EXAMPLE",
        "sk-proj-" + "your-key-goes-right-here",
    )
    assert [Detector().find(sample) for sample in samples] == [[], [], []]


@pytest.mark.parametrize("prefix", ["acme_sk_", "acme_live_", "zed-pat-", "acme_api_key_v2_"])
def test_an_unknown_issuer_that_labels_its_tokens(prefix):
    token = prefix + noise(36)
    [secret] = Detector().find(f"saw {token}.")
    assert (secret.start, secret.end) == (4, 4 + len(token))


def test_an_ambiguous_prefix_counts_only_on_its_own():
    vault, square = "s." + noise(24), "EAAA" + noise(40)
    assert len(Detector().find(f"{vault} {square}")) == 2
    certificate = fake_key("CERTIFICATE").split("\n")
    certificate.insert(-2, square)
    for text in (f"{vault}(1)", f"this.{vault}", f"assets/{square}.js", "\n".join(certificate)):
        assert Detector().find(text) == []
