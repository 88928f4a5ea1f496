import pytest

from ctxsieve.errors import ConfigError
from ctxsieve.workspace.settings import load_settings

HEAD = '# ours\nmodel = "gpt-5"\n\n'


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ('[privacy]\npath = ["a"]', 5, "privacy.path is not a setting; did you mean paths?"),
        ('[privacy]\nenv = [\n"A",\n]\n\n# b\nPaths = [\n"a",\n]', 10, "did you mean paths?"),
        ("[histroy]\nthreshold = 1", 4, "did you mean history?"),
        ("[alerts]\nspend-limit = 1", 5, "did you mean spend_limit?"),
        ('paths = ["a"]', 4, "did you mean paths under [privacy]?"),
        ('[alerts]\nmodel = "a"', 5, "did you mean model above the first table?"),
        ('[prices."a.b"]\noutput = 1\ninptu = 2', 6, "did you mean input?"),
        ("[prices.a]\noutput = 1", 4, "prices.a.input is missing"),
        ("[budgets]\nzzz = 1", 5, "those known here are main"),
        ('history.mode = "never"', 4, "history.mode: Input should be 'auto'"),
        ('[privacy]\nenv = ["A", 1]', 5, "privacy.env: Input should be a valid string"),
        ("[privacy]\n\npublic = []", 6, "privacy.public belongs in"),
        ("[alerts]\nspend_limit = = 1\n\n", 5, "is not valid TOML"),
        ('[privacy]\npaths = ["a",\n\n', 5, "is not valid TOML"),
    ],
)
@pytest.mark.parametrize(("ending", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-16")])
def test_a_fault_has_its_line_and_advice(workspace, home, text, line, said, ending, encoding):
    file = workspace / ".ctxsieve.toml"
    file.write_text(HEAD + text, encoding, newline=ending)
    with pytest.raises(ConfigError) as raised:
        load_settings([workspace], {"CTXSIEVE_HOME": str(home)})
    assert (raised.value.file, raised.value.line) == (str(file), line)
    assert said in str(raised.value)
