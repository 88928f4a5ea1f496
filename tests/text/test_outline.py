import re
from textwrap import dedent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxsieve.text.outline import code_sections, markdown_sections, split_lines


def check(text, expected, read=code_sections):
    """Each expected section is its kind, first line and last line, counted from 1."""
    for ending in ("\n", "\r\n"):
        lines = split_lines(dedent(text).lstrip("\n").replace("\n", ending))
        assert [(part.kind, part.start + 1, part.end) for part in read(lines)] == expected


def test_python():
    check(
        '''
        class Shop:
            async def buy(
                self, item
            ) -> None:
                query = """
        def not_a_function():
            pass
        """
        # a comment at the margin
                if item == '"""':
                    send(
                        query
                    )

        def unfinished(:
            return
        ''',
        [("class", 1, 13), ("function", 2, 13), ("function", 15, 16)],
    )


def test_typescript():
    check(
        """
        export default class Shop {
          private async buy<T>(item: T): Promise<void> {
            if (item) {
              items.forEach((each) => {
                send(each);
              });
            } else {
              stop();
            }
          }
        }
        export const total = async (cart: Cart) => {
          return 1;
        };
        const table = {
          a: 1,
        };
        """,
        [("class", 1, 11), ("function", 2, 10), ("function", 12, 14)],
    )


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("func (s *Shop) Buy() error {\n\treturn nil\n}", "function"),
        ("type Shop struct {\n\tname string\n}", "class"),
        ("pub(crate) async fn buy<T>()\nwhere\n    T: Item,\n{\n    go()\n}", "function"),
        ("impl<T> Shop<T> {\n    const A: u8 = 1;\n}", "class"),
        ("static int *buy(int item)\n{\n#ifdef A\n    return 0;\n#endif\n}", "function"),
        ("public List<Item> buy(int n) throws E {\n    return null;\n}", "function"),
        ("class Shop {\npublic:\n    int a;\n};", "class"),
        ("def buy\n  1\nend", "function"),
        ("local function buy()\n  return 1\nend", "function"),
        ("buy() {\n  echo\n}", "function"),
    ],
)
def test_other_languages(source, kind):
    check(f"{source}\n\nafter\n", [(kind, 1, source.count("\n") + 1)])


def test_markdown():
    check(
        """
        ---
        title: Not a heading
        ---
        # One
        ````sh
        # a comment
        ```
        ````
        ## Two
        #hashtag

        Three
        -----
        # Four
        text""",
        [("section", 4, 13), ("section", 9, 11), ("section", 12, 13), ("section", 14, 15)],
        markdown_sections,
    )


PIECES = [
    "def f():",
    "f() {",
    "}",
    ")",
    "# h",
    "```",
    "---",
    "a",
    '"""',
    " ",
    "\n",
    "\r",
    "\f",
    "\u2028",
]


@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join))
def test_sections_nest_within_the_lines_that_an_editor_sees(text):
    lines = split_lines(text)
    assert "".join(lines) == text
    assert len(lines) == len(re.split(r"\r\n|\r|\n", text))
    for sections in (code_sections(lines), markdown_sections(lines)):
        for index, part in enumerate(sections):
            assert 0 <= part.start < part.end <= len(lines)
            assert all(c.start >= part.end or c.end <= part.end for c in sections[index + 1 :])
