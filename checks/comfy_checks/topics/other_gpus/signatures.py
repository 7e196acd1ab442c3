"""Messages from the GPUs of AMD, Apple and Intel."""

from ...core.i18n import N_
from ...logs.patterns import text
from ...logs.signature import GENERAL, Signature

SIGNATURES = (
    Signature(
        "backend-lacks",
        "backend-unsupported",
        N_("torch lacks a number type or an operation on this kind of GPU."),
        N_(
            "Use the model in another format, such as fp16, bf16 or GGUF in place of fp8 or int8. If a node "
            "pack asked for it, see whether the pack supports this GPU. A newer torch may add it."
        ),
        text(
            "to the MPS backend but it does not have support for that dtype",
            "is not currently implemented for the {MPS|XPU} device",
            "MPS framework doesn't support",
            "not supported {on|by|at the} MPS",
            "Could not run '{word}' with arguments from the '{backend}' backend",
            "Required aspect fp64 is not supported",
            "Invalid or unsupported data type",
            "Cannot access storage of OpaqueTensorImpl",
            backend=r"\w*(?:MPS|XPU|PrivateUse1|DML)",
        ),
        ("Trying to convert Float8_e4m3fn to the MPS backend but it does not have support for that dtype.",),
        samples=(
            "NotImplementedError: The operator 'aten::_int_mm' is not currently implemented for the MPS device.",
            "NotImplementedError: The operator 'aten::_int_mm' is not currently implemented for the XPU device.",
            "TypeError: Cannot convert a MPS Tensor to float64 dtype as the MPS framework doesn't support float64.",
            "TypeError: BFloat16 is not supported on MPS",
            "RuntimeError: This type is not supported by MPS",
            "NotImplementedError: Output channels > 65536 not supported at the MPS device.",
            "NotImplementedError: Could not run 'aten::empty' with arguments from the 'SparseMPS' backend.",
            "RuntimeError: Required aspect fp64 is not supported on the device",
            "[F dml_util.cc:118] Invalid or unsupported data type Float8_e4m3fn.",
            "NotImplementedError: Cannot access storage of OpaqueTensorImpl",
        ),
        unless="UserWarning",
    ),
    Signature(
        "backend-fault",
        "backend-unsupported",
        N_("The software for this AMD, Apple or Intel GPU failed. Advice for NVIDIA cards does not apply."),
        N_(
            "Restart ComfyUI and try a smaller job, because a lack of memory can look like this. Then check that "
            "the driver and this torch build both list your GPU as supported."
        ),
        text(
            "Native API failed",
            "UR_RESULT_ERROR_",
            "HIP error: ",
            "{HIPBLAS|rocblas}_STATUS_",
            "miopenStatus{UnknownError|InternalError}",
            "rocBLAS error: ",
            "Memory access fault by GPU node",
            "HSA_STATUS_ERROR",
            "DMLTensor.cpp",
            "GPU device instance has been suspended",
            "{failed assertion `|Error: command buffer exited with }{metal}",
            metal=r"(?:\W*MPS|error status)",
        ),
        (
            "RuntimeError: Native API failed. Native API returns: 20 (UR_RESULT_ERROR_DEVICE_LOST)",
            "HIP error: unspecified launch failure",
        ),
        samples=(
            "RuntimeError: HIPBLAS_STATUS_NOT_SUPPORTED when calling hipblasLtMatmul",
            "rocBLAS error: rocblas_status_internal_error",
            "RuntimeError: miopenStatusUnknownError",
            "RuntimeError: miopenStatusInternalError",
            "Memory access fault by GPU node-1 on address 0x7f00. Reason: Page not present",
            "Queue aborting with error : HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION",
            'RuntimeError: INTERNAL ASSERT FAILED at "DMLTensor.cpp":31',
            "RuntimeError: The GPU device instance has been suspended.",
            "failed assertion `[MPSNDArray initWithDevice:descriptor:] Error: total bytes of NDArray > 2**32'",
            "Error: command buffer exited with error status.",
        ),
        rank=GENERAL,
        unless="UserWarning",
        explained_by=("cuda-oom", "torch-gpu-unsupported"),
    ),
    Signature(
        "assumes-cuda",
        "backend-unsupported",
        N_("Something asked for NVIDIA's CUDA on a computer with another maker's GPU."),
        N_(
            "Installing a CUDA build of torch will not help. Choose another device in the node if it offers "
            "one, or use a node that supports this GPU. If ComfyUI itself asked, install the torch build for this GPU."
        ),
        (),
        (),
        samples=("Device: mps\nAssertionError: Torch not compiled with CUDA enabled",),
        section="nodes",
    ),
)
