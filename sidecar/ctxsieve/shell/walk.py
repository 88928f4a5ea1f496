"""Goes through a syntax tree in the order of running, and notes each simple command."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from ctxsieve.shell.command import Command, Script, joined
from ctxsieve.shell.programs import VARIABLE_READERS
from ctxsieve.shell.syntax import Document, Syntax, as_string
from ctxsieve.shell.words import Value, Words, sources_of
from ctxsieve.shell.wrappers import is_foreign, nested_script, unwrapped
from ctxsieve.text.patterns import lazy_regex

if TYPE_CHECKING:
    from tree_sitter import Node

Printers = tuple[Command, ...]  # the commands that write to a statement's standard output

_SIMPLE = ("command", "declaration_command", "unset_command", "variable_assignments")
_WORDS = ("word", "string", "raw_string", "concatenation", "expansion", "simple_expansion")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_REDIRECTS = ("file_redirect", "herestring_redirect", "heredoc_redirect")
_NO_FILE = lazy_regex(r"/dev/(?:null|stdout|stderr|stdin|tty|fd/\d+)|\$null|nul|>\(.*", re.I | re.S)
_EXISTS = lazy_regex(r"""(! )?(?:test|\[\[?) (! )?-[efs] ["']?([^\s"']+)["']?(?: \]\]?)?""")
_DEEPEST = 8  # shells within shells


@dataclass(frozen=True, slots=True)
class _Setting:
    """What a statement hands down to the commands in it."""

    outputs: tuple[str, ...] = ()
    piped: bool = False
    inputs: tuple[str, ...] = ()
    truncated: tuple[str, ...] = ()
    documents: tuple[str, ...] = ()
    captured: bool = False
    silenced: bool = False
    missing: tuple[str, ...] = ()
    fed_by: Printers = ()


@dataclass(slots=True)
class _Run:
    """What all the shells of one script share."""

    commands: list[Command] = field(default_factory=list)
    nested: list[str] = field(default_factory=list)
    variables: dict[str, Value] = field(default_factory=dict)
    folders: tuple[str, str] = ("", "")  # the current one, and the one before
    understood: bool = True


def read_script(script: str, foreign: bool) -> Script:
    run = _Run()
    try:
        if script.strip():
            _Walk(script, foreign or is_foreign(script), run, 0).script(_Setting())
    except RecursionError:
        run.understood = False
    return Script(tuple(run.commands), tuple(run.nested), run.understood)


class _Walk:
    def __init__(self, script: str, foreign: bool, run: _Run, depth: int) -> None:
        self._syntax = Syntax(script.replace("\\", "/") if foreign else script)
        self._foreign, self._run, self._depth = foreign, run, depth
        self._words = Words(self._syntax, run.variables, self._substitution)

    def script(self, setting: _Setting) -> Printers:
        printers = self._statement(self._syntax.root, setting)
        self._run.understood &= self._syntax.complete and self._words.understood
        return printers

    def _statement(
        self, node: "Node", setting: _Setting, redirects: Sequence["Node"] = ()
    ) -> Printers:
        kind, children = node.type, node.named_children
        if kind in _SIMPLE:
            return self._simple(node.children, setting, redirects)
        if kind in ("variable_assignment", *_REDIRECTS):
            return self._simple([node], setting, redirects)
        if kind == "redirected_statement":
            own = [*(it for it in children if it.type in _REDIRECTS), *redirects]
            body = node.child_by_field_name("body")
            return self._statement(body, setting, own) if body else self._simple([], setting, own)
        # The grammar hangs a redirection on a whole list or pipeline; it belongs to the last part.
        children = [child for child in children if child.type != "comment"]
        if kind == "pipeline" and children:
            fed_by = setting.fed_by
            for child in children[:-1]:
                into_pipe = replace(setting, outputs=(), silenced=False, piped=True, fed_by=fed_by)
                fed_by = self._statement(child, into_pipe)
            return self._statement(children[-1], replace(setting, fed_by=fed_by), redirects)
        if kind == "list" and len(children) == 2:
            first = self._statement(children[0], setting)
            passed = any(child.type == "&&" for child in node.children)
            second = self._after_test(children[0], passed, setting)
            return first + self._statement(children[1], second, redirects)
        if kind == "negated_command" and children:
            return self._statement(children[0], setting, redirects)
        if kind in _WORDS or kind in _SUBSTITUTIONS:
            self._words.value(node)
            return ()
        return self._compound(node, children, self._redirected(setting, redirects)[0])

    def _compound(self, node: "Node", children: list["Node"], setting: _Setting) -> Printers:
        folders = self._run.folders
        if node.type == "for_statement" and (name := node.child_by_field_name("variable")):
            values = self._words.of(node.children_by_field_name("value"))
            texts = tuple(text for value in values for text in value.texts)
            self._run.variables[self._text(name)] = Value(texts or ("$@",), sources_of(values))
            children = children[-1:]
        printers: list[Command] = []
        tests = [it for it in node.children_by_field_name("condition") if it.is_named]
        is_guarded = node.type == "if_statement" and len(tests) == 1
        then = self._after_test(tests[0], True, setting) if is_guarded else setting
        for child in children:
            printers += self._statement(child, setting if child.type.endswith("_clause") else then)
        if node.type == "subshell":
            self._run.folders = folders
        return tuple(printers)

    def _after_test(self, test: "Node", passed: bool, setting: _Setting) -> _Setting:
        """As in `[ -f .env ] || cp .env.example .env`, which replaces nothing."""
        if test.type == "list" and re.fullmatch(r"cd \S+", self._text(test.children[0])):
            test = test.children[-1] if test.children[1].type == "&&" else test
        found = (
            _EXISTS.fullmatch(self._text(test)) if test.end_byte - test.start_byte < 300 else None
        )
        if found and (bool(found[1]) != bool(found[2])) == passed:
            return replace(setting, missing=(*setting.missing, self._located(found[3])))
        return setting

    def _simple(
        self, nodes: Iterable["Node"], setting: _Setting, more: Sequence["Node"]
    ) -> Printers:
        assigned: list[Value] = []
        spelled, redirects = [], []
        for node in nodes:
            if node.type in _REDIRECTS:
                redirects.append(node)
            elif node.type == "variable_assignment":
                assigned.append(self._assign(node))
            elif node.type == "subshell":  # `time (...)`
                self._statement(node, setting)
            elif node.type != "comment":
                spelled.append(node)
        values = self._words.of(spelled)
        setting, further = self._redirected(setting, [*redirects, *more])
        values += further
        words, exported = unwrapped([text for value in values for text in value.texts])
        for name, _, text in (assignment.partition("=") for assignment in exported):
            self._run.variables[name] = Value((text,))
        command = Command(
            tuple(words),
            setting.outputs,
            setting.piped,
            inputs=setting.inputs,
            truncated=setting.truncated,
            documents=setting.documents,
            assignments=(*(text for value in assigned for text in value.texts), *exported),
            folder=self._run.folders[0],
            captured=setting.captured,
            silenced=setting.silenced,
            missing=setting.missing,
            foreign=self._foreign,
            fed_by=setting.fed_by,
            substituted=sources_of(values),
        )
        if nested := nested_script(command):
            script, foreign = nested
            if script not in " ".join(command.words):  # it was its input
                setting = replace(setting, documents=(), fed_by=())
            return self._nested(script, foreign or self._foreign, setting)
        self._run.commands.append(command)
        self._apply(command)
        return (command,)

    def _assign(self, node: "Node") -> Value:
        name, given = node.child_by_field_name("name"), node.child_by_field_name("value")
        value = self._words.value(given) if given else Value(("",))
        variable = self._text(name).partition("[")[0] if name else ""
        self._run.variables[variable] = value if value.texts else Value(("",))
        return Value(tuple(f"{variable}={text}" for text in value.texts))

    def _apply(self, command: Command) -> None:
        """What a command changes for those after it."""
        now, before = self._run.folders
        if command.program in ("cd", "pushd", "popd", "set-location", "push-location"):
            target = command.words[-1] if command.words[1:] else "~"
            if target == "-" or command.program == "popd":
                self._run.folders = before, now
            else:  # a folder that only the shell can work out is most often the project's
                is_known = not re.match(r"`|\$(?!\{?HOME\b)", target)
                self._run.folders = joined(now, target) if is_known else "", now
        elif command.program in VARIABLE_READERS:
            for name in (*filter(str.isidentifier, command.words[1:]), "REPLY", "MAPFILE"):
                self._run.variables[name] = Value((f"${name}",), (command,))

    def _redirected(
        self, setting: _Setting, nodes: Iterable["Node"]
    ) -> tuple[_Setting, list[Value]]:
        """Also returns the command's further words, which the grammar takes for destinations."""
        further: list[Value] = []
        for node in nodes:
            sign = next((it for it in node.children if not it.is_named), node)
            named = [it for it in node.named_children if it.type != "file_descriptor"]
            values = self._words.of(named)
            if document := self._syntax.documents.get(sign.start_byte):
                values[:1] = [self._document(document)]
            if not values:
                continue
            target, further = values[0], further + values[1:]
            files = tuple(text for text in target.texts if not _NO_FILE.fullmatch(text))
            stream = self._syntax.text(node.start_byte, sign.start_byte).strip()
            if document or sign.type == "<<<":
                setting = replace(setting, documents=target.texts, fed_by=target.sources)
            elif sign.type == "<":
                setting = replace(setting, inputs=files, fed_by=target.sources)
            elif sign.type in (">", ">>", ">|", "&>", "&>>", ">&"):
                files = tuple(it for it in files if sign.type != ">&" or not it.isdigit())
                if target.texts[:1] and target.texts[0].startswith(">("):  # no one can tell where
                    setting = replace(setting, truncated=setting.truncated + target.texts)
                elif not sign.type.endswith(">>"):
                    setting = replace(setting, truncated=setting.truncated + files)
                if stream in ("", "1") and files:
                    setting = replace(setting, outputs=files)
                elif stream in ("", "1") and target.texts == ("/dev/null",):
                    setting = replace(setting, silenced=True)
        return setting, further

    def _document(self, document: Document) -> Value:
        body = self._syntax.text(document.start, document.end)
        if not document.expands or not re.search("[$`]", body):
            return Value((body,))
        # As an assignment, so that the string is not taken for a program's name.
        _Walk(f"_={as_string(body)}", False, self._run, self._depth + 1).script(_Setting())
        value = self._run.variables.pop("_", Value((body,)))
        return replace(value, texts=tuple(dict.fromkeys((body, *value.texts))))

    def _substitution(self, node: "Node") -> Printers:
        text, folders = self._text(node).strip(), self._run.folders
        setting = _Setting(captured=not text.startswith(">("))
        if text.startswith("`") and "\\" in text:
            return self._nested(re.sub(r"\\([\\`$])", r"\1", text[1:-1]), self._foreign, setting)
        printers = self._compound(node, node.named_children, setting)
        self._run.folders = folders
        return printers

    def _nested(self, script: str, foreign: bool, setting: _Setting) -> Printers:
        self._run.nested.append(script)
        if self._depth >= _DEEPEST or len(self._run.nested) > 200:
            self._run.understood = False
            return ()
        folders = self._run.folders
        printers = _Walk(script, foreign, self._run, self._depth + 1).script(setting)
        self._run.folders = folders
        return printers

    def _located(self, path: str) -> str:
        return joined(self._run.folders[0], path)

    def _text(self, node: "Node") -> str:
        return self._syntax.text(node.start_byte, node.end_byte)
