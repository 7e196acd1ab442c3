"""Messages of compiled packages that do not load, and of a Python that crashed."""

from ...core.i18n import N_
from ...logs.patterns import text
from ...logs.signature import ANY_ERROR, GENERAL, SPECIFIC, SYMPTOM, Signature

_MATCHING_BUILD = N_(
    "Install the build of that package which was made for your torch, CUDA and Python versions, or remove "
    "it if no workflow needs it. Do not change torch to suit one package."
)
# Access violation, page error, illegal instruction, stack overflow, heap corruption and fail-fast.
_CRASH_CODES = (
    r"(?:3221225477|3221225478|3221225501|3221225725|3221226356|3221226505"
    r"|-1073741819|-1073741818|-1073741795|-1073741571|-1073740940|-1073740791)\b"
)

SIGNATURES = (
    Signature(
        "dll-load",
        "binary-mismatch",
        N_(
            "A compiled package could not be loaded. Most often it was built for another torch, CUDA or "
            "Python."
        ),
        _MATCHING_BUILD,
        text(
            "DLL load failed while importing {module}",
            "DLL load failed:",
            ".so{}: undefined symbol:",
            "undefined symbol: _",
            "Symbol not found: _",
            "{library}: cannot open shared object file",
            "version `{GLIBCXX|GLIBC|CXXABI}_{word} not found",
            "Could not load this library:",
            "The procedure entry point {} could not be located",
            "Could not load libtorchcodec",
            "Could not find module '{}' (or one of its dependencies)",
            "[WinError 127]",
            "cannot import name '_C' from",
            "Module use of python{n}.dll conflicts with",
            "is not a supported wheel on this platform",
            library=r"lib(?:cu|nv|nccl|torch|c10)[\w.-]{0,60}",
        ),
        ("ImportError: DLL load failed while importing _C: The specified procedure could not be found.",),
        samples=(
            "ImportError: DLL load failed: The specified module could not be found.",
            "ImportError: flash_attn_2_cuda.cpython-312-x86_64-linux-gnu.so: undefined symbol: _ZN3c105ErrorC2E",
            "Symbol not found: __ZN3c1017RegisterOperatorsD1Ev",
            "ImportError: libcudart.so.12: cannot open shared object file: No such file or directory",
            "ImportError: libstdc++.so.6: version `GLIBCXX_3.4.32' not found",
            "ImportError: libc.so.6: version `GLIBC_2.32' not found",
            "ImportError: libstdc++.so.6: version `CXXABI_1.3.15' not found",
            "OSError: Could not load this library: libtorchaudio.pyd",
            "The procedure entry point ?dtype@TensorOptions@c10@@QEBA could not be located",
            "RuntimeError: Could not load libtorchcodec.",
            "FileNotFoundError: Could not find module 'libtorchaudio.pyd' (or one of its dependencies).",
            "OSError: [WinError 127] The specified procedure could not be found",
            "ImportError: cannot import name '_C' from 'sam2'",
            "ImportError: Module use of python311.dll conflicts with this version of Python.",
            "ERROR: example-1.0-cp311-cp311-win_amd64.whl is not a supported wheel on this platform.",
        ),
        rank=GENERAL,
        unless="^Found comfy_kitchen|Failed to load image Python extension|onnxruntime::|dlerror:",
    ),
    Signature(
        "torch-dll",
        "binary-mismatch",
        N_("One of torch's own DLLs could not be loaded."),
        N_(
            "Install or repair the Microsoft Visual C++ Redistributable (x64) first. If the error stays, "
            "the torch install is damaged or mixed with another version."
        ),
        text(
            '[WinError {code}] {}Error loading "{}" or one of its dependencies', code="126|127|182|193|1114"
        ),
        (
            "OSError: [WinError 1114] A dynamic link library (DLL) initialization routine failed. Error "
            'loading "c10.dll" or one of its dependencies.',
        ),
        section="torch-gpu#torch-no-cuda",
        downloads=("vc-runtime",),
    ),
    Signature(
        "torch-companions",
        "binary-mismatch",
        N_("torchvision or torchaudio does not belong to this torch."),
        N_(
            "torch, torchvision and torchaudio must be installed together, in matching versions and from "
            "the same index."
        ),
        text(
            "operator torchvision::{word} does not exist",
            "partially initialized module 'torchvision' {}has no attribute 'extension'",
            "Couldn't load custom C++ ops",
            "PyTorch and {torchvision|TorchAudio} were compiled with different CUDA",
            "Could not run 'torchvision::{word} with arguments from the 'CUDA' backend",
        ),
        ("RuntimeError: operator torchvision::nms does not exist",),
        samples=(
            "AttributeError: partially initialized module 'torchvision' has no attribute 'extension'",
            "RuntimeError: Couldn't load custom C++ ops.",
            "RuntimeError: Detected that PyTorch and torchvision were compiled with different CUDA major versions.",
            "RuntimeError: Detected that PyTorch and TorchAudio were compiled with different CUDA versions.",
            "NotImplementedError: Could not run 'torchvision::nms' with arguments from the 'CUDA' backend.",
        ),
        rank=SPECIFIC,
    ),
    Signature(
        "xformers-build",
        "binary-mismatch",
        N_("xformers was built for another torch or Python, so its kernels are not loaded."),
        N_(
            "ComfyUI works without xformers: remove it, or install the build for your torch. Installing it "
            "without a version can replace torch."
        ),
        text("xFormers can't load C++/CUDA extensions"),
        ("WARNING[XFORMERS]: xFormers can't load C++/CUDA extensions.",),
        weight="warning",
    ),
    Signature(
        "xformers-no-operator",
        "binary-mismatch",
        N_("xformers has no kernel for this call."),
        N_(
            "Its build may not fit this torch or this GPU. Start ComfyUI with --disable-xformers to use "
            "torch's own attention."
        ),
        text(
            "No operator found for `memory_efficient_attention",
            "xFormers wasn't build with CUDA support",
            "Requires Flash-Attention version >=",
            "requires device with capability {} but your GPU has capability",
        ),
        ("NotImplementedError: No operator found for `memory_efficient_attention_forward` with inputs:",),
        samples=(
            "xFormers wasn't build with CUDA support",
            "ImportError: Requires Flash-Attention version >=2.7.1,<=2.8.2 but got 2.8.3.",
            "requires device with capability <= (9, 0) but your GPU has capability (12, 0) (too new)",
        ),
        rank=GENERAL,
        explained_by=("xformers-build", "torch-gpu-unsupported"),
    ),
    Signature(
        "sage-kernel",
        "binary-mismatch",
        N_("SageAttention could not load its kernel for this GPU."),
        _MATCHING_BUILD,
        text("SM{n} kernel is not available", "cannot import name '_{qattn|fused}{}' from {}'sageattention"),
        ("SM89 kernel is not available. Make sure you GPUs with compute capability 8.9.",),
        samples=(
            "ImportError: cannot import name '_qattn_sm80' from 'sageattention'",
            "ImportError: cannot import name '_fused' from partially initialized module 'sageattention'",
        ),
    ),
    Signature(
        "numpy-abi",
        "binary-mismatch",
        N_("A compiled package was built for another major version of NumPy."),
        N_(
            "Update the package that the traceback names last. Going back to NumPy 1 can break other "
            "packages, and has no wheels for Python 3.13."
        ),
        text(
            "numpy.{dtype|ndarray|ufunc} size changed, may indicate binary incompatibility",
            "numpy.{core|_core}.{multiarray|umath} failed to import",
            "module compiled against {ABI|API} version",
            "RuntimeError: Numpy is not available",
            "!!! Numpy is not available",
            "Numba needs NumPy {word} or less",
        ),
        ("ValueError: numpy.dtype size changed, may indicate binary incompatibility.",),
        samples=(
            "ValueError: numpy.ndarray size changed, may indicate binary incompatibility.",
            "ValueError: numpy.ufunc size changed, may indicate binary incompatibility.",
            "ImportError: numpy.core.multiarray failed to import",
            "ImportError: numpy.core.umath failed to import",
            "ImportError: numpy._core.multiarray failed to import",
            "ImportError: numpy._core.umath failed to import",
            "RuntimeError: module compiled against ABI version 0x1000009 but this version of numpy is 0x2000000",
            "RuntimeError: module compiled against API version 0x10 but this version of numpy is 0xf",
            "RuntimeError: Numpy is not available",
            "!!! Exception during processing !!! Numpy is not available",
            "ImportError: Numba needs NumPy 2.2 or less. Got NumPy 2.3.",
        ),
        unless="RuntimeWarning",
        section="numpy",
    ),
    Signature(
        "numpy-warning",
        "binary-mismatch",
        N_("A package that was built for NumPy 1 is running with NumPy 2."),
        N_(
            "Update the package that the traceback names last. Going back to NumPy 1 can break other "
            "packages, and has no wheels for Python 3.13."
        ),
        text("A module that was compiled using NumPy 1.x cannot be run in", "_ARRAY_API not found"),
        ("A module that was compiled using NumPy 1.x cannot be run in",),
        samples=("AttributeError: _ARRAY_API not found",),
        weight="warning",
        section="numpy",
    ),
    Signature(
        "native-crash",
        "native-crash",
        N_("Python crashed inside compiled code."),
        N_(
            "While a model loads, the usual causes are too little RAM or page file, or a damaged file. At "
            "startup, suspect the driver or a package built for another torch, and try once with "
            "--disable-all-custom-nodes."
        ),
        text(
            "Windows fatal exception: {access violation|stack overflow|page error|int divide by zero}",
            "Windows fatal exception: code 0x80000003",
            "Fatal Python error: {Segmentation fault|Aborted|Illegal instruction|Bus error|Floating point "
            "exception}",
            "{Segmentation fault|Illegal instruction|Bus error|Aborted} (core dumped)",
            "{n} Segmentation fault",
            "^Segmentation fault",
            "zsh: {segmentation fault|bus error}",
            "{code|status}{|:} {crash}",
            "exit{ed with|} code {signal}",
            "signal {SIGSEGV|SIGABRT|SIGILL}",
            "0xC0000{short}",
            "exception: access violation {reading|writing}",
            crash=_CRASH_CODES,
            signal=r"(?:139|134|132|-11)\b",
            short="005|006|01D|0FD|374|409",
        ),
        ("Windows fatal exception: access violation", "Fatal Python error: Segmentation fault"),
        samples=(
            "Windows fatal exception: stack overflow",
            "Windows fatal exception: page error",
            "Windows fatal exception: int divide by zero",
            "Windows fatal exception: code 0x80000003",
            "Fatal Python error: Aborted",
            "Fatal Python error: Illegal instruction",
            "Fatal Python error: Bus error",
            "Fatal Python error: Floating point exception",
            "Segmentation fault (core dumped)",
            "Illegal instruction (core dumped)",
            "Bus error (core dumped)",
            "Aborted (core dumped)",
            "start.sh: line 3: 4242 Segmentation fault python main.py",
            "zsh: segmentation fault python main.py",
            "zsh: bus error python main.py",
            "Process finished with exit code -1073741819 (0xC0000005)",
            "Exit code: 3221225477",
            "Command '['python.exe', 'main.py']' returned non-zero exit status 3221226505.",
            "exit status: 3221225477",
            "comfyui-1 exited with code 139",
            "Process finished with exit code 139 (interrupted by signal 11:SIGSEGV)",
            "terminated by signal SIGSEGV (Address boundary error)",
            "terminated by signal SIGABRT (Abort)",
            "terminated by signal SIGILL (Illegal instruction)",
            "OSError: exception: access violation reading 0x0000000000000000",
            "OSError: exception: access violation writing 0x0000000000000000",
        ),
        weight="fatal",
        rank=GENERAL,
        explained_by=("page-file", "ram-exhausted", "cuda-oom", "driver-old", "ptxas-crash", "triton-llvm"),
    ),
    Signature(
        "silent-exit",
        "native-crash",
        N_("ComfyUI ended without printing an error."),
        N_(
            "That is what a native crash looks like, and also what running out of RAM or page file looks "
            "like. Windows' Event Viewer, under Application, names the DLL if it was a crash."
        ),
        text(">pause$", "^Press any key to continue", "^请按任意键继续"),
        (),
        samples=(
            "got prompt\nD:\\ComfyUI_windows_portable>pause",
            "got prompt\nPress any key to continue . . .",
            "got prompt\n请按任意键继续. . .",
        ),
        weight="fatal",
        rank=SYMPTOM,
        within=r"\nin (?:run|start, banner)",
        explained_by=(ANY_ERROR, "silent-start"),
        instead=((r"\nin start", "start-ended"),),
    ),
)
