"""The steps that install the right torch, Triton and driver."""

from __future__ import annotations

from ..analysis.builds import (
    CUDA_13_MIN_ARCH,
    TIED_TO_TORCH,
    builds_for,
    driver_for,
    has_nvidia_card,
    python_of,
    torch_index,
    torch_of,
    torch_set,
    triton_package,
    triton_requirement,
    triton_requirement_for,
    triton_runs_on,
    triton_series,
    triton_to_install,
    usable_sets,
)
from ..core.i18n import _
from ..core.makers import download
from ..core.steps import Command
from ..core.versions import major, numbers, series
from ..evidence.snapshot import Snapshot
from ..knowledge.published import TorchSet, record
from . import shell


def why_no_torch(s: Snapshot, build: str | None = None) -> str:
    if not (builds := builds_for(s, build)):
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
        python=python_of(s),
        pythons=", ".join(python for python in pythons if python != series(python_of(s))),
    )


def update_driver(least: int | str) -> list[str]:
    update = _("Update the NVIDIA driver to {driver} or newer and restart the computer.", driver=least)
    return [update, download("nvidia-driver")]


def driver_first(s: Snapshot, build: str) -> list[str]:
    too_old = s.driver and s.driver.version and major(s.driver.version) < driver_for(build)
    return update_driver(driver_for(build)) if too_old else []


def torch_command(s: Snapshot, chosen: TorchSet) -> Command:
    again = ["--force-reinstall", "--no-deps"] if torch_of(s) == f"{chosen.torch}+{chosen.build}" else []
    return shell.pip(s, "install", *again, *chosen.requirements, "--index-url", torch_index(chosen.build))


def torch_notes(s: Snapshot, chosen: TorchSet) -> list[str]:
    """What else the reader should know about this choice."""
    current, notes = torch_of(s), []
    if current and numbers(current) > numbers(chosen.torch):
        notes.append(
            _(
                "This goes back from torch {current} to {torch}, the newest {build} set that this doctor knows for Python {python}.",
                python=python_of(s),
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


def torch_from_readme() -> list[str]:
    install = _("Install torch with the command that ComfyUI's README gives for your kind of machine.")
    return [install, download("comfyui")]


def reinstall_torch(s: Snapshot) -> list[str]:
    return install_torch(s) if has_nvidia_card(s) else torch_from_readme()


def why_no_triton(s: Snapshot) -> str:
    if (wanted := triton_series(s)) is None:
        return _("No Triton is known to fit this torch. Look up the pair in the triton-windows README first.")
    return _(
        "No Triton fits yet: torch {torch} needs {package} {wanted}, and this doctor knows of none for Python {python}.",
        torch=torch_of(s),
        package=triton_package(s),
        wanted=wanted,
        python=series(python_of(s)),
    )


def without_triton(s: Snapshot) -> list[str]:
    """The ways on when no Triton fits: do without, or take the newest torch that has one."""
    steps = [
        why_no_triton(s),
        *([download("triton-windows")] if s.windows else []),
        _("Turn off SageAttention and compile nodes in the workflow and the launch flags."),
    ]
    chosen = torch_set(s, newest=True) if has_nvidia_card(s) else None
    for one in usable_sets(chosen.build, s.host.system, python_of(s)) if chosen else []:
        wanted = triton_requirement_for(one.torch, s.host.system, python_of(s))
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
