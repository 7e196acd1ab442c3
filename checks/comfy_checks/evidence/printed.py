"""Reduce a line that ComfyUI printed to what is known to be harmless.

An error can repeat any input of a workflow, and nothing need mark it as a prompt or a key. So only the words of
error messages stay, with numbers and the names of code, models and folders.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from ..core.secrets import REMOVED
from .error_words import ERROR_WORDS

_MEDIA = r"\.(?i:png|jpe?g|webp|gif|bmp|tiff?|avif|heic|exr|psd|mp[34]|webm|mov|mkv|avi|wav|flac|ogg|opus|m4a|glb|latent)\b"
_CODE = r"\.(?:py[cd]?|dll|so|exe|bat|sh|c|cc|cpp|cuh?|h|lib|ptx|whl|toml|ya?ml|ini|db|safetensors|sft|ckpt|pth?|bin|gguf|onnx)\b"
_FOLDERS = (
    r"""(?:[A-Za-z]:|(?<![\w.)\]>]))[\\/]+(?:(?:(?!\.\w+ )[^\\/:,'"<>\n]){0,79}[^\\/:,'"<>\s][\\/]+)+"""
)
# Places where the reader's own text stands, which could consist of harmless words. Group 1 stays.
_INPUTS = [
    r"""(?i)((?:\b|_)(?:prompts?|positive|negative|caption|lyrics|text(?:_[gl])?|t5xxl|clip_[gl]|widgets_values)"""
    r"""\\?["']? ?[:=] *)\S.*""",
    r"(Failed to convert an input value to a \w+ value: [\w.]+, ).*",
    rf"""((?:\b(?:input|output|temp)[\\/]+|Invalid \w+ file: ))[^'"\n]{{1,300}}?(?={_MEDIA})""",
    rf"""((?<!\w)['"])[^\\/'"\n]{{1,300}}(?={_MEDIA})""",
    rf"""()(?<![^\s\\/'"=(\[])[^\s\\/'"=(\[]{{1,300}}(?={_MEDIA})""",
]
_QUOTED = re.compile(r"""(?<![\w\]])(['"])(.*?)(\1(?!\w)|$)""")
_PHRASE = re.compile(r"[^\W\d][ ,，]+\S+[ ,，]+\S")
_PATH = re.compile(r"[A-Za-z]:[\\/]|[\\/]|.*\.[A-Za-z]\w{1,11}$")
# What stays whole, whatever its words.
_NAMES = (
    r"https?://(?:[\w-]+\.)*(?:github\.com|pytorch\.org|huggingface\.co|nvidia\.com|comfy\.org)/[\w./@+-]*",
    # The path of any other address is judged by its words.
    r"\w{1,20}://(?:<removed>@)?[\w.:-]*(?:/(?=\w))?",
    rf"""(?<=['"])[^'"\n]{{1,400}}{_CODE}(?=['"])""",
    rf"""(?:{_FOLDERS})?[^\s'",:(\[]{{1,300}}{_CODE}""",
    _FOLDERS,
    r"(?:module named|import name|(?<=')\sfrom|attribute|argument|module|NameError: name) '[A-Za-z_][A-Za-z0-9_.]*'",
    r"(?:undefined symbol:|(?:, line \d+,?|:\d+) in) \w+",
    r"\b(?:\d{1,9}(?:x\d{1,9})+|0x[0-9A-Fa-f]{1,16})\b",
)
_WORD = r"[\u4e00-\u9fff]+|[^\W\u4e00-\u9fff]+(?:[.-][^\W\u4e00-\u9fff]+)*|[\U0001f000-\U0001faff]"
_PIECE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
# Harmless words between two private ones belong to the same text.
_BETWEEN = re.compile(rf"{REMOVED}(?:[A-Za-z ,，]{{0,200}}{REMOVED})+")


def _listed(word: str) -> bool:
    word = word.lower()
    stem = re.sub(r"(?<=...)(?:e?s|ed|ing|ly)$", "", word)
    return not ERROR_WORDS.isdisjoint((word, stem, f"{stem}e"))


def _harmless(run: str) -> bool:
    """Judge a run of letters and digits, such as "float16" or "KSampler". A key falls into many short pieces."""
    if _listed(run):
        return True
    pieces = _PIECE.findall(run)
    rest = [piece for piece in pieces if not _listed(piece)]
    if re.fullmatch(r"(?:[A-Z]+[a-z]+\d{0,2}){2,}[A-Z]*", run) and any(
        len(p) > 3 and _listed(p) for p in pieces
    ):
        return True
    return run.isascii() and len(rest) <= 4 and all(len(p) <= (15 if p.isdigit() else 2) for p in rest)


def _without_phrase(quoted: re.Match[str]) -> str:
    prose = _PHRASE.search(quoted[2]) and not _PATH.match(quoted[2])
    return quoted[1] + REMOVED + quoted[3] if prose else quoted[0]


def line_filter(names: Iterable[str], packages: Iterable[str]) -> Callable[[str], str]:
    """A function that keeps the harmless parts of a line, these names, and these packages with their modules."""
    modules = {"comfy", "cv2", "pil", "torch", *(name.replace("-", "_") for name in packages)}
    known = [rf"(?<!\w){re.escape(name)}(?!\w)" for name in sorted(set(names) - {""}, key=len, reverse=True)]
    parts = re.compile(f"{'|'.join((*_NAMES, *known))}|({_WORD})")

    def judge(found: re.Match[str]) -> str:
        word = found[1] or ""
        module = word.partition(".")[0].lower().replace("-", "_") in modules
        return (
            found[0] if module or _listed(word) or all(map(_harmless, re.split("[._-]", word))) else REMOVED
        )

    def keep(line: str) -> str:
        for pattern in _INPUTS:
            line = re.sub(pattern, rf"\1{REMOVED}", line)
        return _BETWEEN.sub(REMOVED, parts.sub(judge, _QUOTED.sub(_without_phrase, line)))

    return keep
