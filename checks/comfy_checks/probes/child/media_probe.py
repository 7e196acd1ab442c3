"""Read the tags of a video, a sound or a photo with ComfyUI's own libraries. No frame is decoded to pixels."""

from __future__ import annotations

import importlib
import re
from pathlib import Path
from typing import Any, BinaryIO

# JSON, perhaps written as a JSON string once more. In EXIF its name comes first.
_JSON = re.compile(r'(?i)\s*(?:(?:workflow|prompt):)?\s*(?="?\{)')
_EXIF_DETAILS = 0x8769
# Other formats, such as playlists, would make FFmpeg open further files.
_FORMATS = "mov,matroska,flac,mp3,ogg,wav,avi"


def _video_tags(av: Any, stream: BinaryIO) -> list[object]:
    with av.open(stream, options={"format_whitelist": _FORMATS}, metadata_errors="replace") as file:
        if not file.streams:
            raise EOFError
        # Opus keeps its tags in the stream.
        return [value for part in (file, *file.streams) for value in part.metadata.values()]


def _photo_tags(pillow: Any, stream: BinaryIO) -> list[object]:
    pillow.MAX_IMAGE_PIXELS = None
    with pillow.open(stream) as photo:
        exif = photo.getexif()
        return [*exif.values(), *exif.get_ifd(_EXIF_DETAILS).values(), photo.info.get("comment")]


def _text(value: object) -> str:
    """Decode a tag. EXIF's user comment names its encoding in its first eight bytes."""
    if not isinstance(value, bytes):
        return str(value)
    if value.startswith(b"UNICODE\0"):
        return value[8:].decode("utf-16-le" if value[8:9].strip(b"\0") else "utf-16-be", "replace")
    return value.removeprefix(b"ASCII\0\0\0").decode("utf-8", "replace")


def texts(request: dict[str, Any]) -> list[str] | None:
    """Give the tags that hold JSON, cut just past the limit, or None for a damaged file."""
    module, read = ("PIL.Image", _photo_tags) if request["kind"] == "photo" else ("av", _video_tags)
    library = importlib.import_module(module)
    try:
        with Path(request["path"]).open("rb") as stream:
            tags = [_text(tag).rstrip("\0") for tag in read(library, stream)]
    except Exception:
        return None
    return [tag[start.end() :][: request["limit"] + 1] for tag in tags if (start := _JSON.match(tag))]
