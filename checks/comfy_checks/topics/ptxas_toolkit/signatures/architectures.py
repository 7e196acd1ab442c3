"""Messages of a compiler that rejects this GPU."""

from ....core.i18n import N_
from ....logs.patterns import text
from ....logs.signature import GENERAL, SPECIFIC, Signature

_ARCH_ADVICE = N_(
    "The same words can mean that the GPU is too new for the tool or too old for it. RTX 50 cards need CUDA "
    "12.8 or newer, and CUDA 13 dropped GTX 10 and Volta cards."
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
    Signature(
        "ptx-version",
        "gpu-arch-unsupported",
        N_("This ptxas is older than the code it was given."),
        N_(
            "Triton is probably using the ptxas of an older CUDA Toolkit. Use the Triton that fits your "
            "torch, with its own ptxas."
        ),
        text("Unsupported .version {word}; current version is"),
        ("fatal : Unsupported .version 8.6; current version is '8.5'",),
        rank=SPECIFIC,
        section="triton-dll-crash#assembles",
    ),
    Signature(
        "ptxas-rejected",
        "gpu-arch-unsupported",
        N_("ptxas ran and refused its input."),
        N_(
            "Exit code 4294967295 is an ordinary refusal, not a crash. The GPU or the code may be wrong for "
            "this ptxas, or it could not open a file whose path has characters outside the system's code "
            "page."
        ),
        text(
            "`ptxas` failed with error code",
            "Internal Triton PTX codegen error",
            "Ptx assembly aborted due to errors",
        ),
        ("RuntimeError: `ptxas` failed with error code 4294967295",),
        samples=(
            "RuntimeError: Internal Triton PTX codegen error",
            "ptxas fatal   : Ptx assembly aborted due to errors",
        ),
        rank=GENERAL,
        explained_by=("gpu-arch-unsupported", "ptxas-crash"),
        section="triton-dll-crash#assembles",
    ),
)
