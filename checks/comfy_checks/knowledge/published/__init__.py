"""Which torch, torchvision, torchaudio and Triton were published, for x86-64 and Apple silicon.

`listed.json` is what `nox -s builds` read from package indexes. `by-hand.json` holds what no index says,
and stands in for an index that was not read. Each file names its sources.
"""

from __future__ import annotations

import functools
import json
from dataclasses import dataclass, field, replace
from typing import Any

from packaging.specifiers import SpecifierSet

from ...core.packed import packed_text
from ...core.records import build
from ...core.versions import numbers, series

PYPI = "pypi"
TORCH_FAMILY = ("torch", "torchvision", "torchaudio")


@dataclass(frozen=True)
class Release:
    """One version of one package in one index."""

    # By system, the Pythons that have a wheel, as in "3.11 3.12+". A plus sign includes later ones.
    wheels: dict[str, str]
    requires_python: str = ""
    # What it requires of torch, and what torch requires of Triton and NVIDIA's libraries on Linux.
    torch: str = ""
    triton: str = ""
    cuda: str = ""

    def installs_on(self, system: str, python: str) -> bool:
        return _tagged(self.wheels.get(system, ""), python) and _admits(self.requires_python, python)

    def fits(self, torch: str) -> bool:
        return bool(self.torch) and _admits(self.torch, torch)


# By package, then by version without the build's tag.
Index = dict[str, dict[str, Release]]


@dataclass(frozen=True)
class Build:
    """One of PyTorch's indexes, such as cu130, as its release matrix describes it."""

    systems: list[str]
    versions: dict[str, str]
    # The lowest and highest compute capability that it serves. Only a build that has them is recommended.
    cards: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class TorchSet:
    """Three versions that were published together in one build."""

    build: str
    torch: str
    torchvision: str
    torchaudio: str

    @property
    def requirements(self) -> list[str]:
        """Give the three pins for pip. Each names the build, or pip would keep another build of that version."""
        return [f"{name}=={getattr(self, name)}+{self.build}" for name in TORCH_FAMILY]


@functools.cache
def _tagged(tags: str, python: str) -> bool:
    return any(
        tag == series(python) or (tag.endswith("+") and numbers(python) >= numbers(tag))
        for tag in tags.split()
    )


@functools.cache
def _admits(specifier: str, version: str) -> bool:
    return SpecifierSet(specifier).contains(".".join(map(str, numbers(version))))


@dataclass(frozen=True)
class Record:
    """Everything that is recorded about the published builds."""

    listed: dict[str, Index]
    # Best first.
    builds: dict[str, Build]
    # By "package version", for a release whose metadata does not name its torch.
    unstated_torch: dict[str, str]
    # By torch's series, where triton-windows pairs it differently than torch's own pin.
    windows_triton: dict[str, str]
    _merged: dict[tuple[str, str], dict[str, Release]] = field(
        default_factory=dict, compare=False, repr=False
    )

    def releases(self, index: str, package: str) -> dict[str, Release]:
        """Give a package's releases in an index, newest first. An unlisted index is taken to serve PyPI's Pythons."""
        if (index, package) not in self._merged:
            self._merged[index, package] = self._merge(index, package)
        return self._merged[index, package]

    def _merge(self, index: str, package: str) -> dict[str, Release]:
        on_pypi = self.listed.get(PYPI, {}).get(package, {})
        wheels = {version: r.wheels for version, r in self.listed.get(index, {}).get(package, {}).items()}
        if index not in self.listed and (matrix := self.builds.get(index)):
            wheels = {
                version: {system: on_pypi[version].wheels.get(system, "") for system in matrix.systems}
                for version in matrix.versions.get(package, "").split()
                if version in on_pypi
            }
        found = {}
        for version in sorted(wheels, key=lambda v: (numbers(v), len(v), v), reverse=True):
            known = on_pypi.get(version, Release({}))
            torch = known.torch or self.unstated_torch.get(f"{package} {version}", "")
            found[version] = replace(known, wheels=wheels[version], torch=torch)
        return found

    def installable(self, index: str, package: str, system: str, python: str) -> dict[str, Release]:
        return {v: r for v, r in self.releases(index, package).items() if r.installs_on(system, python)}

    def companions(self, index: str, package: str, torch: str, system: str, python: str) -> list[str]:
        """The versions of torchvision or torchaudio that accept this torch, newest first."""
        return [v for v, r in self.installable(index, package, system, python).items() if r.fits(torch)]

    def sets(self, build: str, system: str, python: str) -> list[TorchSet]:
        """List the versions of torch that can be installed with both companions, newest first."""
        found = []
        for torch in self.installable(build, "torch", system, python):
            vision, audio = (self.companions(build, name, torch, system, python) for name in TORCH_FAMILY[1:])
            if vision and audio:
                found.append(TorchSet(build, torch, vision[0], audio[0]))
        return found

    def pythons(self) -> list[str]:
        """Every Python that some torch was published for, oldest first."""
        tags = " ".join(t for r in self.releases(PYPI, "torch").values() for t in r.wheels.values())
        return sorted({tag.rstrip("+") for tag in tags.split()}, key=numbers)

    def builds_for(self, arch: int | None) -> list[str]:
        """The recommended builds that have code for a card, best first."""
        cards = {name: matrix.cards for name, matrix in self.builds.items() if matrix.cards}
        return [name for name, (low, high) in cards.items() if arch is None or low <= arch <= high]

    def triton_pin(self, torch: str) -> str:
        """Find the Triton that this torch requires, or else the newest of its series. Empty if none is recorded."""
        releases = self.releases(PYPI, "torch")
        exact = releases.get(torch.partition("+")[0])
        siblings = [r for version, r in releases.items() if series(version) == series(torch)]
        return next((r.triton for r in [exact, *siblings] if r and r.triton), "")


def read(name: str) -> Any:
    return json.loads(packed_text(__package__, f"{name}.json"))


def with_listing(listed: dict[str, Any]) -> Record:
    return build(Record, {**read("by-hand"), "listed": listed})


@functools.cache
def record() -> Record:
    return with_listing(read("listed")["indexes"])
