"""Token counts for reports. No request waits for the vocabulary to download."""

import hashlib
import os
import subprocess
import sys
import threading
import time
from binascii import a2b_base64
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from ctxsieve.cancel import checkpoint
from ctxsieve.text.size import estimate_tokens

if TYPE_CHECKING:
    from tiktoken import Encoding

_ENCODING = "o200k_base"
_FILE = "fb374d419588a4632f3f557e76b4b70aebbca790"  # tiktoken's name for it in its cache
_SHA256 = "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"
# How o200k splits a text before it merges bytes. A test compares this with tiktoken's own.
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_LEAD, _ENDING = r"[^\r\n\p{L}\p{N}]?", "(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
_PIECES = (
    rf"{_LEAD}{_UPPER}*{_LOWER}+{_ENDING}|{_LEAD}{_UPPER}+{_LOWER}*{_ENDING}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_OWN_MODELS = ("gpt-4o", "gpt-4.", "gpt-5", "gpt-oss", "chatgpt-4o", "codex", "o1", "o3", "o4")
_CHUNK = 100_000  # characters; the tokenizer fails on a million spaces in a row
_SAMPLED_CHUNKS = 10
LONGEST_COUNTED = _CHUNK * _SAMPLED_CHUNKS  # a longer text is sampled
_RETRY_SECONDS = 3600
_DOWNLOAD = (
    f"import socket, tiktoken; socket.setdefaulttimeout(60); tiktoken.get_encoding('{_ENCODING}')"
)
_loading = threading.Lock()


def has_own_vocabulary(model: str | None) -> bool:
    return (model or "").rpartition("/")[2].startswith(_OWN_MODELS)


class Counter:
    """Counts with OpenAI's o200k vocabulary where that is on disk, and estimates until then."""

    def __init__(self, home: Path, environ: Mapping[str, str]) -> None:
        self.folder = Path(environ.get("TIKTOKEN_CACHE_DIR") or home / "vocabulary")
        self._may_download = environ.get("CTXSIEVE_OFFLINE", "0") in ("", "0")
        self._encoding: Encoding | None = None
        self._downloading: threading.Thread | None = None
        self._settled = False

    @property
    def ready(self) -> bool:
        if self._encoding is None and not self._settled:
            with suppress(OSError), _loading:
                self._encoding = _load(self.folder, (self.folder / _FILE).stat().st_mtime_ns)
            if self._encoding is None and self._may_download:
                self._may_download = False
                self._download()
        return self._encoding is not None

    def settle(self, patience: float) -> None:
        """Wait for a download, and then keep to one way of counting, so that figures add up."""
        if not self.ready and self._downloading:
            self._downloading.join(patience)
        self._settled = not self.ready

    def estimated(self, model: str | None, longest: int = 0) -> bool:
        """Whether counts need a `~`, for this model and texts of up to `longest` characters."""
        return not (has_own_vocabulary(model) and longest <= LONGEST_COUNTED and self.ready)

    def count(self, text: str) -> int:
        if not self.ready or self._encoding is None:
            return estimate_tokens(text)
        starts = range(0, len(text), _CHUNK)
        sampled = starts[:: -(-len(starts) // _SAMPLED_CHUNKS) or 1]
        tokens = characters = 0
        for start in sampled:
            checkpoint()
            chunk = text[start : start + _CHUNK]
            tokens += len(self._encoding.encode(chunk, disallowed_special=()))
            characters += len(chunk)
        return tokens * len(text) // characters if characters else 0

    def _download(self) -> None:
        """In a process of its own, so that it outlives a short command."""
        attempt = self.folder / "last-attempt"
        with suppress(OSError):
            if attempt.exists() and time.time() - attempt.stat().st_mtime < _RETRY_SECONDS:
                return
            self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.folder.mkdir(mode=0o700, exist_ok=True)
            attempt.touch(mode=0o600)
            quiet = subprocess.DEVNULL
            process = subprocess.Popen(
                [sys.executable, "-I", "-c", _DOWNLOAD],
                env=os.environ | {"TIKTOKEN_CACHE_DIR": str(self.folder)},
                stdin=quiet,
                stdout=quiet,
                stderr=quiet,
            )
            self._downloading = threading.Thread(target=process.wait, daemon=True)
            self._downloading.start()


@cache
def _load(folder: Path, modified: int) -> "Encoding | None":
    """`tiktoken.get_encoding` is slower, and would download a damaged file again."""
    data = (folder / _FILE).read_bytes()
    if hashlib.sha256(data).hexdigest() != _SHA256:
        return None
    from tiktoken import Encoding

    # Each line has a token in base64 and its rank, which is the number of the line.
    ranks = dict(zip(map(a2b_base64, data.split()[::2]), count()))
    encoding = Encoding(_ENCODING, pat_str=_PIECES, mergeable_ranks=ranks, special_tokens={})
    ranks.clear()  # this copy of the vocabulary, about 20 MB, only serves pickling
    return encoding
