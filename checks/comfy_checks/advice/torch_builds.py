"""The steps that install the right torch, Triton and driver."""

from __future__ import annotations

from ..analysis import builds
from ..core.i18n import _
from ..core.makers import download
from ..core.steps import Command
from ..core.versions import major, numbers, series
from ..evidence.snapshot import Snapshot
from ..knowledge.published import TorchSet, record
from . import shell


def why_no_torch(s: Snapshot, build: str | None = None) -> str:
    if not (fitting := builds.builds_for(s, build)):
        if (s.cuda_arch or 0) < builds.CUDA_13_MIN_ARCH:
            return _(
                "No current torch supports a card this old. Start ComfyUI with --cpu, or use another card."
            )
        return _(
            "This card (sm_{arch}) is newer than any torch that this doctor knows. Take the command from ComfyUI's README.",
            arch=s.cuda_arch,
        )
    pythons = [
        python for python in record().pythons() if builds.usable_sets(fitting[0], s.host.system, python)
    ]
    return _(
        "This doctor knows no {build} torch, with its torchvision and torchaudio, for Python {python}. "
        "Give ComfyUI another Python, one of: {pythons}.",
        build=fitting[0],
        python=builds.python_of(s),
        pythons=", ".join(python for python in pythons if python != series(builds.python_of(s))),
    )


def update_driver(least: int | str) -> list[str]:
    update = _("Update the NVIDIA driver to {driver} or newer and restart the computer.", driver=least)
    return [update, download("nvidia-driver")]


def driver_first(s: Snapshot, build: str) -> list[str]:
    too_old = s.driver and s.driver.version and major(s.driver.version) < builds.driver_for(build)
    return update_driver(builds.driver_for(build)) if too_old else []


def torch_command(s: Snapshot, chosen: TorchSet) -> Command:
    again = (
        ["--force-reinstall", "--no-deps"] if builds.torch_of(s) == f"{chosen.torch}+{chosen.build}" else []
    )
    return shell.pip(
        s, "install", *again, *chosen.requirements, "--index-url", builds.torch_index(chosen.build)
    )


def torch_notes(s: Snapshot, chosen: TorchSet) -> list[str]:
    """Warn of what this choice of torch brings: a step back, packages to rebuild, or a driver that limits it."""
    current, notes = builds.torch_of(s), []
    if current and numbers(current) > numbers(chosen.torch):
        notes.append(
            _(
                "This goes back from torch {current} to {torch}, the newest {build} set that this doctor knows for Python {python}.",
                python=builds.python_of(s),
                current=current.partition("+")[0],
                torch=chosen.torch,
                build=chosen.build,
            )
        )
    tied = [*builds.TIED_TO_TORCH, *(["triton-windows"] if series(current) != series(chosen.torch) else [])]
    if current != f"{chosen.torch}+{chosen.build}" and (names := [n for n in tied if s.version_of(n)]):
        notes.append(
            _(
                "These are built for one torch and may need a matching build afterwards: {names}.",
                names=", ".join(names),
            )
        )
    best = record().builds_for(s.cuda_arch)[:1]
    if best and builds.driver_for(best[0]) > builds.driver_for(chosen.build) and driver_first(s, best[0]):
        notes.append(
            _(
                "ComfyUI asks for {build} on this card. That needs driver {driver} or newer, so update the driver if you can.",
                build=best[0],
                driver=builds.driver_for(best[0]),
            )
        )
        notes.append(download("nvidia-driver"))
    return notes


def install_torch(s: Snapshot, build: str | None = None, *, newest: bool = False) -> list[str]:
    """Give the steps that install the right torch. `newest` is for a fault that only a later torch mends.

    A driver update is among them if needed, unless the caller names the `build`.
    """
    if (chosen := builds.torch_set(s, build, newest=newest)) is None:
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
    return install_torch(s) if builds.has_nvidia_card(s) else torch_from_readme()


def why_no_triton(s: Snapshot) -> str:
    if (wanted := builds.triton_series(s)) is None:
        return _("No Triton is known to fit this torch. Look up the pair in the triton-windows README first.")
    return _(
        "No Triton fits yet: torch {torch} needs {package} {wanted}, and this doctor knows of none for Python {python}.",
        torch=builds.torch_of(s),
        package=builds.triton_package(s),
        wanted=wanted,
        python=series(builds.python_of(s)),
    )


def without_triton(s: Snapshot) -> list[str]:
    """Give the steps for when no Triton fits: do without it, or change to the newest torch that has one."""
    steps = [
        why_no_triton(s),
        *([download("triton-windows")] if s.windows else []),
        _("Turn off SageAttention and compile nodes in the workflow and the launch flags."),
    ]
    chosen = builds.torch_set(s, newest=True) if builds.has_nvidia_card(s) else None
    for one in builds.usable_sets(chosen.build, s.host.system, builds.python_of(s)) if chosen else []:
        wanted = builds.triton_requirement_for(one.torch, s.host.system, builds.python_of(s))
        if wanted and (s.cuda_arch is None or builds.triton_runs_on(wanted.rpartition("=")[2], s.cuda_arch)):
            other = _(
                "If you need them, close ComfyUI and change to torch {torch} and its Triton:", torch=one.torch
            )
            return [*steps, other, torch_command(s, one), shell.pip(s, "install", "--upgrade", wanted)]
    return steps


def first_triton(s: Snapshot) -> tuple[list[str], str | None]:
    """The steps and the repair for an install that has no Triton."""
    wanted, card = builds.triton_series(s), s.nvidia_gpu
    if wanted and card and card.arch and not builds.triton_runs_on(wanted, card.arch):
        seen = {"version": wanted, "name": card.name, "arch": card.arch}
        return [
            _("Triton {version} does not support {name} (sm_{arch}).", **seen),
            _("Turn off SageAttention and compile nodes in the workflow and the launch flags."),
        ], None
    if builds.triton_requirement(s) is None:
        return without_triton(s), None
    return [_("Install the Triton that fits your torch:"), install_triton(s)], "triton"


def install_triton(s: Snapshot, *, again: bool = False) -> str:
    """Give the command that installs Triton, or a sentence if none is known to fit."""
    if (wanted := builds.triton_to_install(s) if again else builds.triton_requirement(s)) is None:
        return why_no_triton(s)
    return shell.pip(s, "install", *(["--force-reinstall", "--no-deps"] if again else ["--upgrade"]), wanted)


def install_pinned(s: Snapshot, package: str, *, again: bool = False) -> Command:
    """Give the command that installs one of ComfyUI's own packages at its pinned version, leaving torch alone."""
    pin = (s.facts.pin(package) if s.facts else None) or ""
    return shell.pip(s, "install", *(["--force-reinstall"] if again else []), "--no-deps", package + pin)
