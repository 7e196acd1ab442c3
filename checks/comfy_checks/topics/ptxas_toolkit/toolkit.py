"""The Toolkit that torch would choose: whole, unambiguous, and right for torch and the GPU."""

from __future__ import annotations

import re

from ...advice.variables import remove_variables
from ...analysis.builds import CUDA_13_MIN_ARCH, rejects_architecture
from ...core.i18n import N_, _
from ...core.skip import Blocked, NotApplicable, Skip, need
from ...core.versions import major, numbers
from ...evidence import required
from ...evidence.machine import Tool, Toolkit
from ...evidence.snapshot import Snapshot
from ...knowledge.exit_codes import describe_run, is_crash
from ..registry import NVIDIA, Result, check
from ..symptoms import more_time_first
from .need import cost, install_toolkit, point_at, toolchain, toolkit, torch_cuda, weight

# The first Toolkit that builds for each architecture.
_FIRST_TOOLKIT = {
    80: "11.0",
    86: "11.1",
    87: "11.4",
    89: "11.8",
    90: "11.8",
    100: "12.8",
    103: "12.9",
    120: "12.8",
    121: "12.9",
}
_CUDA_12_MIN_ARCH = 50


def _builds_for(version: str, arch: int) -> bool:
    """False also for an architecture that is too new to be known here."""
    if arch < min(_FIRST_TOOLKIT):
        dropped_in = 12 if arch < _CUDA_12_MIN_ARCH else 13
        return arch >= CUDA_13_MIN_ARCH or major(version) < dropped_in
    return arch in _FIRST_TOOLKIT and numbers(version) >= numbers(_FIRST_TOOLKIT[arch])


def _point_at_another(s: Snapshot, arch: int | None) -> list[str]:
    """The steps to use another Toolkit on this machine that fits torch and the architecture, if there is one."""
    chain, cuda = toolchain(s), torch_cuda(s)
    whole = {s.path(tool.path).parent for tool in chain.ptxas if tool.version}
    others = [
        tool
        for tool in chain.nvcc
        if tool.version and s.path(tool.path).parent in whole and tool.path != toolkit(s).nvcc.path
        if cuda is None or major(tool.version) == major(cuda)
        if arch is None or _builds_for(tool.version, arch)
    ]
    best = max(others, key=lambda tool: (tool.version == cuda, numbers(tool.version)), default=None)
    return point_at(s, str(s.path(best.path).parent.parent)) if best else []


def _switch(s: Snapshot) -> list[str]:
    return _point_at_another(s, s.cuda_arch) or install_toolkit(s)


@check(
    "toolkit.complete",
    N_("The Toolkit that torch would choose is whole"),
    "ptxas-missing",
    section="chosen",
    needs=("toolchain",),
    uses=("cuda_nodes", "gpu"),
    vendors=NVIDIA,
    also=("ptxas-crash",),
    background=True,
    settles=("toolkit-no-ptxas",),
    explains=("cuda-home", "cuda-headers", "nvcc-crashed", "extension-build"),
    decided_by=("CUDA_HOME", "CUDA_PATH"),
    found_by=("PATH",),
)
def toolkit_complete(s: Snapshot) -> Result:
    """torch takes CUDA_HOME, CUDA_PATH, nvcc on PATH, then the default folder, and validates none."""
    kit = toolkit(s)
    by_variable = kit.chosen_by in ("CUDA_HOME", "CUDA_PATH")
    reasons = {
        "PATH": _("Chosen because its nvcc comes first on PATH."),
        "default": _("Chosen as the default folder."),
    }
    seen = [reasons.get(kit.chosen_by) or f"{kit.chosen_by}={kit.home}"]
    status = "fail" if by_variable else weight(s)
    impact = cost(s, status)
    fix = _switch(s)
    if by_variable:
        fix += [_("Or, if you build no extensions:"), *remove_variables(s, kit.chosen_by)]
    if not kit.exists:
        summary = _("{variable} names a folder that does not exist.", variable=kit.chosen_by)
        return Result(status, summary, seen, impact, fix, broken=True)
    parts = {"nvcc": kit.nvcc.exists, "ptxas": kit.ptxas.exists, "cuda_runtime.h": kit.headers}
    if missing := [name for name, there in parts.items() if not there]:
        summary = _("torch would use {home}, which lacks {parts}.", home=kit.home, parts=", ".join(missing))
        return Result(status, summary, seen, impact, fix, broken=True)
    required.not_quick(s)
    for tool in (kit.nvcc, kit.ptxas):
        if tool.run and not tool.version:
            summary = _("{path} does not start: {how}.", path=tool.path, how=describe_run(tool.run))
            problem = "ptxas-crash" if tool is kit.ptxas else None
            fix = more_time_first(fix, timed_out=tool.run.timed_out)
            return Result(status, summary, [*seen, *tool.run.output], impact, fix, problem, broken=True)
    return Result(
        "pass",
        _("torch would use Toolkit {version} in {home}.", version=kit.nvcc.version, home=kit.home),
        seen,
    )


def _listed(tools: list[Tool]) -> list[str]:
    first = next((tool for tool in tools if tool.on_path), None)
    lines = []
    for tool in tools:
        place = _("first on PATH") if tool is first else _("hidden on PATH")
        lines.append(f"{tool.version or '?'}  {tool.path}" + (f"  ({place})" if tool.on_path else ""))
    return lines


def _unfit(s: Snapshot, kit: Toolkit) -> str | None:
    """The check that tells the reader to leave this Toolkit."""
    if (cuda := torch_cuda(s)) and major(cuda) != major(kit.nvcc.version):
        return "toolkit.matches-torch"
    if any(rejects_architecture(run.output) for run in kit.assembled.values()):
        return "toolkit.supports-gpu"
    return None


@check(
    "toolkit.shadowing",
    N_("No other Toolkit hides the chosen one"),
    "ptxas-missing",
    section="shadowing",
    needs=("toolchain",),
    uses=("cuda_nodes",),
    vendors=NVIDIA,
    background=True,
    decided_by=("CUDA_HOME", "CUDA_PATH"),
)
def toolkit_shadowing(s: Snapshot) -> Result:
    """Lists every nvcc and ptxas. What a terminal finds on PATH need not be what torch or Triton runs."""
    chain = toolchain(s)
    if not chain.nvcc and not chain.ptxas:
        raise NotApplicable(_("There is no nvcc or ptxas on this machine."))
    required.not_quick(s)
    listing = _listed(chain.nvcc) + _listed(chain.ptxas)
    kit = chain.toolkit
    if kit and not (kit.nvcc.version and kit.ptxas.version and kit.headers):
        return Result(
            "info", _("The chosen Toolkit is not whole. These are all the copies there are."), listing
        )
    firsts = [next((tool for tool in tools if tool.on_path), None) for tools in (chain.nvcc, chain.ptxas)]
    rival = next((tool for tool in firsts if kit and tool and tool.version != kit.nvcc.version), None)
    if kit is None or rival is None:
        return Result(
            "pass", _("Nothing on PATH disagrees with the Toolkit that torch would choose."), listing
        )
    if cause := _unfit(s, kit):
        raise Blocked(_("Not run: it depends on {check}, which did not pass.", check=cause), cause)
    folder = str(s.path(kit.nvcc.path).parent)
    return Result(
        "info" if weight(s) == "info" else "warn",
        _(
            "torch would use Toolkit {version}, but PATH finds {path} first.",
            version=kit.nvcc.version,
            path=rival.path,
        ),
        listing,
        _("A build that calls nvcc by name gets another Toolkit than torch's, and so does your own test."),
        [
            _(
                "Move {folder} above {other} in PATH, or remove the Toolkit you do not use.",
                folder=folder,
                other=s.path(rival.path).parent,
            )
        ],
    )


@check(
    "toolkit.matches-torch",
    N_("The Toolkit has torch's CUDA major"),
    "ptxas-missing",
    section="versions",
    needs=("python", "toolchain"),
    uses=("cuda_nodes", "gpu"),
    vendors=NVIDIA,
    requires=("toolkit.complete",),
    background=True,
    settles=("toolkit-major",),
    decided_by=("CUDA_HOME", "CUDA_PATH"),
)
def toolkit_matches_torch(s: Snapshot) -> Result:
    """A setuptools build refuses another major, newer or older. Another minor only prints a warning."""
    kit = toolkit(s)
    cuda = required.cuda_version(s)
    required.not_quick(s)
    seen = {"toolkit": need(kit.nvcc.version, _("nvcc gave no version.")), "cuda": cuda}
    if major(kit.nvcc.version) == major(cuda):
        return Result("pass", _("Toolkit {toolkit} fits a CUDA {cuda} torch.", **seen))
    summary = _("The Toolkit is {toolkit}, but torch was built with CUDA {cuda}.", **seen)
    return Result(weight(s), summary, [kit.nvcc.path], cost(s), _switch(s), broken=True)


@check(
    "toolkit.supports-gpu",
    N_("The Toolkit can build for this GPU"),
    "gpu-arch-unsupported",
    section="gpu-arch-unsupported",
    needs=("toolchain",),
    uses=("cuda_nodes",),
    vendors=NVIDIA,
    requires=("toolkit.complete",),
    background=True,
    explains=("arch-rejected", "extension-build"),
    decided_by=("CUDA_HOME", "CUDA_PATH", "TORCH_CUDA_ARCH_LIST"),
)
def toolkit_supports_gpu(s: Snapshot) -> Result:
    """Assembles for the card, or for TORCH_CUDA_ARCH_LIST. One message means both too new and too old."""
    kit = toolkit(s)
    required.not_quick(s)
    if not kit.assembled:
        raise Skip(_("No NVIDIA GPU is visible, and TORCH_CUDA_ARCH_LIST names none."))
    for name, run in kit.assembled.items():
        if run.ok:
            continue
        if not rejects_architecture(run.output):
            raise Blocked(_("ptxas failed for another reason; see toolkit.compiles."), "toolkit.compiles")
        arch = major(name)
        seen = {"version": kit.ptxas.version, "arch": arch}
        if arch < CUDA_13_MIN_ARCH:
            summary = _(
                "Toolkit {version} is too new for sm_{arch}: it has dropped that architecture.", **seen
            )
            last = "12.6" if arch >= _CUDA_12_MIN_ARCH else "11.8"
            install = [*install_toolkit(s, last), _("A newer Toolkit will not help.")]
        else:
            summary = _("Toolkit {version} is too old for sm_{arch}.", **seen)
            install = install_toolkit(s, max(torch_cuda(s), _FIRST_TOOLKIT.get(arch), key=numbers))
        fix = _point_at_another(s, arch) or install
        if listed := s.host.env.get("TORCH_CUDA_ARCH_LIST"):
            fix.insert(
                0,
                _(
                    "TORCH_CUDA_ARCH_LIST={value} asks for it. If that is not your card, correct it. Otherwise:",
                    value=listed,
                ),
            )
        return Result(weight(s), summary, run.output, cost(s), fix, broken=True)
    archs = ", ".join(f"sm_{name}" for name in kit.assembled)
    return Result(
        "pass", _("Toolkit {version} assembles for {archs}.", version=kit.ptxas.version, archs=archs)
    )


@check(
    "toolkit.compiles",
    N_("nvcc compiles a kernel to a cubin"),
    "host-compiler",
    section="verify",
    needs=("toolchain",),
    uses=("cuda_nodes", "gpu"),
    vendors=NVIDIA,
    requires=("toolkit.supports-gpu", "toolkit.host-compiler", "toolkit.temp-folder"),
    also=("ptxas-crash", "gpu-arch-unsupported"),
    background=True,
    explains=("extension-build", "compiler-version", "compiler-incomplete", "nvcc-crashed"),
    decided_by=("CUDA_HOME", "CUDA_PATH", "CXX"),
)
def toolkit_compiles(s: Snapshot) -> Result:
    """Runs `nvcc -cubin`, the whole chain. `nvcc -ptx` would succeed with no ptxas at all."""
    kit = toolkit(s)
    required.not_quick(s)
    run = need(kit.compiled, _("nvcc was not run."))
    if run.ok:
        return Result("pass", _("nvcc {version} compiled a kernel to a cubin.", version=kit.nvcc.version))
    summary = _("nvcc cannot compile an empty kernel: {how}.", how=describe_run(run))
    if rejects_architecture(run.output):
        return Result(weight(s), summary, run.output, cost(s), _switch(s), "gpu-arch-unsupported")
    if any(is_crash(attempt.code) for attempt in kit.assembled.values()) or "'ptxas' died" in " ".join(
        run.output
    ):
        fix = [_("Look in your antivirus quarantine, then reinstall the Toolkit."), *install_toolkit(s)]
        return Result(weight(s), summary, run.output, cost(s), fix, "ptxas-crash")
    if re.search("unsupported (GNU|Microsoft Visual Studio|clang) version", " ".join(run.output)):
        fix = [
            _("The C++ compiler is newer than this Toolkit allows. Install a version that the message names.")
        ]
    else:
        fix = [
            _(
                "The first error above names the cause. If it is a file that vanished, look in your antivirus quarantine."
            )
        ]
    return Result(weight(s), summary, run.output, cost(s), more_time_first(fix, timed_out=run.timed_out))
