"""A size estimate that errs on the high side, for text that must not pass a budget.

A tokenizer first splits text into words, numbers and runs of signs, and no token spans two of
those. Most are one token each. The patterns below add to that count for the ones that are not.
"""

import re

_PIECE = re.compile(
    r"[^\r\nA-Za-z0-9]?(?:[A-Z]*[a-z]+|[A-Z]+)|[0-9]{1,3}| ?[^\sA-Za-z0-9]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+",
    re.ASCII,
)
# Compiled when first used, since that would add to the start of every command.
_EXTRAS = {
    r"[a-z]{9}": 0.6,  # long words
    r"[a-z]{13}": 3.0,
    r"[A-Z]{2}": 0.7,
    r"[bcdfgjkmpqvwxz]{2}(?<!ck|ff|pp|mp|mm|dd|cc|xp|mb)": 1.0,  # letters that spell no word
    r"[jqz][^\Wesu_]|[^\We_]x|[aiuy][hjwy][b-df-hj-np-z]": 1.2,
    r"[A-Za-z][0-9][A-Za-z]{2}": 1.0,
    r"[a-z]{3}[aiou]\b": 0.9,  # endings that English lacks
    r"[!-/:-@\[-`{-~]{3}": 0.7,
    r"[^\sA-Za-z0-9_.(][A-Za-z]": 0.5,  # few signs share a token with the word after them
    r"\s{12}": 0.2,
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]": 1.0,
}
_BEYOND_ASCII = {
    r"[\x80-\u036f\u1e00-\u1eff]": 0.7,
    r"[\u0370-\u06ff\u0900-\u097f\u0e00-\u0e7f]": 0.35,
    r"[\u3000-\u30ff\u4e00-\u9fff\uac00-\ud7af\uff00-\uffef]": 0.95,
    r"[\u0700-\u08ff\u0980-\u0dff\u0e80-\u1dff\u1f00-\u2fff]": 2.0,
    r"[\u3100-\u4dff\ua000-\uabff\ud7b0-\ufeff]": 3.0,
    r"[\U00010000-\U0010ffff]": 3.0,
}
_MARGIN = 1.05


def most_tokens(text: str) -> float:
    extras = _EXTRAS if text.isascii() else _EXTRAS | _BEYOND_ASCII
    more = sum(len(re.findall(pattern, text)) * tokens for pattern, tokens in extras.items())
    return (len(_PIECE.findall(text)) + more) * _MARGIN
