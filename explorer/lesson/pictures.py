"""The pictures that a lesson shows. They are read at start-up, so no request ever names a file."""

import hashlib
import io
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from PIL import Image

from capsnet.errors import CapsNetError

MAX_BYTES = 50_000_000  # of all of them together
MEDIA_TYPES = {
    "PNG": "image/png",
    "JPEG": "image/jpeg",
    "MPO": "image/jpeg",  # a phone's photograph
    "GIF": "image/gif",
    "WEBP": "image/webp",
}


@dataclass(frozen=True)
class Picture:
    content: bytes
    media_type: str


class Pictures:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._keys: dict[Path, str] = {}
        self.by_key: dict[str, Picture] = {}

    def add(self, address: str) -> str:
        """Take in the picture at a Markdown address. Its key is a hash of its contents."""
        name = unquote(address).replace("\\", "/")
        subject = f"The picture “{name[:60]}”"
        try:
            path = (self._folder / name).resolve()
            if "://" in name or name.startswith("data:") or not path.is_relative_to(self._folder):
                raise CapsNetError(f"{subject} is not in the lesson's folder: save a copy of it there.")
            if path not in self._keys:
                picture = self._read(path, subject)
                self._keys[path] = hashlib.sha256(picture.content).hexdigest()[:16]
                self.by_key[self._keys[path]] = picture
        except OSError as error:
            raise CapsNetError(f"{subject} cannot be read: {error.strerror}.") from None
        except (ValueError, RuntimeError):  # a name that no file can have, or a loop of links
            raise CapsNetError(f"{subject} is not a file.") from None
        return self._keys[path]

    def _read(self, path: Path, subject: str) -> Picture:
        size = path.stat().st_size
        if not path.is_file():
            raise CapsNetError(f"{subject} is not a file.")
        if size + sum(len(each.content) for each in self.by_key.values()) > MAX_BYTES:
            raise CapsNetError(f"{subject} takes the lesson's pictures past {MAX_BYTES / 1e6:g} MB.")
        content = path.read_bytes()
        if path.suffix.lower() == ".svg" and b"<svg" in content:
            return Picture(content, "image/svg+xml")
        try:
            with Image.open(io.BytesIO(content), formats=["PNG", "JPEG", "GIF", "WEBP"]) as image:
                image.verify()
                return Picture(content, MEDIA_TYPES[str(image.format)])
        except Image.DecompressionBombError:
            raise CapsNetError(f"{subject} has too many pixels: make it smaller.") from None
        except (OSError, SyntaxError):
            raise CapsNetError(f"{subject} is not a whole PNG, JPEG, GIF, WebP or SVG file.") from None
