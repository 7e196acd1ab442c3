"""Messages of runs that give black pictures, mix devices, fault on the GPU or crawl."""

from ...core.i18n import N_
from ...logs.patterns import comfyui, text
from ...logs.signature import GENERAL, Signature
from ..log_advice import OTHER_GPU, PACK_OFFERS

SIGNATURES = (
    Signature(
        "not-a-number",
        "black-output",
        N_("The result held invalid numbers (NaN), which are saved as black."),
        N_(
            "Run once without --use-sage-attention, --fast and any SageAttention node. If it is still black, "
            "check the text encoder and the VAE against the model's page, and try --fp32-vae."
        ),
        text("RuntimeWarning: invalid value encountered in cast", "Input contains (near) NaN"),
        ("RuntimeWarning: invalid value encountered in cast",),
        samples=("[aac @ 0x1] Input contains (near) NaN/+-Inf",),
    ),
    Signature(
        "two-devices",
        "device-mismatch",
        N_("One operation was given data on two devices, or of two number types."),
        N_(
            "Usually a node pack does not follow ComfyUI when it moves or converts a model. Update the pack, "
            "and try once without launch flags that force a device or a precision."
        ),
        text(
            "Expected all tensors to be on the same device",
            "is not on the expected device",
            "Input type ({}) and {weight|bias} type ({}) should be the same",
            "{to|must} have the same dtype",
            "expected scalar type {word} but found",
            "Cannot copy out of meta tensor",
            "indices should be either on cpu or on the same device",
            "device type tensor to numpy",
            "device type for generator but found",
            "tensor from a generator of type",
            "is on CPU, but expected {it|them} to be on GPU",
            "cannot be accessed from Triton (cpu tensor?)",
            "tensors must be on cuda",
        ),
        (
            "RuntimeError: Expected all tensors to be on the same device, but found at least two devices, cuda:0 and cpu!",
            "RuntimeError: mat1 and mat2 must have the same dtype, but got Float and Half",
        ),
        samples=(
            "RuntimeError: Tensor on device meta is not on the expected device cpu!",
            "RuntimeError: Input type (torch.cuda.FloatTensor) and weight type (torch.FloatTensor) should be the same",
            "RuntimeError: Input type (float) and bias type (c10::Half) should be the same",
            "RuntimeError: expected m1 and m2 to have the same dtype, but got: c10::Half != float",
            "RuntimeError: expected scalar type Half but found Float",
            "NotImplementedError: Cannot copy out of meta tensor; no data!",
            "RuntimeError: indices should be either on cpu or on the same device as the indexed tensor (cpu)",
            "TypeError: can't convert cuda:0 device type tensor to numpy.",
            "RuntimeError: Expected a 'cuda' device type for generator but found 'cpu'",
            "ValueError: Cannot generate a cpu tensor from a generator of type cuda.",
            "RuntimeError: Tensor for argument #2 'mat1' is on CPU, but expected it to be on GPU",
            "RuntimeError: Tensor for 'out' is on CPU, but expected them to be on GPU",
            "ValueError: Pointer argument (at 0) cannot be accessed from Triton (cpu tensor?)",
            "AssertionError: Input tensors must be on cuda.",
        ),
        offers=PACK_OFFERS[1:],
    ),
    Signature(
        "number-type-lacking",
        "device-mismatch",
        N_("An operation was given a number type that it does not have on this device."),
        N_(
            "Choose another precision in the loader, and try once without launch flags that force a device or a "
            "precision. Many node packs cannot use fp8 models."
        ),
        text(
            "not implemented for '{kind}",
            "Promotion for Float8 Types is not supported",
            "Got unsupported ScalarType",
            kind="Half|BFloat16|Float8",
        ),
        ("RuntimeError: \"mul_cuda\" not implemented for 'Float8_e4m3fn'",),
        samples=(
            "RuntimeError: Promotion for Float8 Types is not supported",
            "TypeError: Got unsupported ScalarType BFloat16",
        ),
        rank=GENERAL,
        instead=((OTHER_GPU, "backend-lacks"),),
        offers=PACK_OFFERS[1:],
    ),
    Signature(
        "cuda-fault",
        "cuda-fault",
        N_(
            "An operation failed on the GPU. The message does not say why, and the traceback may point elsewhere."
        ),
        N_(
            "Restart ComfyUI, since every later run would fail too. Then try, one at a time: no SageAttention, "
            "--disable-pinned-memory, --disable-cuda-malloc, and no overclocking."
        ),
        text(
            "an illegal {memory access|instruction} was encountered",
            "CUDA {|driver }error: {fault}",
            "{CUBLAS|CUDNN}_STATUS_{status}",
            "unable to find an engine to execute this computation",
            fault="(?:invalid (?:argument|configuration|resource)|unknown error|unspecified launch|misaligned|device-side"
            "|operation not|the launch timed out|resource already mapped)",
            status="(?:NOT_SUPPORTED|EXECUTION_FAILED|INTERNAL_ERROR|NOT_INITIALIZED|INVALID_VALUE)",
        ),
        ("CUDA error: an illegal memory access was encountered", "CUDA error: invalid argument"),
        samples=(
            "RuntimeError: CUDA error: an illegal instruction was encountered",
            "RuntimeError: CUDA error: CUBLAS_STATUS_EXECUTION_FAILED when calling `cublasSgemm`",
            "RuntimeError: CUDA driver error: invalid argument",
            "RuntimeError: cuDNN error: CUDNN_STATUS_INTERNAL_ERROR",
            "RuntimeError: GET was unable to find an engine to execute this computation",
        ),
        rank=GENERAL,
        unless="UserWarning",
        explained_by=("cuda-oom", "driver", "torch-gpu-unsupported"),
        instead=((OTHER_GPU, "backend-fault"),),
    ),
    Signature(
        "on-the-cpu",
        "slow",
        N_("ComfyUI runs on the CPU, which is many times slower than a GPU."),
        N_("If this computer has a GPU, start ComfyUI without --cpu, and not with run_cpu.bat."),
        comfyui("^Device: {cpu}", cpu="cpu$"),
        ("Device: cpu",),
        weight="note",
    ),
    Signature(
        "falls-back-to-cpu",
        "slow",
        N_("Part of the work runs on the CPU, which is much slower."),
        N_("The result is the same. If the speed is good enough, nothing needs fixing."),
        text(
            "will fall back to run on the CPU",
            "Specified provider 'CUDAExecutionProvider' is not in available provider names",
            "Failed to create CUDAExecutionProvider",
        ),
        ("UserWarning: Specified provider 'CUDAExecutionProvider' is not in available provider names.",),
        samples=(
            "UserWarning: The operator 'aten::roll' is not currently supported on the MPS backend and will fall back to run on the CPU.",
            "Failed to create CUDAExecutionProvider. Require cuDNN 9.* and CUDA 12.*",
        ),
        weight="note",
    ),
)
