"""The compiler rejects this GPU, or a number type that the GPU lacks."""

from __future__ import annotations

from ...analysis.builds import CUDA_13_MIN_ARCH, rejects_architecture
from ...core.i18n import N_, _
from ...core.skip import Blocked, Skip
from ...core.versions import major, numbers
from ...evidence import required
from ...evidence.machine import Run
from ...evidence.snapshot import Snapshot
from ...logs.patterns import text
from ...logs.signature import SPECIFIC, Signature
from ..examples import add_toolkit, fault, set_gpu, set_torch, there
from ..registry import NVIDIA, Result, check
from .toolkit_use import (
    CUDA_12_MIN_ARCH,
    FIRST_TOOLKIT,
    cost,
    install_toolkit,
    severity,
    toolkit,
    torch_cuda,
    use_another_toolkit,
)

_ARCH_ADVICE = N_(
    "The same words can mean that the GPU is too new for the tool or too old for it. RTX 50 cards need CUDA "
    "12.8 or newer, and CUDA 13 dropped GTX 10 and Volta cards."
)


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
            last = "12.6" if arch >= CUDA_12_MIN_ARCH else "11.8"
            install = [*install_toolkit(s, last), _("A newer Toolkit will not help.")]
        else:
            summary = _("Toolkit {version} is too old for sm_{arch}.", **seen)
            install = install_toolkit(s, max(torch_cuda(s), FIRST_TOOLKIT.get(arch), key=numbers))
        fix = use_another_toolkit(s, arch) or install
        if listed := s.host.env.get("TORCH_CUDA_ARCH_LIST"):
            fix.insert(
                0,
                _(
                    "TORCH_CUDA_ARCH_LIST={value} asks for it. If that is not your card, correct it. Otherwise:",
                    value=listed,
                ),
            )
        return Result(severity(s), summary, run.output, cost(s), fix, broken=True)
    archs = ", ".join(f"sm_{name}" for name in kit.assembled)
    return Result(
        "pass", _("Toolkit {version} assembles for {archs}.", version=kit.ptxas.version, archs=archs)
    )


SIGNATURES = (
    Signature(
        "fp8-compile",
        "gpu-arch-unsupported",
        N_("Triton cannot compile the fp8 e4m3fn format for this GPU."),
        N_(
            "Before RTX 40, only triton-windows post21 or later has that format. If you start ComfyUI with "
            "--enable-triton-backend, remove that flag. Otherwise bypass the compile node, or use an fp8 "
            "e5m2, fp16 or GGUF version of the model."
        ),
        text(
            "type fp8e4nv not supported in this architecture",
            "fp8e4nv data type is not supported on CUDA arch",
            "Conversion from/to f8e4m3nv is only supported on compute capability",
        ),
        ("type fp8e4nv not supported in this architecture",),
        samples=(
            "AssertionError: fp8e4nv data type is not supported on CUDA arch < 89",
            "Conversion from/to f8e4m3nv is only supported on compute capability >= 90",
        ),
        rank=SPECIFIC,
        unless="/comfy_kitchen/backends/triton/",
    ),
    Signature(
        "gpu-too-old",
        "gpu-arch-unsupported",
        N_("The compiled code uses a feature that this GPU does not have."),
        N_(
            "bf16 needs an RTX 30 card or newer. Use fp16, or turn off SageAttention and the compile node. "
            "A newer Toolkit does not help."
        ),
        text(
            "requires .target sm_{n} or higher",
            "too old to be supported by the triton GPU compiler",
            "Triton only supports devices of CUDA Capability",
            "not supported on .target 'sm_",
        ),
        ("error : Feature '.bf16' requires .target sm_80 or higher",),
        samples=(
            "Found NVIDIA GeForce GTX 1080 which is too old to be supported by the triton GPU compiler",
            "Triton only supports devices of CUDA Capability >= 7.0",
            "error : Instruction 'cvt with .e2m1x2' not supported on .target 'sm_89'",
        ),
        rank=SPECIFIC,
        unless="/comfy_kitchen/backends/triton/",
    ),
    Signature(
        "arch-rejected",
        "gpu-arch-unsupported",
        N_("The compiler does not know this GPU's architecture."),
        _ARCH_ADVICE,
        text(
            "is not defined for option 'gpu-name'",
            "Unsupported gpu architecture",
            "Unknown CUDA arch ({}) or GPU not supported",
            "invalid value for --gpu-architecture",
            "does not support .target sm_",
            "is not defined for option 'gpu-architecture'",
        ),
        (
            "ptxas fatal : Value 'sm_120' is not defined for option 'gpu-name'",
            "nvcc fatal : Unsupported gpu architecture 'compute_120'",
        ),
        samples=(
            "ValueError: Unknown CUDA arch (12.0) or GPU not supported",
            "nvrtc: error: invalid value for --gpu-architecture (-arch)",
            "error : PTX .version 8.5 does not support .target sm_120",
            "nvcc fatal : Value 'sm_120' is not defined for option 'gpu-architecture'",
        ),
        rank=SPECIFIC,
    ),
    Signature(
        "triton-llvm",
        "gpu-arch-unsupported",
        N_("This Triton cannot generate code for this GPU."),
        _ARCH_ADVICE,
        text(
            "'sm_{word}' is not a recognized processor for this target",
            "LLVM ERROR: Cannot select: intrinsic %llvm.nvvm",
            "computeCapability not supported",
            "PassManager::run failed",
        ),
        ("'sm_120' is not a recognized processor for this target (ignoring processor)",),
        samples=(
            "LLVM ERROR: Cannot select: intrinsic %llvm.nvvm.shfl.sync.bfly.i32",
            'Assertion `false && "computeCapability not supported"\' failed.',
            "RuntimeError: PassManager::run failed",
        ),
        explained_by=("fp8-compile", "gpu-too-old"),
        section="triton-dll-crash#card",
    ),
    Signature(
        "triton-shared-memory",
        "gpu-arch-unsupported",
        N_("A Triton kernel needs more on-chip shared memory than this GPU has."),
        N_(
            "This is a fixed limit of the chip, so freeing VRAM or RAM does not help. Turn off "
            "SageAttention, the compile node or whichever node the traceback names."
        ),
        text("out of resource: shared memory, Required: {n}, Hardware limit: {n}"),
        ("out of resource: shared memory, Required: 98304, Hardware limit: 65536.",),
        # Autotuning prints this for each configuration that it discards.
        optional=True,
    ),
)


@fault("toolkit.supports-gpu", setup=add_toolkit)
def toolkit_too_old(s: Snapshot) -> None:
    set_gpu(s, "NVIDIA GeForce RTX 5080", 120, 16)
    set_torch(s, "2.9.1+cu128", "12.8")
    add_toolkit(s, "12.4")
    said = ["ptxas fatal   : Value 'sm_120' is not defined for option 'gpu-name'"]
    kit = there(there(s.toolchain).toolkit)
    kit.assembled = {"120": Run(kit.ptxas.path, 0xFFFFFFFF, said)}
