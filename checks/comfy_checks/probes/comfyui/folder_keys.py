"""The keys by which ComfyUI and its node packs name their model folders, read from their source."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from ...core.text import read_text

# ComfyUI still takes these.
OLD_KEYS = {"unet": "diffusion_models", "clip": "text_encoders"}
_DECLARED = re.compile(r"""^folder_names_and_paths\[["'](\w+)["']\] = \(\[(.*?)\]""", re.MULTILINE)
_UNDER_MODELS = re.compile(r"""models_dir, ["'](\w+)["']""")
_USED = r"""(?:add_model_folder_path\w*|get_folder_paths|get_filename_list|get_full_path\w*|folder_names_and_paths)"""


def own_keys(root: Path, models: Path) -> dict[str, list[str]]:
    """Read ComfyUI's own keys, with their folders under `models`. Empty if it declares them another way."""
    declared = _DECLARED.findall(read_text(root / "folder_paths.py") or "")
    return {key: [str(models / name) for name in _UNDER_MODELS.findall(paths)] for key, paths in declared}


def meant_by(key: str, known: Collection[str]) -> str | None:
    """Find the key that this one is a misspelling of. Any other unknown key may be a node pack's."""
    close = difflib.get_close_matches(re.sub("[- ]", "_", key.lower()), [*known, *OLD_KEYS], 1, 0.85)
    return None if key in known or key in OLD_KEYS or not known else next(iter(close), None)


def a_pack_reads(key: str, node_folders: Iterable[str]) -> bool:
    used = re.compile(rf"""{_USED}[(\[]\s*["']{re.escape(key)}["']""")
    for root in node_folders:
        for folder, children, names in os.walk(root):
            children[:] = [one for one in children if not one.startswith((".", "node_modules", "venv"))]
            sources = filter(os.path.isfile, (Path(folder, name) for name in names if name.endswith(".py")))
            if any(used.search(read_text(path) or "") for path in sources):
                return True
    return False
