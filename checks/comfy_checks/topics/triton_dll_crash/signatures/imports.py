"""Messages about a Triton or SageAttention that is missing or does not load."""

from ....core.i18n import N_
from ....logs.patterns import comfyui, text
from ....logs.signature import SPECIFIC, Signature

SIGNATURES = (
    Signature(
        "triton-missing",
        "triton-missing",
        N_("Something needs Triton, and ComfyUI's Python has no working copy."),
        N_(
            "Triton is optional: bypass the compile or SageAttention node to run without it. On Windows the "
            "package is triton-windows, not triton, and its version must be chosen by your torch version."
        ),
        # An optional message counts when it starts its line, so wordings that can start one come first.
        text("{Can't import SageAttention: |}No module named '{module}'", module="triton")
        + text(
            "torch._inductor.exc.TritonMissing",
            "Cannot find a working triton installation",
            "No module named triton$",
            "No package metadata was found for {package}",
            package="triton",
        ),
        ("ModuleNotFoundError: No module named 'triton'", "Cannot find a working triton installation."),
        samples=(
            "Can't import SageAttention: No module named 'triton'",
            "torch._inductor.exc.TritonMissing: Cannot find a working triton installation.",
            "ImportError: No module named triton",
            "importlib.metadata.PackageNotFoundError: No package metadata was found for triton",
        ),
        optional=True,
    ),
    Signature(
        "triton-no-wheel",
        "triton-missing",
        N_("pip found no package called triton for this system."),
        N_("On Windows the package is triton-windows, and its version must be chosen by your torch version."),
        text(
            "No matching distribution found for {package}{end}",
            "satisfies the requirement {package}{end}",
            package="triton",
            end=r"(?![\w-])",
        ),
        ("ERROR: No matching distribution found for triton",),
        samples=(
            "ERROR: Could not find a version that satisfies the requirement triton (from versions: none)",
        ),
    ),
    Signature(
        "triton-backend-missing",
        "triton-missing",
        N_("comfy-kitchen's Triton backend was asked for, but Triton could not be imported."),
        N_(
            "Remove --enable-triton-backend, or install the Triton that fits your torch. On Windows the "
            "package is triton-windows."
        ),
        comfyui("Failed to import triton, Error: {missing}", missing="No module named"),
        (
            "Failed to import triton, Error: No module named 'triton', the comfy-kitchen triton backend "
            "will not be available.",
        ),
        weight="warning",
    ),
    Signature(
        "sage-missing",
        "triton-missing",
        N_("SageAttention is turned on, but it is not installed in ComfyUI's Python."),
        N_(
            "It is optional: remove --use-sage-attention, or set the node's attention mode to sdpa or "
            "disabled. To use it, install Triton first and then the SageAttention build for your torch."
        ),
        comfyui("To use the `--use-sage-attention` feature")
        + text("{Can't import SageAttention: |}No module named '{module}'", module="sageattention|sageattn3")
        + text(
            "{sageattention|sageattn} {is |}not installed",
            "sageattention package is not installed",
            "No package metadata was found for {package}",
            package="sageattention",
        ),
        (
            "ModuleNotFoundError: No module named 'sageattention'",
            "To use the `--use-sage-attention` feature, the `sageattention` package must be installed first.",
        ),
        samples=(
            "Can't import SageAttention: No module named 'sageattention'",
            "ImportError: sageattention is not installed",
            "ImportError: sageattn is not installed.",
            "RuntimeError: sageattention not installed to Python environment",
            "sageattn not installed",
            "sageattention package is not installed",
            "importlib.metadata.PackageNotFoundError: No package metadata was found for sageattention",
        ),
        optional=True,
        unless="will not be available|fall(?:ing|s)? ?back",
        downloads=("sageattention",),
    ),
    Signature(
        "sage-version",
        "triton-missing",
        N_("The node asks for a mode that the installed SageAttention does not have."),
        N_(
            "SageAttention 1.0.6, the version on PyPI, has none of the sageattn_qk modes. Set the node's "
            "mode to auto or disabled, or install the SageAttention 2 build for your torch."
        ),
        text(
            "{Can't import SageAttention: |}cannot import name 'sageattn_qk_{word}' from 'sageattention'",
            "module 'sageattention' has no attribute 'sageattn_qk_",
        ),
        ("ImportError: cannot import name 'sageattn_qk_int8_pv_fp16_cuda' from 'sageattention'",),
        samples=(
            "Can't import SageAttention: cannot import name 'sageattn_qk_int8_pv_fp8_cuda' from 'sageattention'",
            "AttributeError: module 'sageattention' has no attribute 'sageattn_qk_int8_pv_fp16_triton'",
        ),
        optional=True,
        downloads=("sageattention",),
    ),
    Signature(
        "triton-api",
        "triton-mismatch",
        N_("This Triton is not the version that torch, or the package calling it, was written for."),
        N_(
            "Choose Triton by your torch version; the newest is often the wrong one. If the traceback "
            "passes through bitsandbytes or xformers, update that package instead."
        ),
        text(
            "cannot import name '{word}' from 'triton",
            "No module named 'triton.{word}",
            "module 'triton{}' has no attribute",
            "Triton only support CUDA 10.0 or higher",
            "Cannot set attribute 'src' directly",
            "'{CompiledKernel|KernelMetadata|JITFunction|ASTSource}' object has no attribute",
            "ASTSource.__init__() got an unexpected keyword",
            "PY_SSIZE_T_CLEAN macro must be defined",
            "{n} active drivers ({}). There should only be one",
            "cannot import name '{word}' from partially initialized module 'triton",
        ),
        (
            "ImportError: cannot import name 'triton_key' from 'triton.compiler.compiler'",
            "ModuleNotFoundError: No module named 'triton.ops'",
        ),
        samples=(
            "AttributeError: module 'triton.language' has no attribute 'constexpr_function'",
            "RuntimeError: Triton only support CUDA 10.0 or higher, but got CUDA version: 13.0",
            "AttributeError: Cannot set attribute 'src' directly.",
            "AttributeError: 'CompiledKernel' object has no attribute 'launch_enter_hook'",
            "AttributeError: 'KernelMetadata' object has no attribute 'cluster_dims'",
            "AttributeError: 'JITFunction' object has no attribute '_unsafe_update_src'",
            "AttributeError: 'ASTSource' object has no attribute 'constexprs'",
            "TypeError: ASTSource.__init__() got an unexpected keyword argument 'constants'",
            "SystemError: PY_SSIZE_T_CLEAN macro must be defined for '#' formats",
            "RuntimeError: 0 active drivers ([]). There should only be one.",
            "ImportError: cannot import name 'backends' from partially initialized module 'triton.backends'",
        ),
        unless="^Found comfy_kitchen",
    ),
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
            "Triton's cache may date from another Python, torch or CUDA: close ComfyUI and delete the "
            ".triton\\cache folder in your user folder. A libs folder copied from another Python version "
            "has the same effect."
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
        section="imports",
    ),
)
