"""No backend does the work: one does not load, or the card lacks the hardware for a format."""

from __future__ import annotations

import re

from ...advice import shell
from ...advice.shell import where_flags_are
from ...advice.torch_builds import install_pinned
from ...analysis.builds import MIN_DRIVER
from ...analysis.kernels import triton_backend_asked
from ...core.i18n import N_, _
from ...core.skip import NotApplicable, Skip, need
from ...core.versions import numbers
from ...evidence import required
from ...evidence.install import Backend
from ...evidence.snapshot import Snapshot
from ...logs.patterns import comfyui, text
from ...logs.signature import GENERAL, Signature, raised_in
from ..examples import fault, set_flags, set_gpu, set_release, there
from ..registry import NVIDIA, Result, check
from . import cublas
from .package import PACKAGE, PROBLEM, loaded

_FLAG = "--use-ck-attention"
_FORMATS = {
    "TensorCoreFP8Layout": "FP8",
    "TensorCoreNVFP4Layout": "NVFP4",
    "TensorCoreMXFP8Layout": "MXFP8",
    "TensorWiseINT8Layout": "INT8",
}


def _describe(s: Snapshot, name: str, backend: Backend) -> str:
    off = ""
    if backend.disabled and name == "cuda":
        off = _("turned off by ComfyUI, because of torch's CUDA version")
    elif backend.disabled and name == "triton" and "--disable-triton-backend" in s.given:
        off = _("turned off by --disable-triton-backend")
    elif backend.disabled and name == "triton" and "--enable-triton-backend" not in s.given:
        off = _("off by default; --enable-triton-backend turns it on")
    elif backend.disabled:
        off = _("turned off by ComfyUI")
    unavailable = "" if backend.available else _("unavailable: {reason}", reason=backend.reason)
    return "; ".join(filter(None, (off, unavailable))) or _(
        "on, with {count} operations", count=len(backend.operations)
    )


@check(
    "kitchen.backends",
    N_("Every backend that should work does"),
    PROBLEM,
    section="backends",
    needs=("python", "kitchen"),
    uses=("gpu",),
    vendors=NVIDIA,
    requires=("kitchen.imports", "torch.sees-gpu"),
    background=True,
    explains=("kitchen-cuda-broken", "triton-backend-missing"),
)
def backends(s: Snapshot) -> Result:
    """Shows each backend as ComfyUI's own code leaves it with your flags. Triton being off is normal."""
    kitchen = loaded(s)
    required.not_unread(s)
    if not kitchen.set_by_comfyui:
        required.install(s)
        raise Skip(_("This install's comfy/quant_ops.py does not set the backends."))
    # The others are for other vendors' cards, or need an optional package.
    states = {
        name: b for name, b in kitchen.backends.items() if name in ("cuda", "triton", "eager") or b.available
    }
    listing = [f"{name}: {_describe(s, name, backend)}" for name, backend in states.items()]
    active = [name for name, backend in states.items() if backend.available and not backend.disabled]
    summary = _("Backends in use: {names}.", names=", ".join(active) or "-")
    impact = _("Quantised models use slower code.")
    if s.gpu and not s.on_cpu:
        cuda = states.get("cuda")
        if cuda and not cuda.available and not cuda.disabled:
            fix = [
                _(
                    "It needs driver {driver} or newer. With that driver, reinstall comfy-kitchen:",
                    driver=MIN_DRIVER[13],
                ),
                install_pinned(s, PACKAGE, again=True),
            ]
            return Result("warn", _("The CUDA backend is allowed but does not load."), listing, impact, fix)
        if "cuda" in active and kitchen.cublaslt is False and cublas.missing(s):
            summary = _("The CUDA backend is on, but without cuBLASLt it does no matrix products.")
            return Result(
                "warn", summary, listing, _("int8 and fp4 models use slower code."), cublas.steps(s)
            )
        if triton_backend_asked(s) and "triton" not in active:
            fix = [_("Find out why:"), shell.doctor(s, "--only=triton-dll-crash")]
            summary = _("--enable-triton-backend is set, but that backend does not load.")
            return Result("warn", summary, listing, impact, fix)
    return Result("pass" if "cuda" in active else "info", summary, listing)


@check(
    "kitchen.attention",
    N_("comfy-kitchen's attention runs here if a flag asks for it"),
    PROBLEM,
    section="backends",
    needs=("flags", "python", "kitchen"),
    requires=("flags.accepted", "torch.sees-gpu", "kitchen.imports"),
    explains=("kitchen-attention",),
    stops_start=True,
)
def attention(s: Snapshot) -> Result:
    """Asks comfy-kitchen what ComfyUI asks it at the start with --use-ck-attention."""
    if _FLAG not in required.flags(s).given:
        raise NotApplicable(_("{flag} is not among the launch flags.", flag=_FLAG))
    if need(loaded(s).attention, _("comfy-kitchen did not say whether its attention runs here.")):
        return Result("pass", _("comfy-kitchen's attention runs here."))
    return Result(
        "fail",
        _("{flag} is set, but comfy-kitchen's attention does not run here.", flag=_FLAG),
        impact=_("ComfyUI cannot start."),
        fix=[_("Remove {flag} from the launch flags.", flag=_FLAG), *where_flags_are(s)],
        subjects=[_FLAG],
    )


def _not_accelerated(s: Snapshot, name: str, limit: int) -> str | None:
    if required.cuda_arch(s) < limit:
        return _(
            "{format}: converted before use; hardware support starts at sm_{limit}", format=name, limit=limit
        )
    # These share sm_75 with the RTX 20 cards.
    if re.search(r"\b(GTX 16\d\d|MX[45]50|T[456]00|T550|T1[02]00|T2000)\b", required.gpu(s).name):
        return _("{format}: this card has no tensor cores", format=name)
    if name == "MXFP8" and numbers(required.torch_build(s).version) < numbers("2.10"):
        return _("{format}: converted before use; ComfyUI uses the hardware from torch 2.10", format=name)
    return None


@check(
    "kitchen.formats",
    N_("Which formats this GPU accelerates"),
    PROBLEM,
    section="formats",
    needs=("python", "gpu", "kitchen"),
    vendors=NVIDIA,
    requires=("kitchen.imports",),
    background=True,
)
def formats(s: Snapshot) -> Result:
    """Compares the card with the limits that the installed comfy-kitchen declares. No edit moves them."""
    arch = required.cuda_arch(s)
    limits = {_FORMATS[name]: limit for name, limit in loaded(s).layouts.items() if name in _FORMATS}
    need(limits or None, _("This comfy-kitchen declares no hardware limits."))
    lacking = {name: why for name, limit in limits.items() if (why := _not_accelerated(s, name, limit))}
    listing = [lacking.get(name) or _("{format}: in hardware", format=name) for name in limits]
    name = required.gpu(s).name
    if not lacking:
        return Result("pass", _("{name} has hardware for all of these formats.", name=name), listing)
    impact = _("Models in the other formats still load and save memory, but are no faster.")
    if arch >= max(limits.values()):
        summary = _(
            "{name} has hardware for all of these formats, but this torch cannot use it for each.", name=name
        )
    else:
        summary = _("{name} (sm_{arch}) lacks hardware for some formats.", name=name, arch=arch)
    return Result("info", summary, listing, impact)


SIGNATURES = (
    Signature(
        "kitchen-cuda-broken",
        "kitchen-backends",
        N_("comfy-kitchen's CUDA backend did not load."),
        N_(
            "With an NVIDIA card, quantised models fall back to slower code. Without one, this line is "
            "harmless."
        ),
        comfyui("Found comfy_kitchen backend {unavailable}", unavailable=r"cuda: ?\{'available': False"),
        (
            "Found comfy_kitchen backend cuda: {'available': False, 'disabled': False, "
            "'unavailable_reason': 'DLL load failed'}",
        ),
        weight="warning",
        rank=GENERAL,
        # ComfyUI disables the backend itself on a torch without CUDA 13. A path in /Users shows a Mac.
        unless=r"'disabled': True|CUDA not available|\(/Users/",
        harmless_on=r"os Darwin|device (?:mps|cpu|xpu|[^\n]*(?:AMD|Radeon))|torch [^\n]*\+(?:rocm|xpu|cpu)",
        section="backends",
    ),
    Signature(
        "kitchen-no-backend",
        "kitchen-backends",
        N_("No comfy-kitchen backend can run an operation that this model needs."),
        N_(
            "The message gives each backend's reason. Update ComfyUI together with its requirements, or use "
            "the model in another format."
        ),
        text(
            "No backend {can handle|available for} '",
            "Backend '{backend}' {is not available|does not implement}",
            "NoCapableBackendError",
            backend="cuda|triton|eager|hip|tilelang|ascend",
        ),
        ("No backend can handle 'dequantize_per_tensor_fp8'",),
        samples=(
            "comfy_kitchen.exceptions.NoCapableBackendError: No backend available for 'scaled_mm_nvfp4'",
            "Backend 'cuda' is not available",
            "Backend 'triton' does not implement 'scaled_mm_nvfp4'",
        ),
        section="backends",
    ),
    Signature(
        "kitchen-attention",
        "kitchen-backends",
        N_("A launch flag asks for comfy-kitchen's attention, which cannot run here."),
        N_("Remove --use-ck-attention. ComfyUI works without it."),
        comfyui("Comfy Kitchen attention is unavailable"),
        ("Comfy Kitchen attention is unavailable.",),
        weight="fatal",
        section="backends",
    ),
    Signature(
        "kitchen-kernel",
        "kitchen-backends",
        N_("One of comfy-kitchen's GPU kernels failed on this model."),
        N_(
            "The GPU, the driver or the torch build may not support this model's format. Try the model in "
            "another format."
        ),
        text("CUBLAS_STATUS_NOT_SUPPORTED", "cuBLAS{|Lt} error", "cuBLASLt {}not {available|found}"),
        (),
        samples=raised_in(
            "site-packages/comfy_kitchen/backends/cuda/__init__.py:scaled_mm_nvfp4",
            "RuntimeError: CUDA error: CUBLAS_STATUS_NOT_SUPPORTED when calling `cublasLtMatmulAlgoGetHeuristic`",
            "RuntimeError: cuBLAS error: 15",
            "RuntimeError: cuBLASLt error: 15",
            "RuntimeError: cuBLASLt not available:",
            "RuntimeError: cuBLASLt 13.x library not found (requires CUDA 13+)",
        ),
        within=r"comfy_kitchen|nvfp4|fp4",
        section="formats",
    ),
)


@fault("kitchen.backends", "warn")
def extension_does_not_load(s: Snapshot) -> None:
    there(s.kitchen).backends["cuda"] = Backend(False, False, "DLL load failed while importing _C")


def asks_for_attention(s: Snapshot) -> None:
    set_release(s, "0.33.0")
    set_flags(s, "--use-ck-attention")
    there(s.kitchen).attention = True


@fault("kitchen.attention", setup=asks_for_attention)
def attention_unavailable(s: Snapshot) -> None:
    there(s.kitchen).attention = False


@fault("kitchen.formats", "info", lambda s: set_gpu(s, "NVIDIA GeForce RTX 5080", 120, 16))
def card_without_fp8(s: Snapshot) -> None:
    set_gpu(s, "NVIDIA GeForce RTX 3090", 86, 24)
