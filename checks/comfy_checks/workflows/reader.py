"""Open a workflow: JSON as the page saves or exports it, or a picture, video, sound or latent that ComfyUI saved."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal

from ..core.errors import InputError
from ..core.i18n import _
from ..core.json_values import as_dict
from ..core.text import NOT_ASCII, decode
from .near_misses import ARCHIVES, about_archive, about_text, cut_short, not_a_workflow
from .pictures import TooLarge, picture_kind, stored_texts

# Of the JSON. A picture or video around it may have any size.
SIZE_LIMIT = 64 * 2**20
# The files that take a library to read, by their first bytes. Sound is read as video is.
Media = Literal["photo", "video"]
_MEDIA: dict[Media, bytes] = {
    "photo": rb"\xff\xd8\xff|GIF8[79]a|....ftypavi[fs]",
    "video": rb"....ftyp|\x1aE\xdf\xa3|fLaC|OggS|ID3|\xff[\xf3\xfb]|RIFF....(?:WAVE|AVI )",
}
# Gives a file's tags that hold JSON. It raises EOFError if the file is damaged.
MediaReader = Callable[[Path, Media], list[bytes]]


@dataclass(frozen=True)
class WorkflowFile:
    """A workflow in one or both of its forms. A picture usually holds both."""

    # As the page saves it: nodes with positions, links, subgraphs.
    graph: dict[str, Any] | None = None
    # As the server takes it: each node's `class_type` and `inputs`, by its id.
    prompt: dict[str, Any] | None = None


def read_workflow(path: Path, read_media: MediaReader | None = None) -> WorkflowFile:
    """Open a workflow, or raise InputError with the cause in one line."""
    try:
        texts, embedded = _texts(path, read_media)
    except OSError as error:
        raise InputError(_("Cannot read {path}: {reason}", path=path, reason=error.strerror)) from error
    except EOFError as error:
        raise InputError(cut_short(path)) from error
    except TooLarge as error:
        raise InputError(
            _("{path} is too large for a workflow: the limit is {mb} MB.", path=path, mb=SIZE_LIMIT // 2**20)
        ) from error
    if embedded and not texts:
        raise InputError(
            _(
                "{path} has no workflow in it. Many sites and editors remove it: get the original, or the PNG that was saved with it.",
                path=path,
            )
        )
    documents = [_parse(text) for text in texts]
    graph = next(filter(_is_graph, _unwrapped(documents, "workflow")), None)
    prompt = next(filter(_is_prompt, _unwrapped(documents, "prompt")), None)
    if graph or prompt:
        return WorkflowFile(graph, prompt)
    if any(document is not None for document in documents):
        raise InputError(_("{path} holds JSON, but no ComfyUI workflow.", path=path))
    raise InputError(cut_short(path) if embedded else about_text(path, decode(texts[0])))


def is_workflow(path: Path) -> bool:
    """Whether a file that was given as something else is a workflow. A log is refused by its first bytes."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as stream:
            head = stream.read(256)
        return bool((picture_kind(head) or starts_as_json(head)) and read_workflow(path))
    except (OSError, InputError):
        return False


def starts_as_json(head: bytes) -> bool:
    return decode(head[:256].rstrip(NOT_ASCII)).lstrip().startswith("{")


def is_workflow_text(data: bytes) -> bool:
    document = _parse(data)
    return _is_graph(document) or _is_prompt(document)


def _texts(path: Path, read_media: MediaReader | None) -> tuple[list[bytes], bool]:
    """Give the texts that may be a workflow, and whether they were stored inside another kind of file."""
    if path.exists() and not path.is_file():
        raise InputError(not_a_workflow(path))
    with path.open("rb") as stream:
        head = stream.read(12)
        media = next((kind for kind, start in _MEDIA.items() if re.match(start, head, re.DOTALL)), None)
        embedded = True
        if head.startswith(ARCHIVES):
            raise InputError(about_archive(path))
        if picture_kind(head):
            texts = list(stored_texts(stream, SIZE_LIMIT).values())
        elif media and read_media:
            texts = read_media(path, media)
        elif head[4:9] == b"\0\0\0\0{":
            texts = _safetensors_texts(stream)
        else:
            texts, embedded = [head + stream.read(SIZE_LIMIT)], False
    if any(len(text) > SIZE_LIMIT for text in texts):
        raise TooLarge
    return texts, embedded


def _safetensors_texts(stream: BinaryIO) -> list[bytes]:
    """Give the workflow from the header of a latent, or of a model that ComfyUI saved."""
    stream.seek(0)
    if (length := int.from_bytes(stream.read(8), "little")) > 2 * SIZE_LIMIT:
        raise TooLarge
    if (header := _parse(stream.read(length))) is None:
        raise EOFError
    tags = as_dict(as_dict(header).get("__metadata__"))
    return [str(tags[name]).encode("utf-8", "replace") for name in ("workflow", "prompt") if name in tags]


def _parse(data: bytes) -> Any:
    """Parse JSON, or give None. Some writers store it as a JSON string once more."""
    try:
        document = json.loads(decode(data))
        return json.loads(document) if isinstance(document, str) else document
    except (ValueError, RecursionError):
        return None


def _unwrapped(documents: list[Any], key: str) -> list[Any]:
    """Add what the documents hold under a key, as a request to the server and some packs' files do."""
    inner = [document.get(key) for document in documents if isinstance(document, dict)]
    return [
        *documents,
        *(_parse(one.encode("utf-8", "replace")) if type(one) is str else one for one in inner),
    ]


def _is_graph(document: Any) -> bool:
    nodes = document.get("nodes") if isinstance(document, dict) else None
    return (
        isinstance(nodes, list)
        and not document.keys().isdisjoint(("last_node_id", "state", "links"))
        and not document.keys().isdisjoint(("last_node_id", "state", "version"))
        and all(isinstance(node, dict) and "id" in node for node in nodes)
    )


def _is_prompt(document: Any) -> bool:
    """Whether this is a workflow in the server's form. A node that the page did not know has no `class_type`."""
    nodes = list(document.values()) if isinstance(document, dict) else []
    return all(isinstance(node, dict) and isinstance(node.get("inputs"), dict) for node in nodes) and any(
        isinstance(node.get("class_type"), str) for node in nodes
    )
