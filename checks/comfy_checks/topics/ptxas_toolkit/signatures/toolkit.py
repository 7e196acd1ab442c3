"""Messages about a missing or incomplete ptxas or CUDA Toolkit."""

from ....core.i18n import N_
from ....logs.patterns import text
from ....logs.signature import GENERAL, SPECIFIC, Signature

SIGNATURES = (
    Signature(
        "ptxas-not-found",
        "ptxas-missing",
        N_("Triton found no ptxas that it could run."),
        N_(
            "triton-windows has brought its own ptxas since 3.2.0.post11, so most installs need no CUDA "
            "Toolkit, and Triton does not search PATH. From Triton 3.4 on, a ptxas that crashes gives this "
            "message too."
        ),
        text("Cannot find ptxas", "No such file or directory: '{}ptxas"),
        ("RuntimeError: Cannot find ptxas.exe",),
        samples=(
            "FileNotFoundError: [Errno 2] No such file or directory: 'triton/backends/nvidia/bin/ptxas'",
        ),
        section="triton",
    ),
    Signature(
        "cuda-home",
        "ptxas-missing",
        N_("A package is compiling CUDA code, and found no CUDA Toolkit with nvcc."),
        N_(
            "Look for a ready-made wheel of that package first. To compile it, install a Toolkit with the "
            "same major version as your torch's CUDA, with the driver unticked, and start ComfyUI from a "
            "new window."
        ),
        text(
            "CUDA_HOME environment variable is not set",
            "nvcc not found at",
            "No such file or directory: '{}nvcc",
            "nvcc: {command |}not found",
            "'nvcc{|.exe}' {}",
            "CUDA was not found on the system, please set the CUDA_HOME",
            "Cannot find CUDA_HOME",
            "CUDA_HOME does not exist",
            "No CUDA toolset found",
            "No CMAKE_CUDA_COMPILER could be found",
            "Could not find nvcc",
            "nvcc was not found",
            "unable to find cuda-toolkit installation",
            "Failed to auto-detect CUDA root directory",
        ),
        ("OSError: CUDA_HOME environment variable is not set. Please set it to your CUDA install root.",),
        samples=(
            "FileNotFoundError: nvcc not found at 'cuda/bin/nvcc'.",
            "FileNotFoundError: [Errno 2] No such file or directory: '/usr/local/cuda/bin/nvcc'",
            "bash: nvcc: command not found",
            "/bin/sh: 1: nvcc: not found",
            "'nvcc' is not recognized as an internal or external command,",
            "'nvcc.exe' 不是内部或外部命令，也不是可运行的程序",
            "CUDA was not found on the system, please set the CUDA_HOME or the CUDA_PATH",
            "RuntimeError: Cannot find CUDA_HOME. CUDA must be available to build the package.",
            "MissingCUDAException: CUDA_HOME does not exist, unable to compile CUDA op(s)",
            "No CUDA toolset found.",
            "No CMAKE_CUDA_COMPILER could be found.",
            "Could not find nvcc, please set CUDAToolkit_ROOT.",
            "flash_attn was requested, but nvcc was not found.",
            "RuntimeError: 'CUDA_HOME' not set, unable to find cuda-toolkit installation.",
            "RuntimeError: Failed to auto-detect CUDA root directory.",
        ),
        unless=r"^[^\n]*'nvcc(?:\.exe)?' (?:failed|returned)",
        section="needed",
        downloads=("toolkit",),
    ),
    Signature(
        "toolkit-no-ptxas",
        "ptxas-missing",
        N_("nvcc ran, but its Toolkit has no ptxas."),
        N_("Look in your antivirus quarantine, then reinstall the Toolkit."),
        text("ptxas: {command |}not found", "'ptxas' is not recognized"),
        ("sh: 1: ptxas: not found",),
        samples=(
            "sh: ptxas: command not found",
            "'ptxas' is not recognized as an internal or external command,",
        ),
        rank=SPECIFIC,
        section="chosen",
        downloads=("toolkit",),
    ),
    Signature(
        "compiler-folder",
        "host-compiler",
        N_("A CUDA compiler could not use its temporary file."),
        N_(
            "The temporary folder may be missing or full, or have a path that the Windows code page cannot spell."
        ),
        text(
            "nvcc fatal : Could not open output file",
            "ptxas fatal : {Input|Output} file '{}' could not be opened",
        ),
        ("nvcc fatal : Could not open output file /tmp/tmpxft_00000001",),
        samples=(
            "ptxas fatal   : Input file 'tmp1.ptx' could not be opened",
            "ptxas fatal   : Output file 'tmp1.ptx.o' could not be opened",
        ),
        rank=SPECIFIC,
        section="folders",
    ),
    Signature(
        "cuda-headers",
        "ptxas-missing",
        N_("The compiler cannot find CUDA's headers or libraries."),
        N_(
            "If Triton was compiling, a current triton-windows for your torch brings these files. If an "
            "extension was compiling, the CUDA Toolkit is missing or incomplete."
        ),
        text(
            "error C1083: {}{cuda|cuda_runtime|cuda_runtime_api|cusparse}.h",
            "{cuda|cuda_runtime|cuda_runtime_api|cusparse}.h: No such file",
            "include file 'cuda.h' not found",
            "LNK{n}: {}{cuda|cudart}.lib",
            "library 'cuda' not found",
            "cannot find -l{cuda|cudart}",
        ),
        ("fatal error: cuda_runtime.h: No such file or directory",),
        samples=(
            "fatal error C1083: Cannot open include file: 'cuda.h': No such file or directory",
            "fatal error C1083: Cannot open include file: 'cuda_runtime.h': No such file or directory",
            "fatal error C1083: Cannot open include file: 'cuda_runtime_api.h': No such file or directory",
            "fatal error C1083: Cannot open include file: 'cusparse.h': No such file or directory",
            "fatal error: cuda.h: No such file or directory",
            "fatal error: cuda_runtime_api.h: No such file or directory",
            "fatal error: cusparse.h: No such file or directory",
            "error: include file 'cuda.h' not found",
            "LINK : fatal error LNK1181: cannot open input file 'cuda.lib'",
            "LINK : fatal error LNK1181: cannot open input file 'cudart.lib'",
            "tcc: error: library 'cuda' not found",
            "ld: cannot find -lcuda: No such file or directory",
            "ld: cannot find -lcudart: No such file or directory",
        ),
        section="chosen",
    ),
    Signature(
        "triton-no-cuda",
        "ptxas-missing",
        N_("Triton found neither its own CUDA files nor a CUDA Toolkit."),
        N_(
            "This matters only if a workflow uses Triton. triton-windows has brought these files since "
            "3.2.0.post11."
        ),
        text("UserWarning: Failed to find CUDA."),
        ("UserWarning: Failed to find CUDA.",),
        weight="warning",
        rank=GENERAL,
        section="triton",
    ),
    Signature(
        "toolkit-major",
        "ptxas-missing",
        N_("The CUDA Toolkit that was found has another major version than this torch's CUDA."),
        N_(
            "Install a Toolkit with the same major version as your torch's CUDA, or point CUDA_HOME at one "
            "that you have. Several Toolkits can be installed side by side."
        ),
        text("The detected CUDA version ({word}) mismatches the version that was used to compile"),
        ("The detected CUDA version (13.0) mismatches the version that was used to compile",),
        section="versions",
        downloads=("toolkit",),
    ),
)
