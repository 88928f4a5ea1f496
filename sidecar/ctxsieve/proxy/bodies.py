"""Opens a request body, or says why it cannot be inspected."""

import gzip
import io
import zlib

import zstandard

from ctxsieve.errors import InputError, LimitError
from ctxsieve.providers.wire import Json
from ctxsieve.text import jsontext

MAX_BODY_BYTES = 128 * 2**20  # well above the providers' own limits, since bodies shrink here


def decode_body(data: bytes, content_encoding: str) -> bytes:
    for encoding in reversed(content_encoding.lower().replace(",", " ").split()):
        try:
            data = _inflate(data, encoding)
        except (OSError, EOFError, zlib.error, zstandard.ZstdError):
            raise InputError(f"the request body is not valid {encoding} data") from None
        check_size(len(data))
    return data


def check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise LimitError(f"the request body is larger than {MAX_BODY_BYTES // 2**20} MiB")


def parse_body(data: bytes) -> Json:
    try:
        body = jsontext.loads(data)
    except ValueError:
        raise InputError("the request body is not JSON, so it cannot be inspected") from None
    if not isinstance(body, dict):
        raise InputError("the request body must be a JSON object")
    return body


def _inflate(data: bytes, encoding: str) -> bytes:
    most = MAX_BODY_BYTES + 1
    if encoding == "identity":
        return data
    if encoding in ("gzip", "x-gzip"):
        return gzip.GzipFile(fileobj=io.BytesIO(data)).read(most)
    if encoding == "deflate":
        return zlib.decompressobj().decompress(data, most)
    if encoding == "zstd":
        reader = zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True)
        return reader.read(most)
    raise InputError("the request body must be plain, or compressed with gzip, deflate or zstd")
