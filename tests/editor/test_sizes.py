import re
from pathlib import PurePath

from hypothesis import given
from hypothesis import strategies as st

from ctxsieve.editor.sizes import Meter
from ctxsieve.text.outline import split_lines


class WordCounter:
    """Like the real vocabulary, it joins a line end to the blank lines and slashes after it."""

    ready = True
    characters = 0

    def count(self, text):
        self.characters += len(text)
        return len(re.findall(r"\w+|[^\s\w]+[\n/]*|\s*\n|\s+", text))


def measure(meter, text):
    return meter.measure(PurePath("a.py"), text, split_lines(text))


@given(st.lists(st.tuples(st.sampled_from(["a{};", "// {}", " " * 9, ""]), st.integers(0, 999))))
def test_the_pieces_add_up_to_the_whole(parts):
    text = "\n".join(form.format(number + shift) for shift in range(20) for form, number in parts)
    assert measure(Meter(WordCounter()), text).file.tokens == WordCounter().count(text)


def test_an_edit_counts_only_what_is_near_it():
    text = "".join(f"def f{n}():\n    return {n}\n\n" for n in range(5000))
    counter = WordCounter()
    meter = Meter(counter)
    measure(meter, text)
    counter.characters = 0
    edited = text.replace("def f9():\n", "def f9():\n    one_more = line\n")
    assert measure(meter, edited) == measure(Meter(WordCounter()), edited)
    assert 0 < counter.characters < len(text) / 10
