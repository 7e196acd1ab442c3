"""Packages that install the same module, so that each overwrites the others and removing one breaks them."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from ..core.versions import numbers
from ..evidence.snapshot import Snapshot

_OPENCV = (
    "opencv-python",
    "opencv-python-headless",
    "opencv-contrib-python",
    "opencv-contrib-python-headless",
)
# The plain one, which has no GPU support, comes last.
_ONNXRUNTIME = (
    "onnxruntime-gpu",
    "onnxruntime-directml",
    "onnxruntime-rocm",
    "onnxruntime-openvino",
    "onnxruntime",
)
# By the module that they share.
VARIANTS: dict[str, tuple[str, ...]] = {"cv2": _OPENCV, "onnxruntime": _ONNXRUNTIME}


def variants_of(name: str) -> tuple[str, ...]:
    """List the packages that install the same module as this one, including itself."""
    return next((names for names in VARIANTS.values() if name in names), (name,))


def installed_variants(s: Snapshot, name: str) -> list[str]:
    return [other for other in variants_of(name) if s.version_of(other)]


def best_variant(s: Snapshot, names: Collection[str]) -> str:
    """The one package that serves everyone who asks for one of these variants."""
    if set(names) <= set(_OPENCV):
        name = "opencv-contrib-python" if any("contrib" in one for one in names) else "opencv-python"
        asked = ["headless" in one for one in names]
        # On Linux the others do not import without the system's OpenGL, and ComfyUI opens no window.
        headless = any(asked) if s.host.system == "linux" else all(asked)
        return f"{name}-headless" if headless else name
    order = variants_of(next(iter(names)))
    return min(names, key=lambda name: (name == "onnxruntime-gpu" and not s.may_use_cuda, order.index(name)))


def shared_version(name: str, versions: Mapping[str, str]) -> str:
    """Choose a variant's version: its own, or else the oldest of the others, which are released with it."""
    return versions.get(name) or min(versions.values(), key=lambda version: numbers(version, 4))


def one_of_each(s: Snapshot, chosen: Mapping[str, str]) -> dict[str, str]:
    """Reduce the packages that pip chose, so that no second variant of anything is installed."""
    kept = {}
    for variants in dict.fromkeys(map(variants_of, chosen)):
        offered = {name: chosen[name] for name in variants if name in chosen}
        if installed := installed_variants(s, variants[0]):
            kept.update({name: offered[name] for name in installed if name in offered})
        else:
            name = best_variant(s, offered)
            kept[name] = shared_version(name, offered)
    return kept
