"""Messages about the C and C++ compilers, and about builds that failed."""

from ....core.i18n import N_
from ....logs.patterns import text
from ....logs.signature import GENERAL, SPECIFIC, SYMPTOM, Signature, raised_in

SIGNATURES = (
    Signature(
        "triton-no-compiler",
        "host-compiler",
        N_("Triton found no C compiler."),
        N_(
            "triton-windows has brought its own compiler since 3.2.0.post13: use a current build for your "
            "torch, and check that the CC variable is unset or right. On Linux, install gcc."
        ),
        text("Failed to find {C|C++} compiler. Please specify via"),
        ("RuntimeError: Failed to find C compiler. Please specify via CC environment variable.",),
        samples=("RuntimeError: Failed to find C++ compiler. Please specify via CXX environment variable.",),
        section="triton-dll-crash#c-compiler",
    ),
    Signature(
        "compiler-not-started",
        "host-compiler",
        N_("The compiler that was chosen for a build could not be started."),
        N_(
            "If the CC or CXX variable is set, it must name one existing program, without quotes or a "
            "trailing semicolon."
        ),
        text("[WinError {code}]", "[Errno {code}]", code="2|3|5|13|87|123|193"),
        (),
        samples=raised_in(
            "site-packages/triton/runtime/build.py:_build",
            "FileNotFoundError: [WinError 2] The system cannot find the file specified",
            "PermissionError: [Errno 13] Permission denied: '/opt/compiler'",
        ),
        within=r"triton/runtime/build\.py:_build\n|cpp_builder\.py:\w*(?:compiler|msvc|clang)\w*\n",
        section="triton-dll-crash#c-compiler",
    ),
    Signature(
        "inductor-no-compiler",
        "host-compiler",
        N_("torch.compile needs a C++ compiler for code that runs on the CPU, and found none that works."),
        N_(
            "Bypass the compile node, or install the Visual Studio Build Tools with the C++ workload and "
            "start ComfyUI from their x64 Native Tools prompt. On Linux, install g++."
        ),
        text(
            "Compiler: {word} is not found",
            "No working C++ compiler found",
            "only support MSVC with English language pack",
        ),
        ("RuntimeError: Compiler: cl is not found.",),
        samples=(
            "InvalidCxxCompiler: No working C++ compiler found in torch._inductor.config.cpp.cxx",
            "RuntimeError: Torch.compile() is only support MSVC with English language pack",
        ),
        section="cl",
        downloads=("build-tools",),
    ),
    Signature(
        "extension-compiler",
        "host-compiler",
        N_("A package is compiling C++ code, and the compiler or ninja is missing."),
        N_(
            "Look for a ready-made wheel of that package first. To compile it on Windows you need the "
            "Visual Studio Build Tools with the C++ workload, and ninja in ComfyUI's Python."
        ),
        text(
            "Ninja is required to load C++ extensions",
            "MSVC is required to load C++ extensions",
            "Command '['where', 'cl']' returned non-zero",
            "Cannot find compiler 'cl.exe' in PATH",
            "Microsoft Visual C++ {word} {or greater |}is required",
            "Unable to find vcvarsall.bat",
            "Could not find MSVC/GCC/CLANG installation",
            "Could not locate a supported Microsoft Visual C++ installation",
            "^'{cl|cl.exe|ninja}' {}",
            "command '{tool}' failed: {No such file|None}",
            "No such file or directory: '{tool}'",
            "{tool}: {command not found|not found}",
            "No CMAKE_{C|CXX}_COMPILER could be found",
            "CMAKE_{C|CXX}_COMPILER not set",
            "Command '['which', 'c++']' returned non-zero",
            "cannot execute 'cc1plus'",
            "Failed to preprocess host compiler properties",
            tool=r"\b(?:cl|cl\.exe|gcc|g\+\+|c\+\+|cc|ninja|x86_64-linux-gnu-g(?:cc|\+\+))",
        ),
        (
            "RuntimeError: Ninja is required to load C++ extensions",
            "error: Microsoft Visual C++ 14.0 or greater is required.",
            "nvcc fatal : Cannot find compiler 'cl.exe' in PATH",
        ),
        samples=(
            "RuntimeError: MSVC is required to load C++ extensions",
            "Command '['where', 'cl']' returned non-zero exit status 1.",
            "error: Microsoft Visual C++ 14.0 is required.",
            "error: Unable to find vcvarsall.bat",
            "RuntimeError: Could not find MSVC/GCC/CLANG installation on this computer.",
            "RuntimeError: Could not locate a supported Microsoft Visual C++ installation",
            "'cl' 不是内部或外部命令，也不是可运行的程序",
            "'cl.exe' is not recognized as an internal or external command,",
            "'ninja' is not recognized as an internal or external command,",
            "error: command 'gcc' failed: No such file or directory",
            "error: command 'cl.exe' failed: None",
            "FileNotFoundError: [Errno 2] No such file or directory: 'ninja'",
            "bash: g++: command not found",
            "/bin/sh: 1: c++: not found",
            "No CMAKE_C_COMPILER could be found.",
            "No CMAKE_CXX_COMPILER could be found.",
            "CMake Error: CMAKE_C_COMPILER not set, after EnableLanguage",
            "CMake Error: CMAKE_CXX_COMPILER not set, after EnableLanguage",
            "Command '['which', 'c++']' returned non-zero exit status 1.",
            "gcc: fatal error: cannot execute 'cc1plus': execvp: No such file or directory",
            "nvcc fatal   : Failed to preprocess host compiler properties.",
        ),
        section="cl",
        downloads=("build-tools",),
    ),
    Signature(
        "compiler-warning",
        "host-compiler",
        N_("A build looked for Microsoft's C++ compiler or the Windows SDK and did not find it."),
        N_(
            "This matters only if that build then failed. It needs the Visual Studio Build Tools with the "
            "C++ workload, which includes the Windows SDK."
        ),
        text(
            "Error checking compiler version for",
            "Failed to find {MSVC|Windows SDK}",
            "but this {MSVC|Windows SDK} installation is incomplete",
        ),
        ("UserWarning: Error checking compiler version for cl", "UserWarning: Failed to find MSVC."),
        samples=(
            "UserWarning: Failed to find Windows SDK.",
            "VCToolsVersion = 14.44.35207 are set, but this MSVC installation is incomplete.",
            "WindowsSDKVersion = 10.0.26100.0 are set, but this Windows SDK installation is incomplete.",
        ),
        weight="warning",
        rank=GENERAL,
        section="cl",
        downloads=("build-tools",),
    ),
    Signature(
        "compiler-incomplete",
        "host-compiler",
        N_("The C++ compiler cannot find its own headers or libraries."),
        N_(
            "Add the Windows SDK in the Visual Studio Installer and build from the x64 Native Tools prompt. "
            "Putting cl.exe on PATH alone is not enough."
        ),
        text(
            "error C1083: {}{header}",
            "error C1034:",
            "fatal error: {header}: No such file",
            "LNK{n}: {}{library}.lib",
            header=r"\b(?:(?:assert|stdio|stdlib|stddef|stdbool|io|corecrt|crtdefs|windows|basetsd|omp|vcruntime)\.h|algorithm|cstddef)",
            library=r"\b(?:kernel32|ucrt|libucrt|libcmt|msvcrt|uuid|oldnames)",
        ),
        ("fatal error C1083: Cannot open include file: 'corecrt.h': No such file or directory",),
        samples=(
            "fatal error C1034: stdio.h: no include path set",
            "fatal error: stdlib.h: No such file or directory",
            "LINK : fatal error LNK1104: cannot open file 'kernel32.lib'",
        ),
        section="cl",
        downloads=("build-tools",),
    ),
    Signature(
        "compiler-version",
        "host-compiler",
        N_("The CUDA Toolkit and the C++ compiler do not support each other's version."),
        N_(
            "Install a compiler version that this Toolkit supports, or a newer Toolkit of the same major "
            "version as your torch's CUDA."
        ),
        text(
            "unsupported {Microsoft Visual Studio|GNU|clang} version",
            "error STL1002",
            "than the {maximum|minimum} required version by CUDA",
        ),
        ("#error: -- unsupported Microsoft Visual Studio version!",),
        samples=(
            "error: #error -- unsupported GNU version!",
            "error: -- unsupported clang version!",
            "error STL1002: Unexpected compiler version, expected CUDA 12.4 or newer.",
            "The current installed version of g++ (14.2.0) is greater than the maximum required version by CUDA 12.4.",
            "The current installed version of g++ (4.8.5) is less than the minimum required version by CUDA 12.4 (6.0.0).",
        ),
        rank=SPECIFIC,
        section="cl",
        downloads=("build-tools", "toolkit"),
    ),
    Signature(
        "nvcc-crashed",
        "ptxas-crash",
        N_("nvcc, or a program that it runs such as ptxas, crashed during a build."),
        N_("Test the Toolkit's programs one by one. If one of them is damaged, reinstall the Toolkit."),
        text("FAILED: [code={signal}] {}.cuda.o", signal="132|134|139"),
        ("FAILED: [code=139] kernel.cuda.o",),
        rank=SPECIFIC,
        section="ptxas-toolkit#chosen",
        downloads=("toolkit",),
    ),
    Signature(
        "extension-build",
        "host-compiler",
        N_("Compiling a C++ or CUDA extension failed."),
        N_(
            "The first compiler error above this line gives the reason. A ready-made wheel of the package "
            "avoids compiling."
        ),
        text(
            "Error building extension '",
            "Error compiling objects for extension",
            "CppCompileError: C++ compile error",
            "ninja: build stopped",
        ),
        ("RuntimeError: Error building extension 'example'",),
        samples=(
            "RuntimeError: Error compiling objects for extension",
            "torch._inductor.exc.InductorError: CppCompileError: C++ compile error",
            "ninja: build stopped: subcommand failed.",
        ),
        rank=SYMPTOM,
        explained_by=(
            "host-compiler",
            "python-headers",
            "ptxas-missing",
            "ptxas-crash",
            "gpu-arch-unsupported",
        ),
        section="cl",
    ),
)
