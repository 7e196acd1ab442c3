"""The packages that are compiled against torch: which torch each was built for, and which version fits."""

from __future__ import annotations

import re

from ..core.versions import major, numbers, series
from ..evidence.snapshot import Snapshot
from ..knowledge.published import PYPI, record
from .builds import TIED_TO_TORCH, torch_index, torch_of
from .requirements import asked_of

COMPANIONS = ("torchvision", "torchaudio")
PACKAGES = (*COMPANIONS, *TIED_TO_TORCH)


def import_job(package: str) -> str:
    return f"wheels_probe.{package.replace('-', '_')}"


def built_for(s: Snapshot, package: str) -> str | None:
    """Say what a package was built for, if that is not this torch. Patch releases do not count."""
    torch = s.python.torch if s.python else None
    if torch is None or not major(torch.version):
        return None
    ours = numbers(torch.version, 2)
    tag = (s.version_of(package) or "").partition("+")[2].lower()
    if named := re.search(r"torch(\d\.\d+)[\d.]*(andhigher)?", tag):
        theirs = numbers(named[1], 2)
        if ours < theirs or (ours > theirs and not named[2]):
            return f"torch {named[1]}"
    for requirement in asked_of(s, package, "torch"):
        too_old = requirement.lowest and ours < numbers(str(requirement.lowest[0]), 2)
        if too_old or requirement.wants_older(series(torch.version)):
            return str(requirement)
    cuda = re.search(r"cu(1\d)(\d?)", tag)
    if cuda and torch.cuda and int(cuda[1]) != major(torch.cuda):
        return f"CUDA {cuda[1]}"
    # Up to 2.11.0, torchaudio also refuses to load with another CUDA minor.
    strict = package == "torchaudio" and numbers(s.version_of(package)) <= (2, 11, 0)
    if strict and cuda and cuda[2] and torch.cuda and f"{cuda[1]}.{cuda[2]}" != series(torch.cuda):
        return f"CUDA {cuda[1]}.{cuda[2]}"
    return "CPU" if package == "torchvision" and tag == "cpu" and torch.cuda else None


def torch_release(s: Snapshot) -> tuple[str, str | None] | None:
    """The installed torch's version and build, if the record covers builds of its kind."""
    torch = torch_of(s)
    found = re.fullmatch(r"(\d+\.\d+\.\d+)(?:\+(cu\d+|cpu))?", torch)
    if found is None or s.vendor not in (None, "nvidia", "apple"):
        return None
    # A torch from PyPI has no tag in its metadata, and its companions are on PyPI too.
    return found[1], found[2] if "+" in (s.version_of("torch") or torch) else None


def companion_for(s: Snapshot, name: str) -> tuple[str, str | None] | None:
    """The known version of torchvision or torchaudio for the installed torch, and its index unless that is PyPI."""
    if s.python is None or (found := torch_release(s)) is None:
        return None
    release, build = found
    versions = record().companions(build or PYPI, name, release, s.host.system, s.python.version)
    return (versions[0], torch_index(build) if build else None) if versions else None
