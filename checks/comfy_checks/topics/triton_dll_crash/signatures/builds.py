"""Messages about Triton's ptxas and its small C build."""

from ....core.i18n import N_
from ....logs.patterns import text
from ....logs.signature import GENERAL, SPECIFIC, SYMPTOM, Signature, raised_in

# Windows' codes for a program that could not start or that crashed, unsigned and signed.
_NT_STATUS = r"(?:32212\d{5}|-10737\d{5})\b"
_LOOKING_FOR_PTXAS = r"triton/[^\n]*:(?:from_path|_path_to_binary|get_ptxas\w*)\n"
_BUILD_CAUSES = ("python-headers", "host-compiler", "ptxas-missing", "gpu-arch-unsupported")

SIGNATURES = (
    Signature(
        "ptxas-crash",
        "ptxas-crash",
        N_("ptxas crashed, or the system could not start it."),
        N_(
            "The exit code does not say why. Test whether ptxas starts from a fresh process before changing "
            "anything; a newer Triton can break torch.compile if it does not fit your torch."
        ),
        text(
            "ptxas{}returned non-zero exit status {status}",
            "`ptxas` failed with error code {status}",
            "ptxas{}died with <Signals.",
            "`ptxas` raised SIGSEGV",
            "Permission denied: '{}ptxas",
            "Exec format error: '{}ptxas",
            # No program prints these two. They are how people describe the crash when they ask.
            "ptxas{}{code} 0xC0000",
            "ptxas{} {ended} with {}{status}",
            code="code|status",
            ended="exits|exited|failed",
            status=_NT_STATUS,
        ),
        ("Command '['ptxas.exe', '--version']' returned non-zero exit status 3221225794.",),
        samples=(
            "RuntimeError: `ptxas` failed with error code 3221225794",
            "ptxas.exe ended with status 0xC0000142",
            "subprocess.CalledProcessError: Command '['ptxas', '--version']' died with <Signals.SIGSEGV: 11>.",
            "`ptxas` raised SIGSEGV",
            "PermissionError: [Errno 13] Permission denied: 'triton/backends/nvidia/bin/ptxas'",
            "OSError: [Errno 8] Exec format error: 'triton/backends/nvidia/bin/ptxas'",
            "ptxas.exe exits with 3221225794",
        ),
        rank=SPECIFIC,
    ),
    Signature(
        "ptxas-not-started",
        "ptxas-crash",
        N_("Windows could not start a program that Triton needs, probably ptxas."),
        N_("The file may be missing, damaged or blocked by security software."),
        text(
            "[WinError {code}]",
            "returned non-zero exit status {status}",
            code="5|193|216|225|740|1260|4551",
            status=_NT_STATUS,
        ),
        (),
        samples=raised_in(
            "site-packages/triton/knobs.py:from_path",
            "PermissionError: [WinError 5] Access is denied",
            "subprocess.CalledProcessError: Command '['cuobjdump.exe']' returned non-zero exit status 3221225794.",
        ),
        within=_LOOKING_FOR_PTXAS,
    ),
    Signature(
        "ptxas-no-path",
        "ptxas-missing",
        N_("Triton tried to start a program with an empty name. It does that when its ptxas is gone."),
        N_("Look in your antivirus quarantine, then reinstall the Triton that fits your torch."),
        text("[WinError {code}]", code="87"),
        (),
        samples=raised_in(
            "site-packages/triton/knobs.py:from_path", "OSError: [WinError 87] The parameter is incorrect"
        ),
        within=_LOOKING_FOR_PTXAS,
        section="triton",
    ),
    Signature(
        "python-headers",
        "python-headers",
        N_("The compiler cannot find Python's header files or its import library."),
        N_(
            "A portable install comes without them: python_embeded needs the include and libs folders of "
            "the same Python version, such as 3.12. On Linux, install the development package of your Python."
        ),
        text(
            "Python.h: No such file",
            "'Python.h' {not found|file not found}",
            "error C1083: {}{Python|pyconfig}.h",
            "pyconfig.h: No such file",
            "LNK{n}: {}python{n}.lib",
            "library 'python{n}' not found",
            "cannot find -lpython",
        ),
        (
            "error: include file 'Python.h' not found",
            "fatal error: Python.h: No such file or directory",
            "LINK : fatal error LNK1104: cannot open file 'python312.lib'",
        ),
        samples=(
            "fatal error: 'Python.h' file not found",
            "fatal error C1083: Cannot open include file: 'Python.h': No such file or directory",
            "fatal error C1083: Cannot open include file: 'pyconfig.h': No such file or directory",
            "fatal error: pyconfig.h: No such file or directory",
            "tcc: error: library 'python312' not found",
            "ld: cannot find -lpython3.12",
        ),
        rank=SPECIFIC,
        downloads=("python-headers",),
    ),
    Signature(
        "python-libs",
        "python-headers",
        N_("Triton cannot find Python's libs folder, which it needs to compile."),
        N_(
            "A portable install comes without them: python_embeded needs the include and libs folders of "
            "the same Python version, such as 3.12. On Linux, install the development package of your Python."
        ),
        text("Failed to find Python libs", "Can't find Python.h in"),
        ("UserWarning: Failed to find Python libs.",),
        samples=("UserWarning: Can't find Python.h in python_embeded\\Include",),
        weight="warning",
        downloads=("python-headers",),
    ),
    Signature(
        "triton-tcc-build",
        "python-headers",
        N_("Triton's bundled C compiler failed to build a helper."),
        N_(
            "The compiler's own message, just above the traceback, gives the reason. On a portable install "
            "it is most often that python_embeded has no include and libs folders."
        ),
        text(
            "Command '[{}tcc.exe'{long}returned non-zero exit status",
            "Failed to compile. cc_cmd: [{}tcc.exe",
            "Command '[{}tcc.exe', '",
            long=".*",
        ),
        ("Command '['tcc.exe', 'cuda_utils.c']' returned non-zero exit status 1.",),
        samples=("Failed to compile. cc_cmd: ['tcc.exe', 'cuda_utils.c']",),
        rank=GENERAL,
        explained_by=("python-headers", "cuda-headers"),
        downloads=("python-headers",),
    ),
    Signature(
        "triton-c-build",
        "python-headers",
        N_("The C compiler failed to build a helper for Triton."),
        N_(
            "The compiler's own message, just above the traceback, gives the reason. Missing Python headers "
            "and an incomplete compiler install are the usual ones."
        ),
        text(
            "Command '[{}{cuda_utils|__triton_launcher|hip_utils}.c'",
            "Command '[{}main.c', {long}triton",
            "Failed to compile. cc_cmd:",
            long=".*",
        ),
        ("Command '['/usr/bin/gcc', 'cuda_utils.c']' returned non-zero exit status 1.",),
        samples=(
            "Command '['/usr/bin/gcc', '__triton_launcher.c']' returned non-zero exit status 1.",
            "Command '['/usr/bin/gcc', 'hip_utils.c']' returned non-zero exit status 1.",
            "Command '['/usr/bin/gcc', 'main.c', '-Itriton/backends/nvidia/include']' returned non-zero exit status 1.",
            "Failed to compile. cc_cmd: ['cl.exe', 'cuda_utils.c']",
        ),
        rank=SYMPTOM,
        explained_by=_BUILD_CAUSES,
    ),
)
