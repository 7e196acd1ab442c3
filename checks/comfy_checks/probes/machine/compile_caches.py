"""Tell what Triton, Inductor and torch's extension builder wrote from whatever else lies in their folders.

A variable can name any folder as a cache, so each entry is known by its own name and content.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ...core.text import read_text

# A digest, which releases of Triton spell in hex, in base64 or in base32.
_TRITON_KEY = re.compile(r"[0-9a-f]{32}|[0-9a-f]{64}|[\w-]{43}|[A-Z2-7]{52}", re.ASCII)
_TRITON_RESULT = re.compile(
    r"__grp__.+|.+\.(?:ttir|ttgir|llir|ptx|cubin|amdgcn|hsaco|spv|zebin|so|pyd|autotune\.json)|tmp\.pid_.+"
)
_TRITON_EXTRA = re.compile(r".+\.(?:json|source|glir|sass)|lock")
# Inductor's digests are 51 characters of base32, mostly after a letter for their kind.
_HASH = "[a-z2-7]{51,52}"
# The entries at each depth under Inductor's folder.
_INDUCTOR = {
    "??/*": rf"[a-z2-7]{{2}}/(?:{_HASH}(?:\..+)?|[0-9a-f]{{64}}\.best_config)",
    "fxgraph/*/*": rf"fxgraph/../{_HASH}",
    "aotautograd/*": rf"aotautograd/{_HASH}",
    "locks/*": rf"locks/{_HASH}\.lock",
    "precompiled_headers/*": rf"precompiled_headers/{_HASH}\..+",
}
_BUILD_RESULT = (
    r"build\.ninja|\.ninja_(?:log|deps)|lock|.+\.(?:o|obj|o\.d)|{name}(?:_v\d+)?\.(?:so|pyd|lib|exp)"
)
# All that a build of inline code has written before it writes build.ninja.
_BUILD_START = {"lock", "main.cpp", "cuda.cu", "sycl.sycl"}


def _names(folder: Path) -> list[str]:
    """List a folder. A file, a link and a folder that cannot be read give an empty list."""
    try:
        return [] if folder.is_symlink() else sorted(os.listdir(folder))  # noqa: PTH208
    except OSError:
        return []


def _triton(cache: Path) -> Iterator[Path]:
    for folder in cache.glob("*"):
        names = _names(folder) if _TRITON_KEY.fullmatch(folder.name) else []
        others = [name for name in names if not _TRITON_RESULT.fullmatch(name)]
        if others != names and all(map(_TRITON_EXTRA.fullmatch, others)):
            yield folder


def _inductor(cache: Path) -> Iterator[Path]:
    for places, pattern in _INDUCTOR.items():
        yield from (
            path for path in cache.glob(places) if re.fullmatch(pattern, path.relative_to(cache).as_posix())
        )
    # Inductor keeps a cache of Triton's for each device.
    for device in cache.glob("triton/*"):
        yield from _triton(device)


def _extensions(cache: Path) -> Iterator[Path]:
    """Find the files that torch's builder wrote. Not whole folders, which may also hold the sources."""
    for folder in (*cache.glob("*"), *cache.glob("py[0-9]*_*/*")):
        names = _names(folder)
        if "build.ninja" in names:
            built = "-DTORCH_EXTENSION_NAME=" in (read_text(folder / "build.ninja") or "")
        else:
            built = "lock" in names and set(names) <= _BUILD_START
        result = _BUILD_RESULT.format(name=re.escape(folder.name))
        yield from (folder / name for name in names if built and re.fullmatch(result, name))


def written_by(role: str, cache: Path) -> list[Path]:
    """The files and folders in a cache that the compiler with this `Folder.role` has made."""
    return sorted({"triton": _triton, "inductor": _inductor, "extensions": _extensions}[role](cache))
