"""The interpreter, its packages and its headers. Nothing is imported from site-packages."""

from __future__ import annotations

import functools
import os
import re
import sys
import sysconfig
from pathlib import Path
from typing import Any


def describe(request: dict[str, Any]) -> dict[str, Any]:
    # Debian's own scheme names an include folder that does not exist.
    debian = getattr(sysconfig, "get_default_scheme", str)() == "posix_local"
    paths = sysconfig.get_paths("posix_prefix") if debian else sysconfig.get_paths()
    home = Path(sys.base_prefix)
    library = "python{}{}.lib".format(*sys.version_info)
    libraries = [Path(base, "libs", library) for base in (sys.prefix, home, Path(sys.executable).parent)]
    return {
        "path": request["python"],
        "version": "{}.{}.{}".format(*sys.version_info),
        "home": str(home),
        "site_packages": sysconfig.get_path("platlib"),
        "include": paths["include"],
        "embedded": any(Path(sys.executable).parent.glob("python*._pth")),
        "packages": installed_packages(),
        "torch": _torch_build(),
        "headers": _header_version(Path(paths["include"])),
        "import_library": next((str(path) for path in libraries if path.is_file()), None),
    }


def read(path: Path) -> str:
    try:
        return path.read_text("utf-8", "replace")
    except OSError:
        return ""


def normal_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


@functools.cache
def installed_packages() -> dict[str, Any]:
    """List the packages with their versions and requirements, from the head of each METADATA file."""
    packages: dict[str, Any] = {}
    for entry in filter(os.path.isdir, sys.path):
        for folder in sorted(Path(entry).glob("*-info")):
            # pip leaves "~orch-..." behind when it is interrupted.
            if folder.name.startswith("~"):
                continue
            text = read(folder / "METADATA") or read(folder / "PKG-INFO") or read(folder)
            head = text.partition("\n\n")[0]
            name, version = (re.search(rf"^{key}: *(\S+)", head, re.M) for key in ("Name", "Version"))
            if name and version:
                # The URL in a requirement such as `name @ URL` may hold a password.
                requires = [
                    re.sub(r"\s*@\s*\S+", "", line) if "@" in line else line
                    for line in re.findall(r"\nRequires-Dist: (.*)", head)
                ]
                package = {
                    "version": version[1],
                    "direct": (folder / "direct_url.json").is_file(),
                    "requires": [r for r in requires if "extra" not in r.partition(";")[2]],
                }
                packages.setdefault(normal_name(name[1]), package)
    return packages


def _torch_build() -> dict[str, str | None] | None:
    folder = next(
        (p for p in (Path(entry, "torch") for entry in sys.path) if (p / "__init__.py").is_file()), None
    )
    if folder is None:
        return None
    values = dict(
        re.findall(r"""^(\w+)(?:\s*:[^=\n]+)?\s*=\s*["'](.+)["']""", read(folder / "version.py"), re.M)
    )
    return {
        "version": values.get("__version__", "unknown"),
        **{k: values.get(k) for k in ("cuda", "hip", "xpu")},
    }


def _header_version(include: Path) -> str | None:
    if not (include / "Python.h").is_file():
        return None
    parts = re.findall(r"#\s*define\s+PY_(?:MAJOR|MINOR)_VERSION\s+(\d+)", read(include / "patchlevel.h"))
    return ".".join(parts) or None
