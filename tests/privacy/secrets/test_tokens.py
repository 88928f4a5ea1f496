"""Every row of the table finds tokens drawn from its own pattern."""

import random
import re
import string
from re import _parser as parser

import pytest

from ctxsieve.privacy.secrets import Detector
from ctxsieve.privacy.secrets.tokens import FORMATS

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


@pytest.mark.parametrize(("kind", "pattern"), FORMATS, ids=[kind for kind, _ in FORMATS])
def test_a_row_finds_its_tokens(kind, pattern):
    pattern = pattern.replace("[:alnum:]", "A-Za-z0-9")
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
