"""Reads the texts out of one JSON item, and writes changed ones back where they stood.

Nothing else in the item is rebuilt, which is what makes reading and writing lossless.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

from ctxsieve.errors import InputError
from ctxsieve.text import jsontext
from ctxsieve.transcript import Kind, Message, Part, Role

Json = dict[str, Any]
Headers = list[tuple[str, str]]
Path = tuple[str | int, ...]

_GONE = object()


@dataclass(frozen=True, slots=True, eq=False)
class Place:
    path: Path  # of the text
    block: Path  # what goes when the part is dropped
    encoded: bool = False  # the part's text is the JSON of the value there
    fields: tuple[str, ...] = ()  # or the JSON of just these fields of the object there


@dataclass(slots=True)
class Wire:
    """A message as it came."""

    item: Json
    parts: tuple[Part, ...]
    patch: tuple[tuple[Part, ...], Json] | None = None  # the last parts written, and the result


class ItemReader:
    """Collects the parts of one item. Errors name the position and never the content."""

    def __init__(self, item: Any, name: str) -> None:
        self._name = name
        self._parts: list[Part] = []
        self.item: Json = self.expect(item, dict, ())

    def expect(self, value: Any, kind: type, path: Path) -> Any:
        if not isinstance(value, kind):
            wanted = {"dict": "an object", "list": "a list", "str": "a string"}[kind.__name__]
            raise self.error(path, f"must be {wanted}")
        return value

    def error(self, path: Path, problem: str) -> InputError:
        steps = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
        return InputError(f"{self._name}{steps} {problem}")

    def string(self, owner: Json, path: Path, key: str) -> str:
        return str(self.expect(owner.get(key), str, (*path, key)))

    def objects(self, value: Any, path: Path) -> Iterator[tuple[Path, Json]]:
        for index, element in enumerate(self.expect(value, list, path)):
            yield (*path, index), self.expect(element, dict, (*path, index))

    def text(self, kind: Kind, value: Any, path: Path, block: Path, **about: Any) -> None:
        text = self.expect(value, str, path)
        self._parts.append(Part(kind, text, place=Place(path, block), **about))

    def json(self, kind: Kind, value: Any, path: Path, block: Path, **about: Any) -> None:
        place = Place(path, block, encoded=True)
        self._parts.append(Part(kind, jsontext.dumps(value), place=place, **about))

    def absent(self, kind: Kind, block: Path, **about: Any) -> None:
        """A result without content still answers its call."""
        self._parts.append(Part(kind, "", place=Place((), block), **about))

    def rest(
        self,
        owner: Json,
        path: Path,
        known: Collection[str],
        call_id: str = "",
        kind: Kind = Kind.OTHER,
        tool: str = "",
        signed: bool = False,
    ) -> None:
        """The fields that the provider's reader has no name for, so that they are redacted too."""
        unknown = {
            key: value
            for key, value in owner.items()
            if key not in known and value and isinstance(value, str | list | dict)
        }
        if unknown:
            text = jsontext.dumps(dict(sorted(unknown.items())))
            place = Place(path, path, encoded=True, fields=tuple(unknown))
            self._parts.append(Part(kind, text, call_id, tool, signed=signed, place=place))

    def message(self, role: Role) -> Message:
        parts = tuple(self._parts)
        return Message(role, parts, Wire(self.item, parts))


def objects(value: Any) -> list[Json]:
    """The objects in what may be a list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def patched(message: Message, text_block: Callable[[str], Json] = text_block) -> Json | None:
    """The message's item with its parts as they are now; None when no part is left."""
    wire: Wire = message.wire
    if message.parts is wire.parts:
        return wire.item
    if wire.parts and not message.parts:
        return None
    if wire.patch is None or wire.patch[0] is not message.parts:
        wire.patch = message.parts, _patch(wire, message.parts, text_block)
    return wire.patch[1]


def _patch(wire: Wire, parts: tuple[Part, ...], text_block: Callable[[str], Json]) -> Json:
    now = {part.place: part for part in parts}
    item: Any = wire.item
    dropped: set[Path] = set()
    replaced: list[tuple[Path, Json]] = []
    for old in wire.parts:
        place: Place = old.place
        new = now.get(place)
        if new is None:
            dropped.add(place.block)
        elif new.kind is not old.kind:
            replaced.append((place.block, text_block(new.text)))
        elif new.text != old.text:
            item = _changed(item, place.path, _value(item, place, new.text))
    for path, block in replaced:
        item = _changed(item, path, block)
    # From the back, so that list positions stay valid.
    for path in sorted(dropped - {()}, reverse=True):
        item = _changed(item, path, _GONE)
    return dict(item)


def _value(item: Any, place: Place, text: str) -> Any:
    if not place.encoded:
        return text
    value = jsontext.loads(text)
    if not place.fields:
        return value
    for step in place.path:
        item = item[step]
    return {
        key: old for key, old in item.items() if key not in place.fields or key in value
    } | value


def _changed(container: Any, path: Path, value: Any) -> Any:
    if not path:
        return value
    copy = container.copy()
    inner = _changed(container[path[0]], path[1:], value)
    if inner is _GONE:
        del copy[path[0]]
    else:
        copy[path[0]] = inner
    return copy
