"""Reads and writes the user's files so that all but the edited text stays as it was."""

import os
import tempfile
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ctxsieve.errors import ConfigError
from ctxsieve.text.encoding import byte_order_mark
from ctxsieve.workspace.busy import replace_file


@dataclass(frozen=True)
class TextFile:
    path: Path
    exists: bool
    text: str = ""
    mark: bytes = b""  # its byte order mark
    codec: str = "utf-8"  # never a guess: bytes that are not text in it pass through unchanged

    @classmethod
    def read(cls, path: Path) -> "TextFile":
        if not path.exists():
            return cls(path, exists=False)
        if not path.is_file():
            raise ConfigError(f"{path} is not a regular file")
        try:
            data = path.read_bytes()
            mark, codec = byte_order_mark(data)
            text = data.removeprefix(mark).decode(codec or cls.codec, "surrogateescape")
        except OSError as error:
            raise ConfigError(f"{path} cannot be read: {error.strerror}") from None
        except UnicodeError:
            raise ConfigError(f"{path} is not in the encoding that its first bytes name") from None
        return cls(path, True, text, mark, codec or cls.codec)

    @property
    def missing_folders(self) -> list[Path]:
        """Those that writing it would create, the innermost first."""
        return [folder for folder in self.path.parents if not folder.exists()]

    @property
    def writable(self) -> bool:
        real = self.path.resolve()
        folder = next(folder for folder in real.parents if folder.exists())
        return os.access(folder, os.W_OK) and (not self.exists or os.access(real, os.W_OK))

    def write(self, text: str, executable: bool = False) -> None:
        """All at once, and through a link, as dotfiles often are."""
        real = self.path.resolve()
        mode = real.stat().st_mode if self.exists else 0o600
        real.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=real.parent, delete=False) as new:
            new.write(self.mark + text.encode(self.codec, "surrogateescape"))
        Path(new.name).chmod(0o700 if executable else mode)
        if executable and self.exists and os.name == "nt":
            self.delete()
        replace_file(Path(new.name), real)

    def delete(self) -> None:
        real = self.path.resolve()
        try:
            real.unlink()
        except PermissionError:
            if real.suffix != ".exe":
                raise
            # Windows lets a running program be moved, but not deleted.
            real.replace(real.with_name(f"{real.stem}-{uuid.uuid4().hex[:8]}.old"))
        for old in real.parent.glob(f"{real.stem}-*.old") if real.suffix == ".exe" else ():
            with suppress(PermissionError):
                old.unlink()
