"""Which torch and which Triton belong on a machine.

No version is worked out from another. Each comes from `knowledge.published`, or from the install.
"""

from __future__ import annotations

import re

from packaging.specifiers import SpecifierSet

from ..core.versions import major, numbers, series
from ..evidence.snapshot import Snapshot
from ..knowledge.published import PYPI, TorchSet, record

# The oldest driver for each CUDA major. CUDA 13 also dropped every card before Turing.
MIN_DRIVER = {11: 450, 12: 525, 13: 580}
CUDA_13_MIN_ARCH = 75
# From ComfyUI's README.
OLDEST_TORCH = "2.7"
TRITON_NAMES = ("triton", "triton-windows", "pytorch-triton")
# Compiled against one torch, and not published with it.
TIED_TO_TORCH = ("xformers", "sageattention", "flash-attn", "nunchaku")
# Stands in when the interpreter could not be examined.
_USUAL_PYTHON = "3.12"


def python_of(s: Snapshot) -> str:
    return s.python.version if s.python else _USUAL_PYTHON


def torch_of(s: Snapshot) -> str:
    return s.python.torch.version if s.python and s.python.torch else ""


def driver_for(build: str) -> int:
    return MIN_DRIVER[int(build[2:-1])]


def cuda_builds_for(arch: int | None, driver: str | None) -> list[str]:
    """List the builds for a card, best first. A driver that is too old for all of them is ignored."""
    for_card = record().builds_for(arch)
    return [build for build in for_card if not driver or major(driver) >= driver_for(build)] or for_card


def torch_index(build: str) -> str:
    return f"https://download.pytorch.org/whl/{build}"


def usable_sets(build: str, system: str, python: str) -> list[TorchSet]:
    """List a build's sets of torch, torchvision and torchaudio that ComfyUI runs on, newest first."""
    return [
        one for one in record().sets(build, system, python) if numbers(one.torch) >= numbers(OLDEST_TORCH)
    ]


def builds_for(s: Snapshot, build: str | None) -> list[str]:
    return [build] if build else cuda_builds_for(s.cuda_arch, s.driver.version if s.driver else None)


def torch_set(s: Snapshot, build: str | None = None, *, newest: bool = False) -> TorchSet | None:
    """Choose the torch, torchvision and torchaudio to install: the best build's newest, or the installed torch.

    The installed version stays if a build of the same CUDA major has it, since compiled packages are tied to
    it. It goes if the installed Triton does not fit it and no other does.
    """
    sets = [one for name in builds_for(s, build) for one in usable_sets(name, s.host.system, python_of(s))]
    if not sets:
        return None
    triton = s.version_of(triton_package(s))
    if newest or (triton and series(triton) != triton_series(s) and triton_requirement(s) is None):
        return sets[0]
    same = [one for one in sets if one.torch == torch_of(s).partition("+")[0]]
    same = [one for one in same if driver_for(one.build) == driver_for(sets[0].build)]
    # A build that is already installed, and suits the card, is not changed for its sibling.
    return min(same, key=lambda one: torch_of(s) != f"{one.torch}+{one.build}", default=sets[0])


def has_nvidia_card(s: Snapshot) -> bool:
    return s.vendor == "nvidia" or s.nvidia_gpu is not None


def _triton_package_for(system: str) -> str:
    return "triton-windows" if system == "windows" else "triton"


def triton_package(s: Snapshot) -> str:
    return _triton_package_for(s.host.system)


def _own_pin(s: Snapshot) -> str:
    """Find the version of Triton that the installed torch requires. It names one for Linux only."""
    requires = s.python.packages["torch"].requires if s.python and "torch" in s.python.packages else []
    pins = (re.match(r"(?:pytorch-)?triton\s*\(?\s*([=~]=)\s*(\d[\w.+]*)", line) for line in requires)
    return next((pin[1] + pin[2] for pin in pins if pin), "")


def triton_series_for(torch: str, system: str, pin: str = "") -> str | None:
    """Find the series of Triton that a torch was released with, even if this system has no wheel of it."""
    if system == "windows" and (paired := record().windows_triton.get(series(torch))):
        return paired
    pin = pin or record().triton_pin(torch)
    return series(pin.lstrip("=~")) if pin else None


def triton_requirement_for(torch: str, system: str, python: str, pin: str = "") -> str | None:
    """Give the requirement for the Triton that fits a torch. None if this system and Python have no wheel."""
    wanted = triton_series_for(torch, system, pin)
    package = _triton_package_for(system)
    there = record().installable(PYPI, package, system, python)
    pin = pin or record().triton_pin(torch)
    if system == "linux" and re.fullmatch(r"[=~]=\d+(\.\d+)+", pin):
        # PyTorch publishes its Triton with each release, so a pin beyond the record can be trusted.
        beyond = numbers(pin[2:]) > numbers(next(iter(record().releases(PYPI, package))))
        return package + pin if beyond or any(SpecifierSet(pin).filter(there)) else None
    return f"{package}=={wanted}.*" if any(series(version) == wanted for version in there) else None


def triton_series(s: Snapshot) -> str | None:
    return triton_series_for(torch_of(s), s.host.system, _own_pin(s)) if torch_of(s) else None


def triton_requirement(s: Snapshot) -> str | None:
    return (
        triton_requirement_for(torch_of(s), s.host.system, python_of(s), _own_pin(s)) if torch_of(s) else None
    )


def triton_runs_on(version: str, arch: int) -> bool:
    """Whether a Triton supports a card. None supported GTX 10, and 3.3 dropped Volta, GTX 16 and RTX 20."""
    return arch >= 80 or (arch >= 70 and numbers(version) < numbers("3.3"))


def last_triton_for_card(s: Snapshot) -> bool:
    """Whether the installed Triton supports this card, and the one that torch expects does not."""
    version, wanted, arch = s.version_of(triton_package(s)), triton_series(s), s.cuda_arch
    if not (version and wanted and arch):
        return False
    return series(version) == "3.2" and triton_runs_on(version, arch) and not triton_runs_on(wanted, arch)


def triton_to_install(s: Snapshot) -> str | None:
    """Choose the Triton for a reinstall: the one that fits torch, or the installed one if there is no better."""
    wanted, version = triton_requirement(s), s.version_of(triton_package(s))
    if version and "+" not in version and (wanted is None or last_triton_for_card(s)):
        return f"{triton_package(s)}=={version}"
    return wanted


def rejects_architecture(output: list[str]) -> bool:
    """Whether a compiler's output says that it does not know this card."""
    return bool(
        re.search(r"not defined for option 'gpu-name'|Unsupported gpu architecture", " ".join(output))
    )
