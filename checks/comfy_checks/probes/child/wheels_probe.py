"""Import the packages that are compiled against torch.

Each is its own job, so that one crash does not hide the rest.
"""

from __future__ import annotations

import functools
import importlib
import importlib.util
import sys
from typing import Any

from . import capture


def _load(module: str, request: dict[str, Any]) -> dict[str, list[str]] | None:
    """Import a module. None if its package is not installed, or is only a folder that an uninstall left."""
    spec = importlib.util.find_spec(module.partition(".")[0])
    if spec is None or spec.origin is None:
        return None
    with capture.output():
        importlib.import_module(module)
    return {"hidden_error": []}


def xformers(request: dict[str, Any]) -> dict[str, list[str]] | None:
    """Import xformers, and fetch the error that it only logs when its library does not load."""
    answer = _load("xformers.ops", request)
    error = getattr(sys.modules.get("xformers._cpp_lib"), "_cpp_library_load_exception", None)
    return {"hidden_error": [line.strip() for line in str(error).splitlines()[:3]]} if error else answer


torchvision = functools.partial(_load, "torchvision")
torchaudio = functools.partial(_load, "torchaudio")
sageattention = functools.partial(_load, "sageattention")
flash_attn = functools.partial(_load, "flash_attn")
nunchaku = functools.partial(_load, "nunchaku")
