"""Requirement lines, as they apply to the examined machine."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from packaging.requirements import InvalidRequirement
from packaging.requirements import Requirement as ParsedLine
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from ..core.versions import series
from ..evidence.machine import System
from ..evidence.snapshot import Snapshot
from .variants import variants_of

# Other projects that install the same module.
SAME_MODULE = {"pillow": "pillow-simd", "av": "pyav"}
# Modules that are not named like their package.
_PACKAGE_OF = {
    "PIL": "pillow",
    "yaml": "pyyaml",
    "cv2": "opencv-python",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "OpenGL": "pyopengl",
    "git": "gitpython",
    "bs4": "beautifulsoup4",
    "fitz": "pymupdf",
    "hydra": "hydra-core",
    "open_clip": "open-clip-torch",
    "whisper": "openai-whisper",
    "pywt": "pywavelets",
    "google": "protobuf",
}
_PLATFORMS = {
    "windows": ("win32", "Windows", "nt", "AMD64"),
    "linux": ("linux", "Linux", "posix", "x86_64"),
    "macos": ("darwin", "Darwin", "posix", "arm64"),
}
# A version, and -1, 0 or 1 for just below it, at it, or just above it.
Edge = tuple[Version, int]


@functools.cache
def parse(line: str) -> ParsedLine | None:
    try:
        return ParsedLine(line)
    except (InvalidRequirement, RecursionError):
        return None


@dataclass(frozen=True)
class Requirement:
    """A package and the versions that someone accepts. Build tags such as +cu130 are not compared."""

    name: str
    specifier: str = ""
    # As pip is asked for them, such as "[gpu]".
    extras: str = ""

    def __str__(self) -> str:
        return self.name + self.specifier

    @property
    def lowest(self) -> Edge | None:
        return _edges(self.specifier)[0]

    @property
    def highest(self) -> Edge | None:
        return _edges(self.specifier)[1]

    def accepts(self, version: str) -> bool:
        """Whether pip would accept this version. One that cannot be compared is accepted."""
        return not self.specifier or _accepts(self.specifier, version)

    def excludes(self, other: Requirement) -> bool:
        """Whether no version suits both requirements."""
        pairs = ((self.lowest, other.highest), (other.lowest, self.highest))
        return any(low and high and low > high for low, high in pairs)

    def wants_newer(self, version: str) -> bool:
        return bool(self.lowest and (at := _at(version)) and at < self.lowest)

    def wants_older(self, version: str) -> bool:
        return bool(self.highest and (at := _at(version)) and at > self.highest)


@functools.cache
def _accepts(specifier: str, version: str) -> bool:
    try:
        return SpecifierSet(specifier).contains(Version(version), prereleases=True)
    except (InvalidSpecifier, InvalidVersion):
        return True


@functools.cache
def _at(version: str) -> Edge | None:
    try:
        return Version(Version(version).public), 0
    except InvalidVersion:
        return None


@functools.cache
def _edges(specifier: str) -> tuple[Edge | None, Edge | None]:
    lows: list[Edge] = []
    highs: list[Edge] = []
    try:
        clauses = list(SpecifierSet(specifier))
    except InvalidSpecifier:
        clauses = []
    for clause in clauses:
        if (at := _at(clause.version.removesuffix(".*"))) is None or clause.operator == "!=":
            continue
        version, operator = at[0], clause.operator
        if operator[0] != "<":
            lows.append((version, int(operator == ">")))
        if operator == "~=" or clause.version.endswith(".*"):
            *head, last = version.release[:-1] if operator == "~=" else version.release
            highs.append((Version(".".join(map(str, [*head, last + 1]))), -1))
        elif operator[0] != ">":
            highs.append((version, -int(operator == "<")))
    return max(lows, default=None), min(highs, default=None)


def applicable(s: Snapshot, lines: Iterable[str]) -> Iterator[Requirement]:
    """Parse requirement lines, and keep those whose markers hold on the examined machine."""
    version = s.python.version if s.python else "3"
    return filter(None, (_applying(line, s.host.system, version) for line in lines))


@functools.cache
def _applying(line: str, system: System, python: str) -> Requirement | None:
    if (parsed := parse(line)) is None:
        return None
    keys = ("sys_platform", "platform_system", "os_name", "platform_machine")
    machine = dict(zip(keys, _PLATFORMS[system], strict=True))
    machine |= {"python_version": series(python), "python_full_version": python, "extra": ""}
    try:
        if parsed.marker and not parsed.marker.evaluate(machine):
            return None
    except (ValueError, KeyError):
        return None
    return Requirement(canonicalize_name(parsed.name), str(parsed.specifier), extras_of(parsed))


def extras_of(line: ParsedLine) -> str:
    return f"[{','.join(sorted(line.extras))}]" if line.extras else ""


def module_of(package: str) -> str:
    return next(
        (module for module, name in _PACKAGE_OF.items() if name == package), package.replace("-", "_")
    )


def package_of(module: str) -> str:
    """The usual name of the package that installs a module."""
    top = module.partition(".")[0]
    return _PACKAGE_OF.get(top) or canonicalize_name(top)


def provides(package: str, module: str) -> bool:
    """Whether a package installs this module, as far as their names tell."""
    usual, name = package_of(module), canonicalize_name(package)
    plain = re.sub(r"^python-|^py-?|-python$|-py$", "", name)
    return usual in (plain, *variants_of(name))


def asked_of(s: Snapshot, package: str, dependency: str) -> list[Requirement]:
    """What an installed package's own metadata asks of another."""
    found = s.python.packages.get(package) if s.python else None
    lines = [line for line in (found.requires if found else []) if line.lower().startswith(dependency)]
    return [requirement for requirement in applicable(s, lines) if requirement.name == dependency]


def comfyui_requirements(s: Snapshot) -> list[Requirement]:
    pins = s.facts.pins if s.facts else None
    return [Requirement(name, pin) for name, pin in pins.items()] if isinstance(pins, dict) else []
