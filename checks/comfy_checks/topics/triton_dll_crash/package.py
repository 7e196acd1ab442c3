"""The Triton package: the right one, once, for this torch and this card."""

from __future__ import annotations

from ...advice import shell
from ...advice.torch_builds import first_triton, install_triton, without_triton
from ...analysis.builds import (
    TRITON_NAMES,
    last_triton_for_card,
    triton_package,
    triton_requirement,
    triton_runs_on,
    triton_series,
)
from ...analysis.requirements import applicable
from ...core.i18n import N_, _
from ...core.makers import download
from ...core.skip import NotApplicable, Skip, need
from ...core.status import Status
from ...core.versions import numbers, series
from ...evidence import required
from ...evidence.install import Triton
from ...evidence.snapshot import Snapshot
from ...knowledge.exit_codes import how_it_ended
from ..registry import NVIDIA, WINDOWS, Result, check
from ..symptoms import more_time_first

_VC_RUNTIME = "14.42"


def wanted_by(s: Snapshot) -> list[str]:
    """What shows that this install uses Triton."""
    flags = [flag for flag in ("--use-sage-attention", "--enable-triton-backend") if flag in s.given]
    hits = [hit for hit in (s.log.about("triton-missing") if s.log else []) if hit.fatal]
    return [
        *flags,
        *(["sageattention"] if s.version_of("sageattention") else []),
        *(n for h in hits for n in h.lines[-1:]),
    ]


def weight(s: Snapshot) -> Status:
    """On Linux Triton comes with torch, used or not. On Windows someone installed it on purpose."""
    return "fail" if s.windows or wanted_by(s) else "warn"


def cost() -> str:
    return _("SageAttention, torch.compile and other Triton kernels fail. Workflows without them still run.")


def _cost_of_no_import(s: Snapshot, otherwise: str) -> str:
    """With the flag, ComfyUI imports SageAttention as it starts, and that imports Triton."""
    return _("ComfyUI cannot start.") if "--use-sage-attention" in s.given else otherwise


def installed(s: Snapshot) -> str:
    required.python(s)
    return need(
        next(filter(None, map(s.version_of, TRITON_NAMES)), None),
        _("Triton is not installed."),
        NotApplicable,
    )


def probed(s: Snapshot) -> Triton:
    installed(s)
    required.not_quick(s)
    return need(s.triton, _("Triton was not imported."))


@check(
    "triton.package",
    N_("The right Triton package is installed, once"),
    "triton-missing",
    section="triton-missing",
    needs=("python",),
    uses=("triton",),
    vendors=NVIDIA,
    also=("triton-mismatch",),
    explains=(
        "triton-missing",
        "triton-no-wheel",
        "triton-backend-missing",
        "triton-api",
        "libtriton-dll",
        "triton-no-cuda",
    ),
)
def package(s: Snapshot) -> Result:
    """Windows needs `triton-windows`. It fills the same folder as `triton`, so the two damage each other."""
    required.python(s)
    found = {name: version for name in TRITON_NAMES if (version := s.version_of(name))}
    listing = [f"{name} {version}" for name, version in found.items()]
    right = triton_package(s)
    if not found:
        if not (reasons := wanted_by(s)):
            raise NotApplicable(_("Triton is not installed, and nothing here asks for it."))
        # An unused SageAttention does no harm.
        status: Status = "warn" if reasons == ["sageattention"] else "fail"
        fix, repair = first_triton(s)
        return Result(
            status,
            _("Triton is not installed, but this install asks for it."),
            reasons,
            _cost_of_no_import(s, cost()),
            fix,
            broken=True,
            subjects=[right],
            repair=repair,
        )
    if len(found) == 1 and (right in found or ("pytorch-triton" in found and not s.windows)):
        return Result("pass", _("{package} is installed.", package=listing[0]))
    several = _("Several Triton packages share one folder.")
    wrong = _("{package} is installed, but this system needs {right}.", package=listing[0], right=right)
    fix = [
        _("Close ComfyUI, remove them all, and install one:"),
        shell.pip(s, "uninstall", "-y", *found),
        *([install_triton(s)] if triton_requirement(s) else without_triton(s)),
    ]
    status = "fail" if len(found) > 1 or s.triton is None else "warn"
    return Result(
        status,
        several if len(found) > 1 else wrong,
        listing,
        cost(),
        fix,
        "triton-mismatch",
        subjects=found,
        repair="triton",
    )


@check(
    "triton.sageattention",
    N_("SageAttention is installed if a flag asks for it"),
    "triton-missing",
    section="triton-missing",
    needs=("python", "flags"),
    stops_start=True,
    explains=("sage-missing",),
)
def sageattention(s: Snapshot) -> Result:
    """ComfyUI exits at startup when --use-sage-attention finds no package."""
    required.python(s)
    if "--use-sage-attention" not in required.flags(s).given:
        raise NotApplicable(_("{flag} is not among the launch flags.", flag="--use-sage-attention"))
    if version := s.version_of("sageattention"):
        return Result("pass", _("{package} is installed.", package=f"sageattention {version}"))
    fix = [
        _("Remove the flag, or install the package:"),
        shell.pip(s, "install", "--no-deps", "sageattention"),
    ]
    if not s.may_use_cuda:
        # The package needs a Triton, which the doctor can choose only for NVIDIA's cards.
        fix = [_("Remove {flag} from the launch flags.", flag="--use-sage-attention")]
    return Result(
        "fail",
        _("--use-sage-attention is set, but SageAttention is not installed."),
        impact=_("ComfyUI cannot start."),
        fix=fix,
        subjects=["sageattention"],
    )


@check(
    "triton.vc-runtime",
    N_("The Visual C++ runtime is new enough for Triton"),
    "triton-mismatch",
    section="imports",
    needs=("python",),
    uses=("triton",),
    vendors=NVIDIA,
    systems=WINDOWS,
    background=True,
    explains=("libtriton-dll",),
)
def vc_runtime(s: Snapshot) -> Result:
    """A copy beside python.exe hides the system's, so updating Windows' own is not always enough."""
    installed(s)
    python = required.python(s)
    dlls = need(python.vc_runtime or None, _("The runtime DLLs were not examined."))
    listing = [f"{version or _('missing')}  {path}" for path, version in dlls.items()]
    old = [
        p for p, version in dlls.items() if version != "unknown" and numbers(version) < numbers(_VC_RUNTIME)
    ]
    if not old:
        if "unknown" in dlls.values():
            raise Skip(_("The version of a runtime DLL could not be read."))
        return Result("pass", _("The runtime DLLs are {version} or newer.", version=_VC_RUNTIME), listing)
    summary = _("A Visual C++ runtime DLL is missing or older than {version}.", version=_VC_RUNTIME)
    if s.triton:
        return Result("info", summary, listing, _("Triton imports all the same, so nothing needs to change."))
    fix = [_("Install Microsoft's current Visual C++ Redistributable (x64)."), download("vc-runtime")]
    if any(s.path(path).parent == s.path(python.home) for path in old):
        fix.append(
            _(
                "Then copy msvcp140.dll, vcruntime140.dll and vcruntime140_1.dll from System32 to {folder}, keeping the old ones aside.",
                folder=python.home,
            )
        )
    status: Status = "fail" if "triton_probe.load" in s.failures else "info"
    return Result(
        status, summary, listing, _('It can cause "DLL load failed while importing libtriton".'), fix
    )


@check(
    "triton.imports",
    N_("Triton imports"),
    "triton-mismatch",
    section="imports",
    needs=("python", "triton"),
    uses=("gpu",),
    vendors=NVIDIA,
    requires=("triton.package", "triton.vc-runtime"),
    settles=("libtriton-dll", "triton-api"),
    explains=("triton-missing", "triton-backend-missing"),
)
def imports(s: Snapshot) -> Result:
    """Imports Triton in its own process."""
    installed(s)
    required.not_quick(s)
    if (failure := s.failures.get("triton_probe.load")) is None:
        return Result("pass", _("Triton {version} imports.", version=probed(s).version))
    repair, slow = None, failure.kind == "timeout"
    if "No module named 'setuptools'" in " ".join(failure.lines):
        fix = [_("This Triton needs setuptools:"), shell.pip(s, "install", "setuptools")]
    else:
        fix = [_("Close ComfyUI, then reinstall this package:"), install_triton(s, again=True)]
        repair = None if slow else "triton"
    summary = _("Triton cannot be imported: {how}.", how=how_it_ended(failure))
    return Result(
        "fail",
        summary,
        failure.lines,
        _cost_of_no_import(s, _("Triton kernels fail, and packages that import it may too.")),
        more_time_first(fix, timed_out=slow),
        subjects=[triton_package(s)],
        repair=repair,
    )


@check(
    "triton.matches-torch",
    N_("Triton is the version that this torch expects"),
    "triton-mismatch",
    section="triton-mismatch",
    needs=("python",),
    uses=("gpu",),
    vendors=NVIDIA,
    requires=("triton.package",),
    settles=("triton-api",),
    explains=("kitchen-import-crash", "ptx-version"),
)
def matches_torch(s: Snapshot) -> Result:
    """torch.compile uses Triton's internals, so each torch has one Triton. On Windows pip never warns."""
    version = installed(s)
    torch = required.torch_build(s).version
    wanted = need(triton_series(s), _("No Triton is known to fit torch {torch}.", torch=torch))
    seen = {"version": version, "torch": torch, "wanted": wanted}
    if series(version) == wanted:
        return Result("pass", _("Triton {version} fits torch {torch}.", **seen))
    summary = _("Triton {version} is installed, but torch {torch} expects {wanted}.", **seen)
    if last_triton_for_card(s):
        return Result(
            "info",
            summary,
            impact=_("Keep it: 3.2 is the last Triton for this card. torch.compile may fail."),
        )
    impact = _("torch.compile can fail on import. Plain kernels such as SageAttention's often still run.")
    if triton_requirement(s) is None:
        return Result("warn", summary, impact=impact, fix=without_triton(s), subjects=[triton_package(s)])
    return Result(
        "fail",
        summary,
        impact=impact,
        fix=[_("Close ComfyUI and install the matching one:"), install_triton(s)],
        subjects=[triton_package(s)],
        repair="triton",
    )


@check(
    "triton.supports-gpu",
    N_("Triton supports this GPU"),
    "gpu-arch-unsupported",
    section="card",
    needs=("python", "gpu"),
    vendors=NVIDIA,
    requires=("triton.matches-torch",),
    background=True,
    explains=("gpu-too-old", "arch-rejected", "triton-llvm", "ptxas-rejected"),
)
def supports_gpu(s: Snapshot) -> Result:
    """Triton never supported GTX 10 cards, and 3.3 dropped GTX 16 and RTX 20."""
    version = installed(s)
    arch = required.cuda_arch(s)
    seen = {"version": version, "name": required.gpu(s).name, "arch": arch}
    if triton_runs_on(version, arch):
        return Result("pass", _("{name} (sm_{arch}) is not too old for Triton {version}.", **seen))
    return Result(
        "warn" if wanted_by(s) else "info",
        _("Triton {version} does not support {name} (sm_{arch}).", **seen),
        wanted_by(s),
        _("Its kernels may fail to compile. Workflows without them still run."),
        [_("Turn off SageAttention and compile nodes in the workflow and the launch flags.")],
    )


@check(
    "triton.pinned-by",
    N_("No package pins another Triton"),
    "triton-mismatch",
    section="pins",
    needs=("python",),
    vendors=NVIDIA,
)
def pinned_by(s: Snapshot) -> Result:
    """Read this before changing Triton: vllm, for one, pins an exact version."""
    version = installed(s)
    python = required.python(s)
    pins, owners, unmet = [], [], False
    for name, package in python.packages.items():
        lines = [line for line in package.requires if "triton" in line.lower() and name != "torch"]
        for pin in applicable(s, lines):
            if pin.specifier and pin.name in TRITON_NAMES:
                pins.append(f"{name} {package.version}: {pin}")
                owners.append(name)
                unmet |= not pin.accepts(version)
    must_change = triton_series(s) not in (None, series(version))
    if not (unmet or (pins and must_change)):
        return Result("pass", _("No package's pin conflicts with Triton {version}.", version=version), pins)
    return Result(
        "warn" if unmet else "info",
        _("A package pins another Triton than the installed one.")
        if unmet
        else _("A package pins Triton, which needs to change."),
        pins,
        _("That package may fail, and reinstalling it would change Triton again."),
        [
            _(
                "Let torch decide the version. Update or remove the package that disagrees. To list all conflicts:"
            ),
            shell.pip(s, "check"),
        ],
        subjects=owners,
    )
