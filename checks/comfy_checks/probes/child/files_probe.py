"""Whether the installed packages still have their code, by the list of files that each one keeps."""

from __future__ import annotations

import os
import re
import sys
import sysconfig
from pathlib import Path
from typing import Any

from .python_probe import installed_packages, normal_name, read

# Their own checks import them, which says more than their files do.
_JUDGED_ELSEWHERE = ("torch", "torchvision", "torchaudio", "triton", "triton-windows", "comfy-kitchen")
# Looking at every file would take seconds on Windows, so only these lines of a RECORD count.
_VITAL_FILE = re.compile(
    r"""^(?!(?:tests?|docs?|examples?|scripts|benchmarks?|bin|build)/)  # careless packages share these
    ( \w+(?:/\w+)?\.py                                                  # a top module
    | \w[^,\n\ufffd]*\.(?:pyd|dll|dylib|so)[.\d]*                       # a library
    ),[^,\n]*,(?!0$)                                                    # that is not empty""",
    re.M | re.X,
)
_PYTHON_TAG = re.compile(r"\.(?:cp|cpython-)3(\d+)\w*-[\w-]+\.(?:pyd|so)$")
_KEPT = 5


def _vital_files(record: str) -> list[str]:
    return sorted(_VITAL_FILE.findall(record))


def examine(request: dict[str, Any]) -> dict[str, Any]:
    site, minor = Path(sysconfig.get_path("platlib")), str(sys.version_info.minor)
    missing: dict[str, list[str]] = {}
    foreign: dict[str, str | None] = {}
    for folder in sorted(site.glob("[!~]*.dist-info")):
        name = normal_name(folder.name.partition("-")[0])
        if name in _JUDGED_ELSEWHERE or name not in installed_packages():
            continue
        if not (record := read(folder / "RECORD")):
            continue
        files = _vital_files(record)
        gone = [file for file in files if not os.path.lexists(site / file)]
        # An update that was unpacked over an install leaves the old version's list behind.
        missing[name] = min(missing.get(name, gone), gone, key=len)
        tags = {tag[1] for tag in map(_PYTHON_TAG.search, files) if tag}
        fits = not tags or minor in tags or foreign.get(name, "") is None
        foreign[name] = None if fits else f"3.{min(tags)}"
    return {
        "examined": len(missing),
        "missing": {name: gone[:_KEPT] for name, gone in missing.items() if gone},
        "foreign": {name: version for name, version in foreign.items() if version},
    }
