"""Read which torch, torchvision, torchaudio and Triton are published, and list what differs from the record."""

from __future__ import annotations

import argparse
import dataclasses
import json
import re
import sys
from pathlib import Path
from typing import Any

from packaging.version import Version

from comfy_checks.analysis.builds import torch_index
from comfy_checks.knowledge import published
from comfy_checks.knowledge.published import PYPI, TORCH_FAMILY, Record

from . import index

LISTED = Path(published.__file__).with_name("listed.json")
SOURCE = (
    "Written by `nox -s builds`. Each index here was listed with pip. "
    "Requirements come from the metadata of one wheel of each release on PyPI."
)
OLDEST = {
    "torch": "2.4",
    "torchvision": "0.19",
    "torchaudio": "2.4",
    "triton": "3.0",
    "triton-windows": "3.0",
}


def _listing(url: str | None, name: str, package: str, before: dict[str, Any]) -> dict[str, Any]:
    """Published metadata never changes, so only that of a new release is fetched."""
    by_version: dict[str, list[index.Wheel]] = {}
    for wheel in index.wheels(url, package):
        version = wheel.version
        ours = version.local == (None if name == PYPI else name)
        if ours and not version.is_prerelease and version >= Version(OLDEST[package]):
            by_version.setdefault(version.public, []).append(wheel)
    releases = {}
    for public, wheels in by_version.items():
        fields = before.get(public, {})
        if name == PYPI and package in TORCH_FAMILY and public not in before:
            # torch's Windows wheel is far smaller than its Linux one, and repeats the Linux requirements.
            fields = index.requirements(url, package, max(wheels, key=lambda w: w.system == "windows"))
        tags = {w.system: dict.fromkeys(x.python for x in wheels if x.system == w.system) for w in wheels}
        releases[public] = {**fields, "wheels": {system: " ".join(found) for system, found in tags.items()}}
    return releases


def _facts(record: Record) -> dict[str, str]:
    return {
        f"{name}: {package} {version}": json.dumps(
            {key: value for key, value in dataclasses.asdict(release).items() if value}, sort_keys=True
        )
        for name in (PYPI, *record.builds)
        for package in OLDEST
        for version, release in record.releases(name, package).items()
    }


def differences(old: Record, new: Record) -> list[str]:
    before, after = _facts(old), _facts(new)
    lines = [f"{key} is gone" for key in before if key not in after]
    for key, value in after.items():
        if key not in before:
            lines.append(f"{key} is new: {value}")
        elif value != before[key]:
            lines.append(f"{key} was {before[key]}, and is {value}")
    return lines


def unknown_builds(record: Record) -> list[str]:
    """PyPI's torch names its CUDA, which shows a new build without trying index after index."""
    named = {"cu" + r.cuda.replace(".", "") for r in record.releases(PYPI, "torch").values() if r.cuda}
    return [
        f"torch now has a {name} build: add it to by-hand.json" for name in sorted(named - {*record.builds})
    ]


def _text(indexes: dict[str, Any]) -> str:
    """One release to a line, so that a change is easy to review."""
    text = json.dumps({"source": SOURCE, "indexes": indexes}, indent=1, sort_keys=False)
    return re.sub(r"(?s)(?<=\d\": )\{\n {5}.*?\n {4}\}", lambda m: json.dumps(json.loads(m[0])), text) + "\n"


def main(words: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="nox -s builds --", description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if anything differs")
    parser.add_argument("--only", action="append", metavar="INDEX", help="pypi or a build, such as cu130")
    parser.add_argument("--index-url", help="a mirror of PyPI")
    parser.add_argument("--torch-url", help="a mirror of PyTorch's indexes, with a folder for each build")
    parser.add_argument("--file", type=Path, default=LISTED, help="the record to compare and write")
    options = parser.parse_args(words)
    try:
        before = json.loads(options.file.read_bytes())["indexes"]
        old = published.with_listing(before)
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"{options.file} is not a record of builds: {error!r}")
    names = [PYPI, *old.builds]
    if unknown := [name for name in options.only or [] if name not in names]:
        parser.error(f"{unknown[0]} is not one of: {', '.join(names)}")
    after = dict(before)
    try:
        for name in options.only or names:
            url = f"{options.torch_url.rstrip('/')}/{name}" if options.torch_url else torch_index(name)
            url, packages = (options.index_url, [*OLDEST]) if name == PYPI else (url, [*TORCH_FAMILY])
            known = before.get(name, {})
            after[name] = {p: _listing(url, name, p, known.get(p, {})) for p in packages}
    except index.Unreadable as error:
        print(f"{error}\nNothing was written.", file=sys.stderr)
        return 2
    new = published.with_listing(after)
    lines = [*differences(old, new), *unknown_builds(new)]
    print("\n".join(lines) or "The record agrees with the indexes that were read.")
    if not options.check:
        options.file.write_bytes(_text(after).encode())
    return int(options.check and bool(lines))


if __name__ == "__main__":
    raise SystemExit(main(sys.argv[1:]))
