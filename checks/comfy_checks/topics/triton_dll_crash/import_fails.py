"""Triton is installed, but it or a helper that it compiled does not load."""

from __future__ import annotations

from ...advice import shell
from ...advice.torch_builds import install_triton
from ...analysis.builds import triton_package
from ...core.i18n import N_, _
from ...core.makers import download
from ...core.skip import Skip, need
from ...core.status import Status
from ...core.versions import numbers
from ...evidence import required
from ...evidence.install import Failure
from ...evidence.snapshot import Snapshot
from ...knowledge.exit_codes import how_it_ended
from ...logs.patterns import text
from ...logs.signature import SPECIFIC, Offer, Signature
from ..examples import HOME, fault, there
from ..registry import NVIDIA, WINDOWS, Result, check
from ..symptoms import more_time_first
from .triton_use import cost_of_no_import, installed, probed

_VC_RUNTIME = "14.42"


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
        cost_of_no_import(s, _("Triton kernels fail, and packages that import it may too.")),
        more_time_first(fix, timed_out=slow),
        subjects=[triton_package(s)],
        repair=repair,
    )


SIGNATURES = (
    Signature(
        "libtriton-dll",
        "triton-mismatch",
        N_("Triton's own library could not be loaded."),
        N_(
            "The usual cause is a Visual C++ runtime older than 14.42, often as old DLLs beside python.exe. "
            "A wheel for another Python fails the same way."
        ),
        text("DLL load failed while importing libtriton"),
        ("ImportError: DLL load failed while importing libtriton",),
        rank=SPECIFIC,
        unless="^Found comfy_kitchen",
        section="imports",
        downloads=("vc-runtime",),
    ),
    Signature(
        "triton-helper-dll",
        "triton-mismatch",
        N_("A helper that Triton compiled on this computer could not be loaded."),
        N_(
            "Triton's cache may date from another Python, torch or CUDA: close ComfyUI and set aside what Triton "
            "compiled. Leave other files in that folder alone. A libs folder copied from another Python version "
            "gives the same error."
        ),
        text(
            "DLL load failed while importing {cuda_utils|__triton_launcher}",
            "{cuda_utils|__triton_launcher}{}.so: undefined symbol",
        ),
        ("ImportError: DLL load failed while importing cuda_utils",),
        samples=(
            "ImportError: DLL load failed while importing __triton_launcher",
            "ImportError: cuda_utils.so: undefined symbol: cuModuleGetFunction",
            "ImportError: __triton_launcher.so: undefined symbol: cuLaunchKernel",
        ),
        rank=SPECIFIC,
        offers=(
            Offer(
                N_("This repair sets aside only what the compilers wrote. It changes nothing yet:"),
                "comfy-checks fix caches",
            ),
        ),
        section="imports",
    ),
)


@fault("triton.imports")
def libtriton_does_not_load(s: Snapshot) -> None:
    s.triton = None
    s.failures["triton_probe.load"] = Failure(
        "error", ["ImportError: DLL load failed while importing libtriton"]
    )


@fault("triton.vc-runtime")
def old_runtime(s: Snapshot) -> None:
    libtriton_does_not_load(s)
    there(s.python).vc_runtime[HOME + r"\vcruntime140.dll"] = "14.29.30133"
