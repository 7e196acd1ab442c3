"""Messages of torch, the CUDA runtime and the driver about a GPU that cannot be used."""

from ...core.i18n import N_
from ...logs.patterns import text
from ...logs.signature import ANY_ERROR, GENERAL, SPECIFIC, SYMPTOM, Signature, raised_in
from ..log_advice import OTHER_GPU

_BUILD_OR_DRIVER = N_(
    "Either this torch is a build without CUDA, or it cannot reach the NVIDIA driver. Find out "
    "which before reinstalling anything."
)

SIGNATURES = (
    Signature(
        "torch-cpu-build",
        "torch-no-cuda",
        N_("Something asked for CUDA, but this torch was built without it."),
        N_(
            "With an NVIDIA card, a CPU build has usually replaced torch, and the CUDA build must be put "
            "back. On a Mac or with another maker's GPU, the node or launcher that asks for CUDA is at "
            "fault."
        ),
        text(
            "Torch not compiled with CUDA enabled",
            "PyTorch is not linked with support for cuda devices",
            "Cannot initialize CUDA without ATen_cuda library",
            "module 'torch._C' has no attribute '_cuda_",
        ),
        ("AssertionError: Torch not compiled with CUDA enabled",),
        samples=(
            "RuntimeError: PyTorch is not linked with support for cuda devices",
            "RuntimeError: Cannot initialize CUDA without ATen_cuda library.",
            "AttributeError: module 'torch._C' has no attribute '_cuda_getDeviceCount'",
        ),
        instead=((OTHER_GPU, "assumes-cuda"),),
    ),
    Signature(
        "torch-sees-no-gpu",
        "torch-no-cuda",
        N_("torch reports that CUDA is not available."),
        _BUILD_OR_DRIVER,
        text(
            "on a CUDA device but torch.cuda.is_available() is False",
            "torch.cuda.is_available() should be True but is False",
            "Torch is not able to use GPU",
            "Cannot access accelerator device when none is available",
        ),
        (
            "RuntimeError: Attempting to deserialize object on a CUDA device but torch.cuda.is_available() "
            "is False.",
        ),
        samples=(
            "ValueError: torch.cuda.is_available() should be True but is False.",
            "RuntimeError: Torch is not able to use GPU",
            "RuntimeError: Cannot access accelerator device when none is available.",
        ),
        rank=GENERAL,
        explained_by=("driver", "torch-cpu-build"),
        instead=((OTHER_GPU, "assumes-cuda"),),
    ),
    Signature(
        "torch-device-failed",
        "torch-no-cuda",
        N_("ComfyUI stopped as it asked torch for the GPU."),
        _BUILD_OR_DRIVER,
        (),
        (),
        samples=raised_in("main.py:<module> comfy/model_management.py:get_torch_device", ""),
        rank=SYMPTOM,
        structural=True,
        within=r"main\.py:<module>[\s\S]*model_management\.py:get_torch_device\n[\s\S]*\ncut short",
        instead=((OTHER_GPU, "assumes-cuda"),),
    ),
    Signature(
        "driver-old",
        "driver",
        N_("The NVIDIA driver is older than this build needs."),
        N_(
            "Update the NVIDIA driver and restart the computer; builds for CUDA 13 need version 580 or "
            "newer. If the card gets no newer driver, use a build for an older CUDA. Installing the CUDA "
            "Toolkit does not help."
        ),
        text(
            "The NVIDIA driver on your system is too old",
            "CUDA driver version is insufficient for CUDA runtime version",
            "cudaErrorInsufficientDriver",
            "the provided PTX was compiled with an unsupported toolchain",
            "API call is not supported in the installed CUDA driver",
            "cudaErrorUnsupportedPtxVersion",
            "cudaGetDeviceCount() returned cudaErrorNotSupported",
            "unsatisfied condition: cuda>=",
        ),
        (
            "RuntimeError: The NVIDIA driver on your system is too old (found version 11040).",
            "CUDA driver version is insufficient for CUDA runtime version",
        ),
        samples=(
            "cupy_backends.cuda.api.runtime.CUDARuntimeError: cudaErrorInsufficientDriver",
            "RuntimeError: CUDA error: the provided PTX was compiled with an unsupported toolchain.",
            "RuntimeError: CUDA error: API call is not supported in the installed CUDA driver",
            "Search for `cudaErrorUnsupportedPtxVersion' in",
            "UserWarning: cudaGetDeviceCount() returned cudaErrorNotSupported",
            "nvidia-container-cli: requirement error: unsatisfied condition: cuda>=13.0",
        ),
        rank=SPECIFIC,
        section="together",
        downloads=("nvidia-driver",),
    ),
    Signature(
        "driver-missing",
        "driver",
        N_("torch cannot reach an NVIDIA GPU."),
        N_(
            "The NVIDIA driver may be missing or too old, or the GPU may be hidden by CUDA_VISIBLE_DEVICES, "
            "--cuda-device or a container. A computer without an NVIDIA card needs another torch build, or "
            "--cpu."
        ),
        text(
            "Found no NVIDIA driver on your system",
            "No {CUDA|HIP} GPUs are available",
            "no CUDA-capable device is detected",
            "CUDA driver initialization failed",
            "CUDA unknown error - this may be due to",
            "Unexpected error from cudaGetDeviceCount()",
            "Driver/library version mismatch",
            "system has unsupported display driver",
            "forward compatibility was attempted on non supported HW",
            "couldn't communicate with the NVIDIA driver",
            "libcuda.so.1: cannot open shared object file",
            "libcuda.so cannot found",
            'could not select device driver "{}" with capabilities',
            "CUDA-capable device(s) is/are busy or unavailable",
        ),
        ("RuntimeError: Found no NVIDIA driver on your system.", "RuntimeError: No CUDA GPUs are available"),
        samples=(
            "RuntimeError: No HIP GPUs are available",
            "RuntimeError: CUDA error: no CUDA-capable device is detected",
            "RuntimeError: CUDA driver initialization failed, you might not have a CUDA gpu.",
            "RuntimeError: CUDA unknown error - this may be due to an incorrectly set up environment",
            "RuntimeError: Unexpected error from cudaGetDeviceCount().",
            "Failed to initialize NVML: Driver/library version mismatch",
            "Error 803: system has unsupported display driver / cuda driver combination",
            "Error 804: forward compatibility was attempted on non supported HW",
            "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.",
            "ImportError: libcuda.so.1: cannot open shared object file: No such file or directory",
            "AssertionError: libcuda.so cannot found!",
            'could not select device driver "" with capabilities: [[gpu]]',
            "RuntimeError: CUDA error: CUDA-capable device(s) is/are busy or unavailable",
        ),
        explained_by=("driver-old",),
        instead=((r"\nos Darwin|\ndevice (?:mps|xpu|privateuseone|[^\n]*(?:AMD|Radeon))", "assumes-cuda"),),
        downloads=("nvidia-driver",),
    ),
    Signature(
        "driver-crash",
        "driver",
        N_("Python crashed while torch was starting CUDA."),
        N_(
            "With an NVIDIA card, a driver that is too old for this torch build is the usual cause. Builds "
            "for CUDA 13 need version 580 or newer. With an AMD card, check that AMD's driver and this torch "
            "build support it."
        ),
        text("Windows fatal exception: access violation", "Fatal Python error: Segmentation fault"),
        (),
        samples=(
            'Windows fatal exception: access violation\n  File "torch/cuda/__init__.py", line 1 in _lazy_init',
            'Fatal Python error: Segmentation fault\n  File "torch/cuda/__init__.py", line 1 in is_available',
        ),
        weight="fatal",
        within=r"torch/cuda/__init__\.py:(?:_lazy_init|is_available)\n",
        section="together",
        downloads=("nvidia-driver",),
    ),
    Signature(
        "silent-start",
        "driver",
        N_("ComfyUI's launcher ended, and the log shows neither a running server nor an error."),
        N_(
            "The launcher prints its hint about drivers after every exit, so it proves nothing. An exit "
            "without any error does often mean a driver too old for this torch."
        ),
        text("If you see this and ComfyUI did not start"),
        ("If you see this and ComfyUI did not start try updating your Nvidia Drivers to the latest.",),
        weight="fatal",
        rank=SYMPTOM,
        within=r"\nin start",
        explained_by=(ANY_ERROR,),
        # A start that has named its device got past the driver.
        instead=((r"\ndevice ", "start-ended"),),
        section="together",
        downloads=("nvidia-driver",),
    ),
    Signature(
        "gpu-not-in-build",
        "torch-gpu-unsupported",
        N_("This torch build has no code for this GPU."),
        N_(
            "RTX 50 cards need a build for CUDA 12.8 or newer. GTX 10 and older cards need a build for CUDA "
            "12.6 or older, so upgrading is not always the fix."
        ),
        text(
            "with CUDA capability sm_{word} is not compatible with the current PyTorch",
            "Found GPU{n} {} which is of {cuda|compute} capability",
            "PyTorch no longer supports this GPU because it is too old",
            "Minimum and Maximum cuda capability supported by this version of PyTorch",
        ),
        (
            "NVIDIA GeForce RTX 5080 with CUDA capability sm_120 is not compatible with the current PyTorch "
            "installation.",
        ),
        samples=(
            "Found GPU0 NVIDIA GeForce GTX 1080 which is of cuda capability 6.1.",
            "Found GPU0 NVIDIA GeForce GTX 1080 which is of compute capability (CC) 6.1.",
            "PyTorch no longer supports this GPU because it is too old.",
            "Minimum and Maximum cuda capability supported by this version of PyTorch is",
        ),
        weight="blocker",
    ),
    Signature(
        "no-kernel-image",
        "torch-gpu-unsupported",
        N_("A compiled package has no code for this GPU."),
        N_(
            "torch, xformers and SageAttention all use these words. If torch supports the card, replace or "
            "turn off the package that the traceback names last."
        ),
        text(
            "no kernel image is available for execution",
            "cudaErrorNoKernelImageForDevice",
            "{CUDA|HIP} error: invalid device function",
            "hipErrorNoBinaryForGpu",
            "no kernel found to launch",
            "CUBLAS_STATUS_ARCH_MISMATCH",
            "CUDNN_STATUS_{|NOT_SUPPORTED_}ARCH_MISMATCH",
            "FlashAttention only supports Ampere GPUs or newer",
            "Unsupported CUDA architecture: sm",
            "FATAL: kernel {} was built for sm",
            "FATAL: this function is for sm{n}, but was built for",
        ),
        ("CUDA error: no kernel image is available for execution on the device",),
        samples=(
            "Search for `cudaErrorNoKernelImageForDevice' in",
            "RuntimeError: CUDA error: invalid device function",
            "RuntimeError: HIP error: invalid device function",
            "RuntimeError: cutlassF: no kernel found to launch!",
            "hipErrorNoBinaryForGpu: Unable to find code object for all current devices!",
            "RuntimeError: CUDA error: CUBLAS_STATUS_ARCH_MISMATCH when calling `cublasCreate(handle)`",
            "RuntimeError: cuDNN error: CUDNN_STATUS_ARCH_MISMATCH",
            "RuntimeError: cuDNN error: CUDNN_STATUS_NOT_SUPPORTED_ARCH_MISMATCH",
            "RuntimeError: FlashAttention only supports Ampere GPUs or newer.",
            "ValueError: Unsupported CUDA architecture: sm75",
            "FATAL: kernel `fmha_cutlassF_f16_aligned_64x64_rf_sm80` is for sm80-sm100, but was built for sm50",
            "FATAL: this function is for sm80, but was built for sm500",
        ),
        explained_by=("gpu-not-in-build",),
    ),
)
