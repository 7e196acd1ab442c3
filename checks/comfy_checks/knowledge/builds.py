"""Which torch and which Triton belong on a machine, and the commands that install them.

No version is worked out from another. Each comes from the record in `published`, or from the install.
"""

from __future__ import annotations

import re

from packaging.specifiers import SpecifierSet

from ..core.findings import Command
from ..core.i18n import _
from ..core.makers import download
from ..core.versions import major, numbers, series
from ..evidence.snapshot import Snapshot
from . import shell
from .published import PYPI, TorchSet, record
from .published import TORCH_FAMILY as TORCH_FAMILY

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


def _python(s: Snapshot) -> str:
    return s.python.version if s.python else _USUAL_PYTHON


def _torch(s: Snapshot) -> str:
    return s.python.torch.version if s.python and s.python.torch else ""


def driver_for(build: str) -> int:
    return MIN_DRIVER[int(build[2:-1])]


def cuda_builds_for(arch: int | None, driver: str | None) -> list[str]:
    """The builds for a card, best first. A driver too old for all of them rules out none: it has to go anyway."""
    for_card = record().builds_for(arch)
    return [build for build in for_card if not driver or major(driver) >= driver_for(build)] or for_card


def torch_index(build: str) -> str:
    return f"https://download.pytorch.org/whl/{build}"


def usable_sets(build: str, system: str, python: str) -> list[TorchSet]:
    """Those that ComfyUI runs on, newest first."""
    return [
        one for one in record().sets(build, system, python) if numbers(one.torch) >= numbers(OLDEST_TORCH)
    ]


def _builds(s: Snapshot, build: str | None) -> list[str]:
    return [build] if build else cuda_builds_for(s.cuda_arch, s.driver.version if s.driver else None)


def torch_set(s: Snapshot, build: str | None = None, *, newest: bool = False) -> TorchSet | None:
    """Choose the torch, torchvision and torchaudio to install: the best build's newest, or the installed torch.

    The installed version stays if a build of the same CUDA major has it, since compiled packages are tied to
    it. It goes if the installed Triton does not fit it and no other does.
    """
    sets = [one for name in _builds(s, build) for one in usable_sets(name, s.host.system, _python(s))]
    if not sets:
        return None
    triton = s.version_of(triton_package(s))
    if newest or (triton and series(triton) != triton_series(s) and triton_requirement(s) is None):
        return sets[0]
    same = [one for one in sets if one.torch == _torch(s).partition("+")[0]]
    same = [one for one in same if driver_for(one.build) == driver_for(sets[0].build)]
    # A build that is already installed, and suits the card, is not changed for its sibling.
    return min(same, key=lambda one: _torch(s) != f"{one.torch}+{one.build}", default=sets[0])


def why_no_torch(s: Snapshot, build: str | None = None) -> str:
    if not (builds := _builds(s, build)):
        if (s.cuda_arch or 0) < CUDA_13_MIN_ARCH:
            return _(
                "No current torch supports a card this old. Start ComfyUI with --cpu, or use another card."
            )
        return _(
            "This card (sm_{arch}) is newer than any torch that this doctor knows. Take the command from ComfyUI's README.",
            arch=s.cuda_arch,
        )
    pythons = [python for python in record().pythons() if usable_sets(builds[0], s.host.system, python)]
    return _(
        "This doctor knows no {build} torch, with its torchvision and torchaudio, for Python {python}. "
        "Give ComfyUI another Python, one of: {pythons}.",
        build=builds[0],
        python=_python(s),
        pythons=", ".join(python for python in pythons if python != series(_python(s))),
    )


def update_driver(least: int | str) -> list[str]:
    update = _("Update the NVIDIA driver to {driver} or newer and restart the computer.", driver=least)
    return [update, download("nvidia-driver")]


def driver_first(s: Snapshot, build: str) -> list[str]:
    too_old = s.driver and s.driver.version and major(s.driver.version) < driver_for(build)
    return update_driver(driver_for(build)) if too_old else []


def torch_command(s: Snapshot, chosen: TorchSet) -> Command:
    again = ["--force-reinstall", "--no-deps"] if _torch(s) == f"{chosen.torch}+{chosen.build}" else []
    return shell.pip(s, "install", *again, *chosen.requirements, "--index-url", torch_index(chosen.build))


def torch_notes(s: Snapshot, chosen: TorchSet) -> list[str]:
    """What else the reader should know about this choice."""
    current, notes = _torch(s), []
    if current and numbers(current) > numbers(chosen.torch):
        notes.append(
            _(
                "This goes back from torch {current} to {torch}, the newest {build} set that this doctor knows for Python {python}.",
                python=_python(s),
                current=current.partition("+")[0],
                torch=chosen.torch,
                build=chosen.build,
            )
        )
    tied = [*TIED_TO_TORCH, *(["triton-windows"] if series(current) != series(chosen.torch) else [])]
    if current != f"{chosen.torch}+{chosen.build}" and (names := [n for n in tied if s.version_of(n)]):
        notes.append(
            _(
                "These are built for one torch and may need a matching build afterwards: {names}.",
                names=", ".join(names),
            )
        )
    best = record().builds_for(s.cuda_arch)[:1]
    if best and driver_for(best[0]) > driver_for(chosen.build) and driver_first(s, best[0]):
        notes.append(
            _(
                "ComfyUI asks for {build} on this card. That needs driver {driver} or newer, so update the driver if you can.",
                build=best[0],
                driver=driver_for(best[0]),
            )
        )
        notes.append(download("nvidia-driver"))
    return notes


def install_torch(s: Snapshot, build: str | None = None, *, newest: bool = False) -> list[str]:
    """`newest` is for a fault that only a later torch mends. Whoever names the build looks after the driver."""
    if (chosen := torch_set(s, build, newest=newest)) is None:
        return [why_no_torch(s, build), download("comfyui")]
    return [
        *([] if build else driver_first(s, chosen.build)),
        _(
            "Close ComfyUI and install the {build} build of torch (a download of 2 to 4 GB):",
            build=chosen.build,
        ),
        torch_command(s, chosen),
        *torch_notes(s, chosen),
    ]


def has_nvidia_card(s: Snapshot) -> bool:
    return s.vendor == "nvidia" or s.nvidia_gpu is not None


def torch_from_readme() -> list[str]:
    install = _("Install torch with the command that ComfyUI's README gives for your kind of machine.")
    return [install, download("comfyui")]


def reinstall_torch(s: Snapshot) -> list[str]:
    return install_torch(s) if has_nvidia_card(s) else torch_from_readme()


def _triton_package_for(system: str) -> str:
    return "triton-windows" if system == "windows" else "triton"


def triton_package(s: Snapshot) -> str:
    return _triton_package_for(s.host.system)


def _own_pin(s: Snapshot) -> str:
    """The Triton in the installed torch's metadata, which pins it for Linux only."""
    requires = s.python.packages["torch"].requires if s.python and "torch" in s.python.packages else []
    pins = (re.match(r"(?:pytorch-)?triton\s*\(?\s*([=~]=)\s*(\d[\w.+]*)", line) for line in requires)
    return next((pin[1] + pin[2] for pin in pins if pin), "")


def triton_series_for(torch: str, system: str, pin: str = "") -> str | None:
    """The Triton that a torch was released with, whether or not it is published for this system."""
    if system == "windows" and (paired := record().windows_triton.get(series(torch))):
        return paired
    pin = pin or record().triton_pin(torch)
    return series(pin.lstrip("=~")) if pin else None


def triton_requirement_for(torch: str, system: str, python: str, pin: str = "") -> str | None:
    """None unless that Triton is published for this system and Python."""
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
    return triton_series_for(_torch(s), s.host.system, _own_pin(s)) if _torch(s) else None


def triton_requirement(s: Snapshot) -> str | None:
    return triton_requirement_for(_torch(s), s.host.system, _python(s), _own_pin(s)) if _torch(s) else None


def triton_runs_on(version: str, arch: int) -> bool:
    """Triton never supported GTX 10 cards, and 3.3 dropped Volta, GTX 16 and RTX 20."""
    return arch >= 80 or (arch >= 70 and numbers(version) < numbers("3.3"))


def last_triton_for_card(s: Snapshot) -> bool:
    """The installed Triton supports this card, and the one that torch expects does not."""
    version, wanted, arch = s.version_of(triton_package(s)), triton_series(s), s.cuda_arch
    if not (version and wanted and arch):
        return False
    return series(version) == "3.2" and triton_runs_on(version, arch) and not triton_runs_on(wanted, arch)


def triton_to_install(s: Snapshot) -> str | None:
    """The Triton that fits. Where there is none to change to, the installed one again."""
    wanted, version = triton_requirement(s), s.version_of(triton_package(s))
    if version and "+" not in version and (wanted is None or last_triton_for_card(s)):
        return f"{triton_package(s)}=={version}"
    return wanted


def why_no_triton(s: Snapshot) -> str:
    if (wanted := triton_series(s)) is None:
        return _("No Triton is known to fit this torch. Look up the pair in the triton-windows README first.")
    return _(
        "No Triton fits yet: torch {torch} needs {package} {wanted}, and this doctor knows of none for Python {python}.",
        torch=_torch(s),
        package=triton_package(s),
        wanted=wanted,
        python=series(_python(s)),
    )


def without_triton(s: Snapshot) -> list[str]:
    """The ways on when no Triton fits: do without, or take the newest torch that has one."""
    steps = [
        why_no_triton(s),
        *([download("triton-windows")] if s.windows else []),
        _("Turn off SageAttention and compile nodes in the workflow and the launch flags."),
    ]
    chosen = torch_set(s, newest=True) if has_nvidia_card(s) else None
    for one in usable_sets(chosen.build, s.host.system, _python(s)) if chosen else []:
        wanted = triton_requirement_for(one.torch, s.host.system, _python(s))
        if wanted and (s.cuda_arch is None or triton_runs_on(wanted.rpartition("=")[2], s.cuda_arch)):
            other = _(
                "If you need them, close ComfyUI and change to torch {torch} and its Triton:", torch=one.torch
            )
            return [*steps, other, torch_command(s, one), shell.pip(s, "install", "--upgrade", wanted)]
    return steps


def first_triton(s: Snapshot) -> tuple[list[str], str | None]:
    """The steps and the repair for an install that has no Triton."""
    wanted, card = triton_series(s), s.nvidia_gpu
    if wanted and card and card.arch and not triton_runs_on(wanted, card.arch):
        seen = {"version": wanted, "name": card.name, "arch": card.arch}
        return [
            _("Triton {version} does not support {name} (sm_{arch}).", **seen),
            _("Turn off SageAttention and compile nodes in the workflow and the launch flags."),
        ], None
    if triton_requirement(s) is None:
        return without_triton(s), None
    return [_("Install the Triton that fits your torch:"), install_triton(s)], "triton"


def install_triton(s: Snapshot, *, again: bool = False) -> str:
    """The command, or a sentence if no Triton is known to fit."""
    if (wanted := triton_to_install(s) if again else triton_requirement(s)) is None:
        return why_no_triton(s)
    return shell.pip(s, "install", *(["--force-reinstall", "--no-deps"] if again else ["--upgrade"]), wanted)


def install_pinned(s: Snapshot, package: str, *, again: bool = False) -> Command:
    """One of ComfyUI's own packages at its pinned version, leaving torch alone."""
    pin = (s.facts.pin(package) if s.facts else None) or ""
    return shell.pip(s, "install", *(["--force-reinstall"] if again else []), "--no-deps", package + pin)


def rejects_architecture(output: list[str]) -> bool:
    return bool(
        re.search(r"not defined for option 'gpu-name'|Unsupported gpu architecture", " ".join(output))
    )
