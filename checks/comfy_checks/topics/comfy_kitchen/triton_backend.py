"""--enable-triton-backend crashes fp8 models on some cards, with some Tritons."""

from __future__ import annotations

from ...advice import shell
from ...analysis import builds, kernels
from ...core.i18n import N_, _
from ...core.skip import NotApplicable, need
from ...core.versions import series
from ...evidence import required
from ...evidence.install import Package
from ...evidence.snapshot import Snapshot
from ...logs.patterns import text
from ...logs.signature import SPECIFIC, Signature, raised_in
from ..examples import fault, set_flags, set_gpu, set_torch, there
from ..registry import NVIDIA, Result, check
from .package import PROBLEM

CHECK = "kitchen.triton-backend"


def _cuda_goes_first(s: Snapshot) -> bool | None:
    if s.kitchen and s.kitchen.set_by_comfyui and (cuda := s.kitchen.backends.get("cuda")):
        return cuda.available and not cuda.disabled
    return kernels.cuda_backend_allowed(s)


def _seen_working(s: Snapshot, operations: list[str]) -> bool:
    ran = s.live.backends.get("triton", []) if s.live and s.live.on_gpu else []
    return set(operations) <= {operation.name for operation in ran if operation.outcome == "match"}


def _newer_build(s: Snapshot) -> list[str]:
    """The steps to install a later build of the same Triton, which still fits torch."""
    version = s.version_of("triton-windows")
    post = kernels.first_good_post(required.cuda_arch(s))
    # No such build of Triton 3.1 was published.
    if not (version and post) or series(version) == "3.1":
        return []
    return [
        _("Or keep the flag, and update triton-windows to build post{post} or later:", post=post),
        shell.pip(s, "install", "--upgrade", f"triton-windows=={series(version)}.*"),
    ]


def as_an_alternative(s: Snapshot) -> list[str]:
    """Say whether the Triton backend suits a reader who wants more speed without cu130."""
    if not required.facts(s).has_flag(kernels.TRITON_FLAG) or kernels.TRITON_FLAG in s.given:
        return []
    if s.cuda_arch is None:
        return [
            _(
                "With a working Triton and an RTX 40 card or newer, the launch flag --enable-triton-backend needs no "
                "edit. On older cards it can crash fp8 models."
            )
        ]
    if (crashing := kernels.crashing_here(s)) is None:
        return []
    if crashing:
        return [_("Do not add --enable-triton-backend: with this card and Triton it crashes fp8 models.")]
    version = s.version_of(builds.triton_package(s)) or builds.triton_series(s)
    if version and not builds.triton_runs_on(version, s.cuda_arch):
        return []
    return [_("With a working Triton, the launch flag --enable-triton-backend needs no edit.")]


@check(
    CHECK,
    N_("The Triton backend's kernels compile for this card"),
    PROBLEM,
    section="triton-backend",
    needs=("flags", "python", "gpu"),
    uses=("kitchen", "live.backends"),
    vendors=NVIDIA,
    requires=("flags.accepted",),
    explains=("kitchen-triton-compile",),
)
def triton_backend(s: Snapshot) -> Result:
    """Looks up this card and this Triton among the results of compiling every kernel of that backend."""
    required.flags(s)
    if not kernels.triton_backend_asked(s):
        raise NotApplicable(_("The Triton backend is not asked for."))
    required.not_on_cpu(s)
    required.python(s)
    need(kernels.has_triton(s) or None, _("Triton is not installed."), NotApplicable)
    seen = {"name": required.gpu(s).name, "arch": required.cuda_arch(s)}
    crashing = need(
        kernels.crashing_here(s), _("No kernel was compiled for a card as old as {name}.", **seen)
    )
    if not crashing or _seen_working(s, crashing):
        return Result("pass", _("The kernels that ComfyUI uses on {name} compile with this Triton.", **seen))
    listing = [_("These do not compile for sm_{arch}: {operations}.", operations=", ".join(crashing), **seen)]
    if need(_cuda_goes_first(s), _("It is unknown whether the CUDA backend is on.")):
        summary = _(
            "Triton cannot compile fp8 for {name}, but the CUDA backend takes that work first.", **seen
        )
        return Result("pass", summary, listing)
    return Result(
        "warn",
        _("--enable-triton-backend crashes fp8 models on {name}.", **seen),
        listing,
        _("A workflow with a scaled fp8 e4m3fn model stops with an error. Without the flag it runs."),
        [_("Remove {flag} from the launch flags.", flag=kernels.TRITON_FLAG), *_newer_build(s)],
        subjects=[kernels.TRITON_FLAG],
        repair="launch-flags" if kernels.triton_flag_crashes(s) else None,
    )


SIGNATURES = (
    Signature(
        "kitchen-triton-compile",
        "kitchen-backends",
        N_("comfy-kitchen's Triton backend cannot compile a kernel for this GPU."),
        N_(
            "Remove --enable-triton-backend from the launch flags. The model then runs on another backend, "
            "and the workflow needs no change."
        ),
        text(
            "^def {de|}quantize_fp8_kernel_tl(",
            "type fp8e4nv not supported in this architecture",
            "fp8e4nv data type is not supported on CUDA arch",
            "Conversion from/to f8e4m3nv is only supported on compute capability",
            "requires .target sm_{n} or higher",
            "not supported on .target 'sm_",
        ),
        (),
        samples=(
            "def dequantize_fp8_kernel_tl(",
            "def quantize_fp8_kernel_tl(",
            *raised_in(
                "site-packages/comfy_kitchen/backends/triton/quantization.py:dequantize_per_tensor_fp8",
                "ValueError: type fp8e4nv not supported in this architecture.",
                "AssertionError: fp8e4nv data type is not supported on CUDA arch < 89",
                "Conversion from/to f8e4m3nv is only supported on compute capability >= 90",
                "error : Feature '.bf16' requires .target sm_80 or higher",
                "error : Instruction 'cvt with .e2m1x2' not supported on .target 'sm_89'",
            ),
        ),
        rank=SPECIFIC,
        within=r"/comfy_kitchen/backends/triton/|quantize_fp8_kernel_tl",
        section="triton-backend",
    ),
)


def triton_backend_on_ampere(s: Snapshot) -> None:
    set_torch(s, "2.8.0+cu128", "12.8")
    set_gpu(s, "NVIDIA GeForce RTX 3090", 86, 24)
    set_flags(s, "--enable-triton-backend")
    there(s.kitchen).backends["triton"].disabled = False
    there(s.python).packages["triton-windows"], there(s.triton).version = Package("3.4.0.post21"), "3.4.0"


@fault("kitchen.triton-backend", "warn", triton_backend_on_ampere)
def triton_without_fp8(s: Snapshot) -> None:
    there(s.python).packages["triton-windows"] = Package("3.4.0.post20")
