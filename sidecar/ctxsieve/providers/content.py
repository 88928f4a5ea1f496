"""Content that is a string or a list of blocks. The three formats' block types do not clash."""

from typing import Any

from ctxsieve.providers.wire import ItemReader, Json, Path, objects
from ctxsieve.transcript import Kind

STRUCTURE = ("type", "cache_control", "prompt_cache_breakpoint")
# Credentials that the caller hands the provider on purpose, for servers that it calls itself.
FOR_THE_PROVIDER = ("authorization", "authorization_token", "headers")
_TEXT_FIELD = {"text": "text", "input_text": "text", "output_text": "text", "refusal": "refusal"}
_MEDIA_HOLDER = {
    "image": "source",
    "document": "source",
    "image_url": "image_url",
    "input_audio": "input_audio",
    "file": "file",
    "audio": "source",
    "audio_url": "audio_url",
    "video_url": "video_url",
    "input_image": None,
    "input_file": None,
    "computer_screenshot": None,
}
_MEDIA_FIELDS = ("data", "url", "image_url", "file_data", "file_url", "audio_url")


def read_content(reader: ItemReader, content: Any, path: Path, kind: Kind, **about: Any) -> None:
    if isinstance(content, str):
        reader.text(kind, content, path, path, **about)
    elif isinstance(content, list):
        for at, block in reader.objects(content, path):
            read_block(reader, block, at, kind, **about)
    elif content is not None:
        raise reader.error(path, "must be a string or a list of blocks")


def read_result(reader: ItemReader, owner: Json, path: Path, key: str, **about: Any) -> None:
    content = owner.get(key)
    if isinstance(content, dict):
        read_block(reader, content, (*path, key), Kind.RESULT, **about)
    elif content is None or content == []:
        reader.absent(Kind.RESULT, path, **about)
    else:
        read_content(reader, content, (*path, key), Kind.RESULT, **about)


def read_block(reader: ItemReader, block: Json, path: Path, kind: Kind, **about: Any) -> None:
    name, call_id = str(block.get("type")), about.get("call_id", "")
    known = [*STRUCTURE]
    if source := _source_of(block):
        about = about | {"source": source}
    if field := _TEXT_FIELD.get(name):
        reader.text(kind, block.get(field), (*path, field), path, **about)
        known.append(field)
    elif name in _MEDIA_HOLDER:
        holder = _MEDIA_HOLDER[name]
        if holder and isinstance(block.get(holder), dict):
            found = _read_media(reader, block[holder], (*path, holder), path, kind, about)
            reader.rest(block[holder], (*path, holder), (*STRUCTURE, *found), call_id)
            known.append(holder)
        else:
            known += _read_media(reader, block, path, path, kind, about)
    else:
        # An unknown block's type is all that may tell it from another.
        known.remove("type")
        inner = block.get("content")
        is_content = isinstance(inner, str) or (inner and objects(inner) == inner)
        if is_content and (name == "search_result" or kind is Kind.RESULT):
            read_content(reader, inner, (*path, "content"), kind, **about)
            known.append("content")
    reader.rest(block, path, known, call_id)


def _read_media(
    reader: ItemReader, holder: Json, path: Path, block: Path, kind: Kind, about: dict[str, Any]
) -> list[str]:
    fields = [field for field in _MEDIA_FIELDS if isinstance(holder.get(field), str)]
    for field in fields:
        is_text = holder.get("type") == "text"
        reader.text(kind if is_text else Kind.MEDIA, holder[field], (*path, field), block, **about)
    if holder.get("type") == "content":  # a document that is made of blocks
        read_content(reader, holder.get("content"), (*path, "content"), kind, **about)
        fields.append("content")
    return fields


def _source_of(block: Json) -> str:
    holders = (block, *objects([block.get("file")]))
    named = (holder.get(key) for holder in holders for key in ("source", "filename", "title"))
    return next((it for it in named if isinstance(it, str) and 0 < len(it) < 1000), "")


def block_types(request: Json) -> set[str]:
    messages = objects(request.get("messages"))
    return {str(block.get("type")) for item in messages for block in objects(item.get("content"))}
