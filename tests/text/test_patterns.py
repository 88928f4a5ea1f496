import ast
import re
from importlib import import_module
from pathlib import Path

import ctxsieve
from ctxsieve.text.patterns import LazyRegex, lazy_regex


def test_it_does_what_a_compiled_pattern_does():
    word = lazy_regex(r"b(a)r", re.I)
    assert word.sub(r"\1", "foo BAR") == "foo A" and word.search("foo BAR", 5) is None
    assert (word.pattern, word.groups) == ("b(a)r", 1)


def test_every_pattern_compiles_and_none_is_handed_to_re():
    package, checked = Path(ctxsieve.__file__).parent, 0
    for file in package.rglob("*.py"):
        if "lazy_regex(" not in (source := file.read_text("utf-8")):
            continue
        parts = file.relative_to(package.parent).with_suffix("").parts
        names = vars(import_module(".".join(parts).removesuffix(".__init__")))
        lazy = {name for name, value in names.items() if isinstance(value, LazyRegex)}
        checked += sum(names[name].groups >= 0 for name in lazy)
        for call in ast.walk(ast.parse(source)):
            if isinstance(call, ast.Call) and call.args and ast.unparse(call.func)[:3] == "re.":
                assert ast.unparse(call.args[0]) not in lazy, f"{file}:{call.lineno}"
    assert checked > 100
