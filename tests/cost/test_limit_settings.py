import pytest

from ctxsieve.errors import ConfigError
from ctxsieve.workspace.settings import Limits, load_settings


def limits(folder, own, shared):
    (folder / "settings.toml").write_text(f"[limits]\n{own}\n")
    (folder / ".ctxsieve.toml").write_text(f"[limits]\n{shared}\n")
    return load_settings([folder], {"CTXSIEVE_HOME": str(folder)}).limits


@pytest.mark.parametrize(
    ("own", "shared", "expected"),
    [
        ("session_dollars = 5", "session_dollars = 2.5", {"session_dollars": 2.5}),
        ("session_dollars = 5", "session_dollars = 500", {"session_dollars": 5}),
        ("day_dollars = 0", "day_dollars = 9", {"day_dollars": 0}),
        ("day_dollars = 20", "session_dollars = 3", {"day_dollars": 20, "session_dollars": 3}),
        ("", "", {}),
    ],
)
def test_the_lower_limit_wins(tmp_path, own, shared, expected):
    assert limits(tmp_path, own, shared) == Limits(**expected)


@pytest.mark.parametrize("value", ["-1", "nan", "inf", "true", '"$5"'])
def test_a_limit_is_an_amount(tmp_path, value):
    with pytest.raises(ConfigError, match=r"limits\.day_dollars"):
        limits(tmp_path, "", f"day_dollars = {value}")
