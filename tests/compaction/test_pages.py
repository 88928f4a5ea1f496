import pytest

from ctxsieve.text.size import tokens_by_length
from tests.compaction.support import check, sent

SCRIPT = "<script>" + "track();" * 60 + "</script>"
CODE = "def brew(tea):\n    if tea:\n\n        return tea[0](1)"
TABLE = "<table><tr><th>Tea</th><th>Heat</th></tr><tr><td>Sencha</td><td>70</td></tr></table>"


def page(body, title="Tea"):
    return f"<!doctype html><html><head><title>{title}</title>{SCRIPT}</head><body>{body}</body>"


def test_a_page_becomes_markdown_with_code_tables_and_links():
    beside_numbers = f'<table><tr><td class="linenos">1</td><td><pre>{CODE}</pre></td></tr></table>'
    link = '<a href="https://tea.example/a_(b)" title="More">more</a>'
    short = sent(page(f"<nav>Menu</nav><h1>Tea</h1><p>See {link}.</p>{beside_numbers}{TABLE}"))
    assert short.startswith("# Tea\n\nSee [more](https://tea.example/a_(b)).")
    assert f"```\n{CODE}\n```" in short and "| Sencha | 70 |" in short
    assert "Menu" not in short and "track" not in short


def test_a_long_page_is_narrowed_to_the_question():
    sections = [f"<h2>Garden {n}</h2><p>{'The tea grows on a hill. ' * 20}</p>" for n in range(80)]
    sections.insert(55, f"<h2>Brewing</h2><p>Water is heated to suit the leaf.</p>{TABLE}")
    text = "HTTP/2 200\n\n" + page("".join(sections))
    short = check(text, "curl -i x", goal="How hot is Sencha brewed?", keeps=["HTTP/2 200"])
    assert "## Brewing" in short and "| Sencha | 70 |" in short and "other sections" in short
    assert tokens_by_length(short) < 900


def test_a_table_too_large_to_show_keeps_its_header_over_the_rows_that_matter():
    rows = "".join(f"<tr><td>blend{n}</td><td>{n}</td></tr>" for n in range(900))
    short = sent(page(TABLE.replace("</table>", rows + "</table>")), goal="heat for blend700")
    table = next(block for block in short.split("\n\n") if "| blend700 | 700 |" in block)
    assert table.startswith("| Tea | Heat |\n| --- | --- |\n")


@pytest.mark.parametrize(
    ("body", "title", "named"),
    [
        ('<div id="root"></div>', "Shop", "A JavaScript shell"),
        ("<noscript>You need to enable JavaScript.</noscript>", "Shop", "A JavaScript shell"),
        ("<p>Enable JavaScript and cookies to continue</p>", "Just a moment...", "A bot wall"),
        ("<h1>Verify you are human</h1>", "Shop", "A bot wall"),
    ],
)
def test_a_page_without_content_is_named_in_a_line(body, title, named):
    short = sent(page(body, title), "curl x")
    assert short.startswith(named) and title in short and "\n" not in short


def test_an_article_about_captchas_is_no_bot_wall():
    check(page("<p>A captcha tells people from programs.</p>" * 40), keeps=["A captcha tells"])
