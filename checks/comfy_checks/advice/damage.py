"""Packages whose files are gone or overwritten, and what to install to mend them."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..analysis.dependencies import needed_by_comfyui
from ..analysis.variants import VARIANTS, best_variant, installed_variants, shared_version, variants_of
from ..core.steps import Command
from ..evidence.snapshot import Snapshot
from . import shell


@dataclass
class Mend:
    """The packages to remove, and the versions to install again afterwards without their dependencies."""

    remove: list[str] = field(default_factory=list)
    install: dict[str, str] = field(default_factory=dict)

    def commands(self, s: Snapshot) -> list[Command]:
        pins = [f"{name}=={version}" for name, version in self.install.items()]
        return [
            *([shell.pip(s, "uninstall", "-y", *self.remove)] if self.remove else []),
            *([shell.pip(s, "install", "--force-reinstall", "--no-deps", *pins)] if pins else []),
        ]


def from_an_index(s: Snapshot, name: str) -> bool:
    """Whether a package came from an index, so that its name and version would fetch the same one again."""
    package = s.python.packages.get(name) if s.python else None
    return package is not None and not package.direct and "+" not in package.version


def damaged(s: Snapshot) -> list[str]:
    return sorted({*s.package_files.missing, *s.package_files.foreign}) if s.package_files else []


def comfyui_damaged(s: Snapshot) -> list[str]:
    return sorted(set(found) & needed_by_comfyui(s)) if (found := damaged(s)) else []


def doubled(s: Snapshot) -> dict[str, list[str]]:
    """For each module that several installed packages provide, those packages."""
    found = {module: installed_variants(s, names[0]) for module, names in VARIANTS.items()}
    return {module: names for module, names in found.items() if len(names) > 1}


def mend(s: Snapshot, names: list[str]) -> Mend:
    """Plan to reinstall these packages, each as the only one of its variants. Those from no index are left out."""
    found = Mend()
    for variants in dict.fromkeys(map(variants_of, names)):
        versions = {name: version for name in variants if (version := s.version_of(name))}
        if all(from_an_index(s, name) for name in versions):
            kept = best_variant(s, versions) if len(versions) > 1 else next(iter(versions))
            found.install[kept] = shared_version(kept, versions)
            found.remove += [name for name in versions if name != kept]
    return found
