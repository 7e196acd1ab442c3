"""The Toolkit and the compiler are there, and a build still fails."""

from __future__ import annotations

import re

from ...analysis.builds import rejects_architecture
from ...core.i18n import N_, _
from ...core.skip import need
from ...evidence import required
from ...evidence.install import Failure
from ...evidence.machine import Run
from ...evidence.snapshot import Snapshot
from ...knowledge.exit_codes import describe_run, is_crash
from ...logs.patterns import text
from ...logs.signature import SPECIFIC, SYMPTOM, Signature
from ..examples import add_toolkit, built_an_extension, fault, there
from ..live import asked, failed, ran, succeeded, trouble
from ..registry import NVIDIA, Result, check
from ..symptoms import more_time_first
from .toolkit_use import REINSTALL, cost, install_toolkit, severity, switch_toolkit, toolchain, toolkit

_READ_FIRST_ERROR = N_(
    "The first error above names the cause. A ready-made wheel of the node's package avoids compiling."
)


@check(
    "toolkit.compiles",
    N_("nvcc compiles a kernel to a cubin"),
    "host-compiler",
    section="verify",
    needs=("toolchain",),
    uses=("cuda_nodes", "gpu"),
    vendors=NVIDIA,
    requires=("toolkit.supports-gpu", "toolkit.host-compiler", "toolkit.temp-folder"),
    other_problems=("ptxas-crash", "gpu-arch-unsupported"),
    background=True,
    explains=("extension-build", "compiler-version", "compiler-incomplete", "nvcc-crashed"),
    decided_by=("CUDA_HOME", "CUDA_PATH", "CXX"),
)
def toolkit_compiles(s: Snapshot) -> Result:
    """Runs `nvcc -cubin`, the whole chain. `nvcc -ptx` would succeed with no ptxas at all."""
    kit = toolkit(s)
    required.not_quick(s)
    run = need(kit.compiled, _("nvcc was not run."))
    if run.ok:
        return Result("pass", _("nvcc {version} compiled a kernel to a cubin.", version=kit.nvcc.version))
    summary = _("nvcc cannot compile an empty kernel: {how}.", how=describe_run(run))
    if rejects_architecture(run.output):
        return Result(severity(s), summary, run.output, cost(s), switch_toolkit(s), "gpu-arch-unsupported")
    if any(is_crash(attempt.code) for attempt in kit.assembled.values()) or "'ptxas' died" in " ".join(
        run.output
    ):
        fix = [_(REINSTALL), *install_toolkit(s)]
        return Result(severity(s), summary, run.output, cost(s), fix, "ptxas-crash")
    if re.search("unsupported (GNU|Microsoft Visual Studio|clang) version", " ".join(run.output)):
        fix = [
            _("The C++ compiler is newer than this Toolkit allows. Install a version that the message names.")
        ]
    else:
        fix = [
            _(
                "The first error above names the cause. If it is a file that vanished, look in your antivirus quarantine."
            )
        ]
    return Result(severity(s), summary, run.output, cost(s), more_time_first(fix, timed_out=run.timed_out))


def _is_error(line: str) -> bool:
    """Tell an error from the commands that ninja prints, which name every library."""
    return bool(re.search("error|cannot", line, re.IGNORECASE))


@check(
    "live.cuda-extension",
    N_("A CUDA extension builds and runs"),
    "host-compiler",
    section="live-cuda-extension",
    needs=("python", "toolchain", "live.extension"),
    uses=("cuda_nodes",),
    vendors=NVIDIA,
    requires=("live.cuda-op", "toolkit.compiles", "toolkit.matches-torch", "toolkit.ninja"),
    other_problems=("ptxas-missing", "gpu-arch-unsupported"),
    explains=("extension-build", "cuda-headers"),
)
def cuda_extension(s: Snapshot) -> Result:
    """Builds one kernel with torch's own extension builder, links it, loads it and launches it."""
    asked(s)
    toolkit(s)
    required.cuda_version(s)
    need(toolchain(s).ninja, _("ninja is not on PATH."))
    live, job = ran(s), "live_extension.build"
    if not (seen := trouble(s, job, live.extension)):
        on_gpu = _("torch built a CUDA extension, and its result is right.")
        on_cpu = _("torch built and loaded a CUDA extension. Without a GPU it was not launched.")
        return succeeded(live, live.extension, on_gpu, on_cpu)
    problem = None
    fix = [_(_READ_FIRST_ERROR)]
    errors = " ".join(filter(_is_error, seen))
    if re.search(r"-lcudart|libcudart\.so|cudart\.lib", errors):
        problem = "ptxas-missing"
        fix = [_("This Toolkit lacks the CUDA runtime library that builds link to."), *install_toolkit(s)]
    elif rejects_architecture(seen) or re.search("Unknown CUDA arch|no kernel image", errors):
        problem = "gpu-arch-unsupported"
        fix = [_("If TORCH_CUDA_ARCH_LIST is set, correct or remove it. Otherwise:"), *install_toolkit(s)]
    return failed(s, job, severity(s), _("A minimal CUDA extension fails."), seen, cost(s), fix, problem)


SIGNATURES = (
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
        "extension-build",
        "host-compiler",
        N_("Compiling a C++ or CUDA extension failed."),
        _READ_FIRST_ERROR,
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


@fault("toolkit.compiles", setup=add_toolkit)
def visual_studio_too_new(s: Snapshot) -> None:
    kit = there(there(s.toolchain).toolkit)
    kit.compiled = Run(kit.nvcc.path, 2, ["#error: -- unsupported Microsoft Visual Studio version!"])


@fault("live.cuda-extension", setup=built_an_extension)
def no_runtime_library(s: Snapshot) -> None:
    there(s.live).extension = None
    s.failures["live_extension.build"] = Failure(
        "error", ["LINK : fatal error LNK1181: cannot open input file 'cudart.lib'"]
    )
