"""Messages of comfy-kitchen, and of ComfyUI about it."""

from ...core.i18n import N_
from ...logs.patterns import comfyui, text
from ...logs.signature import GENERAL, SPECIFIC, SYMPTOM, Signature, raised_in

# No cu130 build serves these: a start on the CPU, another maker's GPU, or an NVIDIA card before Turing.
_NO_CU130 = (
    r"device cpu|flags [^\n]*--cpu(?![\w-])"
    r"|os Darwin|torch [^\n]*\+(?:rocm|xpu)|device (?:mps|xpu|privateuseone|[^\n]*(?:AMD|Radeon|GTX? (?:10\d\d|[79]\d\d)"
    r"|TITAN (?:Xp?|V)\b|Quadro (?:[KMP]\d|G[PV]100)|Tesla [KMPV]\d|P10[2-6]-|MX[1-3]\d\d))"
)

SIGNATURES = (
    Signature(
        "cu130-warning",
        "kitchen-backends",
        N_(
            "ComfyUI turned off comfy-kitchen's CUDA backend, because this torch is built for a CUDA older "
            "than 13."
        ),
        N_(
            "ComfyUI still runs, but quantised models can be slower. A cu130 torch needs driver 580 or "
            "newer and an RTX 20 or GTX 16 card or newer. GTX 10 and Volta cards must stay on cu126."
        ),
        comfyui("You need pytorch with cu130 or higher to use optimized CUDA operations")
        + text("PYTORCH CUDA VERSION BELOW 13.0"),
        ("WARNING: You need pytorch with cu130 or higher to use optimized CUDA operations.",),
        samples=("PYTORCH CUDA VERSION BELOW 13.0",),
        weight="warning",
        rank=SYMPTOM,
        harmless_on=_NO_CU130,
        section="cu130",
    ),
    Signature(
        "kitchen-import",
        "kitchen-backends",
        N_("comfy-kitchen could not be imported, so fp8 and fp4 models will not load."),
        N_("It may be missing, not the version that this ComfyUI pins, or too new for this torch."),
        comfyui("Failed to import comfy_kitchen, Error:", "comfy_kitchen does not support MXFP8"),
        (
            "Failed to import comfy_kitchen, Error: No module named 'comfy_kitchen', fp8 and fp4 support "
            "will not be available.",
        ),
        samples=("comfy_kitchen does not support MXFP8, please update comfy_kitchen.",),
        weight="warning",
        rank=SPECIFIC,
        section="version",
    ),
    Signature(
        "kitchen-import-crash",
        "kitchen-backends",
        N_("comfy-kitchen failed while it was being imported."),
        N_("torch may be older than this comfy-kitchen supports, or the package may be damaged."),
        text("^{AttributeError|TypeError|ValueError|RuntimeError|ImportError|OSError}: "),
        (),
        samples=raised_in(
            "site-packages/comfy_kitchen/__init__.py:<module>",
            "AttributeError: module 'torch.library' has no attribute 'custom_op'",
            "TypeError: unsupported operand type(s) for |: 'type' and 'NoneType'",
            "ValueError: infer_schema(func): Parameter stride has unsupported type list[int].",
            "RuntimeError: Tried to register an operator with the same name and overload name multiple times.",
            "ImportError: cannot import name 'custom_op' from 'torch.library'",
            "OSError: could not get source code",
        ),
        within=r"/comfy_kitchen/[^\n]*:<module>",
        section="version",
    ),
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
        "kitchen-cuda-off",
        "kitchen-backends",
        N_("ComfyUI turned off comfy-kitchen's CUDA backend, because this torch is not built for CUDA 13."),
        N_(
            "ComfyUI still runs, but quantised models can be slower. A cu130 torch needs driver 580 or "
            "newer and an RTX 20 or GTX 16 card or newer. GTX 10 and Volta cards must stay on cu126."
        ),
        comfyui("Found comfy_kitchen backend {disabled}", disabled="cuda: .{0,40}'disabled': True"),
        (),
        samples=(
            "Found comfy_kitchen backend cuda: {'available': True, 'disabled': True}\nDevice: cuda:0 NVIDIA GeForce RTX 4070",
        ),
        weight="warning",
        rank=SYMPTOM,
        unless="CUDA not available",
        explained_by=("cu130-warning",),
        harmless_on=rf"^(?![\s\S]*device [^\n]*NVIDIA)|{_NO_CU130}",
        section="cu130",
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
    Signature(
        "kitchen-layout",
        "kitchen-backends",
        N_("A quantised model was loaded while comfy-kitchen was not available."),
        N_("It may be missing, not the version that this ComfyUI pins, or too new for this torch."),
        text("'NoneType' object has no attribute 'Params'"),
        ("AttributeError: 'NoneType' object has no attribute 'Params'",),
        explained_by=("kitchen-import",),
        section="version",
    ),
)
