"""The two programs that Triton runs for every kernel: ptxas, and a C compiler with Python's headers."""

from __future__ import annotations

from ...advice import shell
from ...advice.torch_builds import install_torch, install_triton
from ...advice.variables import add_variables, remove_variables
from ...analysis.builds import CUDA_13_MIN_ARCH, rejects_architecture
from ...core.i18n import N_, _
from ...core.makers import download
from ...core.skip import Blocked, Skip, need
from ...core.text import spellable
from ...core.versions import series
from ...evidence import required
from ...evidence.install import PtxasLookup
from ...evidence.machine import Tool
from ...evidence.snapshot import Snapshot
from ...knowledge.exit_codes import describe_run, is_crash
from ..registry import NVIDIA, Result, check
from ..symptoms import more_time_first
from .package import cost, installed, probed, weight


def _lookup(s: Snapshot) -> PtxasLookup:
    return need(probed(s).lookup, _("This Triton could not be asked for its ptxas."))


def _overrides(s: Snapshot) -> dict[str, str]:
    return {name: value for name, value in s.host.env.items() if name.startswith("TRITON_PTXAS")}


def _variable_for(s: Snapshot, path: str | None) -> str | None:
    """The honoured variable that names this path."""
    return next((name for name in _lookup(s).variables if path and s.host.env.get(name) == path), None)


def _state(tool: Tool) -> str:
    if not tool.exists:
        return _("{path}: no such file", path=tool.path)
    return f"{tool.path}: {tool.version or (describe_run(tool.run) if tool.run else '?')}"


@check(
    "triton.ptxas-found",
    N_("Triton has a ptxas"),
    "ptxas-missing",
    section="ptxas-crash",
    also_in={"ptxas-toolkit": "triton"},
    needs=("python", "triton"),
    uses=("gpu",),
    vendors=NVIDIA,
    requires=("triton.imports",),
    settles=("ptxas-not-found", "ptxas-no-path", "ptxas-not-started"),
    decided_by=("TRITON_PTXAS*_PATH", "TRITON_OVERRIDE_ARCH"),
)
def ptxas_found(s: Snapshot) -> Result:
    """Asks Triton itself. It tries its override variable and its bundled copy, and never searches PATH."""
    lookup = _lookup(s)
    candidates = probed(s).candidates
    listing = [_state(tool) for tool in candidates]
    if lookup.chosen:
        return Result("pass", _("Triton picks {path}.", path=lookup.chosen), listing)
    if any(tool.exists for tool in candidates):
        return Result(
            "pass", _("A ptxas is there. If Triton cannot find it, see triton.ptxas-starts."), listing
        )
    return Result(
        "fail",
        _("Triton's ptxas is missing."),
        [*listing, *filter(None, [lookup.error])],
        cost(),
        [
            _("Look in your antivirus quarantine. Reinstalling Triton brings it back; no Toolkit is needed:"),
            install_triton(s, again=True),
        ],
        repair="triton",
    )


@check(
    "triton.ptxas-starts",
    N_("Triton's ptxas starts"),
    "ptxas-crash",
    section="ptxas-crash",
    also_in={"ptxas-toolkit": "triton"},
    needs=("python", "triton"),
    uses=("gpu",),
    vendors=NVIDIA,
    requires=("triton.ptxas-found",),
    settles=("ptxas-not-found", "ptxas-no-path", "ptxas-not-started"),
    explains=("ptxas-crash",),
    decided_by=("TRITON_PTXAS*_PATH", "TRITON_OVERRIDE_ARCH"),
)
def ptxas_starts(s: Snapshot) -> Result:
    """Runs the program itself, because Triton 3.4 and later report a crash as "Cannot find"."""
    lookup = _lookup(s)
    candidates = probed(s).candidates
    chosen = next((tool for tool in candidates if tool.path == lookup.chosen), None)
    if chosen and chosen.version:
        return Result("pass", _("ptxas {version} starts.", version=chosen.version), [chosen.path])
    tool = chosen or next((tool for tool in candidates if tool.exists and not tool.version), None)
    if tool is None or tool.run is None:
        raise Skip(_("Triton found no ptxas, though one starts: {error}", error=lookup.error))
    if variable := _variable_for(s, tool.path):
        fix = remove_variables(s, variable)
    else:
        first = _(
            "Restart the computer and look in your antivirus history. If it still fails, reinstall Triton:"
        )
        fix = [first, install_triton(s, again=True)]
    summary = _("Triton's ptxas does not start: {how}.", how=describe_run(tool.run))
    said = [_("Triton reports this as: {error}", error=lookup.error)] if lookup.error else []
    return Result(
        "fail",
        summary,
        [tool.path, *tool.run.output, *said],
        cost(),
        more_time_first(fix, timed_out=tool.run.timed_out),
        repair=None if variable or tool.run.timed_out else "triton",
    )


@check(
    "triton.assembles",
    N_("Triton's ptxas assembles for this GPU"),
    "gpu-arch-unsupported",
    section="assembles",
    needs=("python", "triton"),
    uses=("gpu",),
    vendors=NVIDIA,
    requires=("triton.ptxas-starts", "toolkit.temp-folder"),
    also=("ptxas-crash", "triton-mismatch"),
    explains=("ptxas-rejected", "arch-rejected", "ptx-version", "ptxas-crash"),
    decided_by=("TRITON_PTXAS*_PATH", "TRITON_OVERRIDE_ARCH"),
)
def assembles(s: Snapshot) -> Result:
    """Gives it an empty kernel. Exit code 4294967295 is an ordinary rejection, with the reason printed."""
    triton = probed(s)
    run = need(triton.assembled, _("ptxas was not run."))
    variable = _variable_for(s, run.path)
    reinstall = [_("Close ComfyUI, then reinstall this package:"), install_triton(s, again=True)]
    repair = None if variable or run.timed_out else "triton"
    if refusal := _lookup(s).refusal:
        summary = _("This ptxas is from a newer CUDA than Triton {version} knows.", version=triton.version)
        fix = remove_variables(s, variable) if variable else reinstall
        return Result("fail", summary, [run.path, refusal], cost(), fix, "triton-mismatch", repair=repair)
    if run.ok:
        stand_in = [] if triton.arch_known else [_("No GPU is visible, so a common architecture stood in.")]
        return Result("pass", _("ptxas assembled a kernel for sm_{arch}.", arch=triton.arch), stand_in)
    if not rejects_architecture(run.output):
        summary = _("ptxas starts but cannot assemble: {how}.", how=describe_run(run))
        fix = remove_variables(s, variable) if variable else reinstall
        if not is_crash(run.code):
            fix.insert(0, _("If the message names a file, look in your antivirus history first."))
        fix = more_time_first(fix, timed_out=run.timed_out)
        return Result("fail", summary, [run.path, *run.output], cost(), fix, "ptxas-crash", repair=repair)
    dropped = triton.arch < CUDA_13_MIN_ARCH
    if variable:
        fix = remove_variables(s, variable)
    elif dropped:
        fix = [_("Turn off SageAttention and compile nodes in the workflow and the launch flags.")]
    else:
        fix = [
            _("A newer Triton needs a newer torch. Change torch first, then run the doctor again."),
            *install_torch(s, newest=True),
        ]
    too_new = _(
        "Triton's ptxas is too new for sm_{arch}: it has dropped that architecture.", arch=triton.arch
    )
    too_old = _("Triton's ptxas is too old for sm_{arch}.", arch=triton.arch)
    status = "fail" if variable else weight(s)
    return Result(status, too_new if dropped else too_old, [run.path, *run.output], cost(), fix)


@check(
    "triton.override",
    N_("A ptxas override, if set, takes effect"),
    "ptxas-missing",
    section="override",
    needs=("python", "triton"),
    vendors=NVIDIA,
    requires=("triton.imports",),
    also=("ptxas-crash",),
    explains=("ptxas-not-found", "ptxas-crash", "ptxas-not-started"),
    decided_by=("TRITON_PTXAS*_PATH", "TRITON_OVERRIDE_ARCH"),
)
def override(s: Snapshot) -> Result:
    """Watches which variable this Triton reads. triton-windows 3.4 to 3.8 ignore TRITON_PTXAS_PATH."""
    lookup = _lookup(s)
    if not (variables := _overrides(s)):
        return Result("pass", _("No ptxas override is set."))
    listing = [f"{name}={value}" for name, value in variables.items()]
    honoured = [name for name in variables if name in lookup.variables]
    impact = _("Triton does not use the ptxas that you named.")
    if not honoured:
        name, value = next(iter(variables.items()))
        fix = remove_variables(s, name)
        if lookup.variables:
            fix += [_("If you do need another ptxas:"), *add_variables(s, {lookup.variables[0]: value})]
        return Result(
            "warn",
            _("Triton {version} ignores {name}.", version=probed(s).version, name=name),
            listing,
            impact,
            fix,
            # The usual reason to set it is a bundled ptxas that crashes.
            "ptxas-crash" if any(tool.exists and not tool.version for tool in probed(s).candidates) else None,
        )
    tool = need(
        next((t for t in probed(s).candidates if t.path == variables[honoured[0]]), None),
        _("ptxas was not run."),
    )
    if tool.version:
        return Result("pass", _("Triton uses the ptxas that {name} names.", name=honoured[0]), listing)
    if tool.exists and lookup.chosen is None:
        raise Blocked(_("The ptxas it names does not start; see triton.ptxas-starts."), "triton.ptxas-starts")
    summary = _("{name} names no working ptxas.", name=honoured[0])
    return Result(
        "warn",
        summary,
        [_state(tool)],
        impact,
        remove_variables(s, honoured[0]),
        "ptxas-crash" if tool.exists else None,
    )


@check(
    "triton.python-headers",
    N_("Python's headers are there"),
    "python-headers",
    section="python-headers",
    needs=("python",),
    vendors=NVIDIA,
    requires=("triton.package",),
    settles=("python-headers", "python-libs", "triton-tcc-build", "triton-c-build"),
    explains=("triton-helper-dll",),
)
def python_headers(s: Snapshot) -> Result:
    """An embedded Python ships without `include` and `libs`. They must come from the same version, such as 3.12."""
    installed(s)
    python = required.python(s)
    minor = series(python.version)
    faults = []
    if python.headers is None:
        faults.append(_("{path}: no such file", path=s.path(python.include, "Python.h")))
    elif python.headers != minor:
        faults.append(
            _("The headers in {path} are for Python {found}.", path=python.include, found=python.headers)
        )
    if s.windows and python.import_library is None:
        library = f"python{minor.replace('.', '')}.lib"
        faults.append(_("{path}: no such file", path=s.path(python.home, "libs", library)))
    if not faults:
        return Result(
            "pass", _("The headers for Python {minor} are in {path}.", minor=minor, path=python.include)
        )
    if s.windows:
        fix = [
            _(
                "Copy the folders include and libs of Python {minor} into {home}, from a zip or from an ordinary "
                "Python install. Leave the folder Lib alone.",
                minor=minor,
                home=python.home,
            ),
            download("python-headers"),
            download("python"),
        ]
    else:
        fix = [
            _("Install the headers. On Debian and Ubuntu:"),
            shell.command(s, "sudo", "apt", "install", f"python{minor}-dev"),
        ]
    summary = _("The files to compile for Python {minor} are missing.", minor=minor)
    return Result(weight(s), summary, faults, cost(), fix, broken=True)


@check(
    "triton.c-compiler",
    N_("Triton can build its C launcher"),
    "host-compiler",
    section="c-compiler",
    needs=("python", "triton"),
    uses=("gpu",),
    vendors=NVIDIA,
    requires=("triton.imports", "triton.python-headers", "toolkit.temp-folder"),
    settles=("triton-no-compiler", "triton-tcc-build", "triton-c-build"),
    explains=("compiler-not-started", "compiler-incomplete", "python-headers"),
    decided_by=("CC",),
    found_by=("PATH",),
)
def c_compiler(s: Snapshot) -> Result:
    """Builds a tiny module through Triton's own build function. triton-windows bundles TinyCC for it."""
    build = need(probed(s).c_build, _("This Triton could not be asked to build."))
    if not build.error:
        return Result("pass", _("Triton built a module with {compiler}.", compiler=build.compiler))
    home = required.python(s).home
    if "CC" in s.host.env:
        fix = [
            _(
                "CC={value} must name one working compiler, with no quotes or semicolon.",
                value=s.host.env["CC"],
            ),
            *remove_variables(s, "CC"),
        ]
    elif s.windows and not spellable(home, s.host.code_page):
        fix = [_("Move ComfyUI to a folder whose whole path has only English letters and digits.")]
    elif s.windows:
        fix = [
            _("triton-windows brings its own compiler from 3.2.0.post13 on. Reinstall it:"),
            install_triton(s, again=True),
        ]
    else:
        fix = [
            _("Install gcc. On Debian and Ubuntu:"),
            shell.command(s, "sudo", "apt", "install", "build-essential"),
        ]
    status = "fail" if "CC" in s.host.env else weight(s)
    return Result(
        status,
        _("Triton cannot build its C launcher."),
        [*filter(None, [build.compiler]), *build.error],
        cost(),
        fix,
    )
