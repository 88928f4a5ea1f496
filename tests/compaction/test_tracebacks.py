import sys
from pathlib import Path

import pytest

from ctxsieve.actions import shell_action
from ctxsieve.session.digest import result_digest
from tests.compaction.support import check, run, sent

LAYERS = ["checkout", "price", "discount", "coupon", "lookup"]
PADDING = "".join(f"    unrelated_{n} = {n}\n" for n in range(25))
SHOP = "import json\n" + "".join(
    f"def {name}(code):\n{PADDING}    return {callee}(code)\n"
    for name, callee in zip(LAYERS, [*LAYERS[1:], "json.loads"], strict=True)
)
TABLE = "".join(f"    ('{code}', 'a remark on case {n}'),\n" for n, code in enumerate("xyz1234"))
TESTS = f"""import pytest, shop
@pytest.mark.parametrize(('code', 'remark'), [
{TABLE}])
def test_checkout(code, remark):
    shop.checkout(code)
def test_total():
    assert 50 == 42
"""


@pytest.fixture(scope="module")
def failing_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    (folder / "shop.py").write_text(SHOP)
    (folder / "test_shop.py").write_text(TESTS)

    def failing(style):
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
            return run(sys.executable, "-m", "pytest", f"--tb={style}")[0]

    return failing


@pytest.mark.parametrize("style", ["auto", "long", "short", "native"])
def test_one_whole_traceback_for_each_distinct_error(failing_run, style):
    text = failing_run(style)
    keeps = ["JSONDecodeError: Expecting value", "assert 50 == 42", "test_checkout[z-", "4 failed"]
    short = check(text, "pytest", keeps=keeps)
    assert [short.count(f"return {name}(code)") for name in LAYERS[1:]] == [1] * 4, short
    assert short.count("return json.loads(code)") == 1 and "'a remark on case 5')" not in short
    digest = result_digest(shell_action("pytest"), text, failed=False)
    assert "test_checkout[x-a remark on case 0]" in digest and "Expecting value" in digest
    assert "test_total: " in digest and "50 == 42" in digest
    assert "runner.py" not in digest and "decoder.py" not in digest


def test_an_exception_group_loses_its_library_frames(workspace):
    Path("app.py").write_text(
        "import asyncio, copy\n"
        "class Cart:\n    def __deepcopy__(self, memo): raise KeyError('sku')\n"
        "async def save(): copy.deepcopy([[[{1: Cart()}]]])\n"
        "async def main():\n    async with asyncio.TaskGroup() as g: g.create_task(save())\n"
        "asyncio.run(main())\n"
    )
    text, _ = run(sys.executable, "app.py")
    keeps = [
        "ExceptionGroup",
        "line 7, in <module>",
        "line 4, in save",
        "line 3",
        "KeyError: 'sku'",
    ]
    check(text, keeps=keeps, drops=["copy.py", "runners.py"])


@pytest.mark.parametrize(
    "frame",
    [
        '  File "shop/{0}.py", line {1}, in step{1}\n    step(order)',
        "    at step{1} (/shop/{0}.js:{1}:5)",
        "\tat shop.{0}.step{1}({0}.java:{1})",
        "   at Shop.{0}.Step{1}() in /shop/{0}.cs:line {1}",
        "\tfrom /shop/{0}.rb:{1}:in `step{1}'",
        "#{1} /shop/{0}.php({1}): step{1}()",
        "shop.step{1}(0x1)\n\t/shop/{0}.go:{1} +0x1d",
    ],
)
def test_a_deep_stack_in_a_noisy_log_stays_whole_and_once(frame):
    def stack(name):
        return "\n".join(frame.format(name, n) for n in range(1, 61))

    noise = "\n".join(f"served order {n}" for n in range(300))
    reports = (f"ERROR in {name}\n{stack(name)}\n{noise}" for name in ["cart", "bill", "cart"] * 2)
    short = sent(f"{noise}\n" + "\n".join(reports))
    assert short.count(stack("cart")) == short.count(stack("bill")) == 1
    assert "as in a traceback above" in short and len(short) < 14_000
