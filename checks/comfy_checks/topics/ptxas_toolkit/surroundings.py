"""What a build needs besides the Toolkit: a C++ compiler, ninja, a current environment, folders."""

from __future__ import annotations

from ...advice import shell
from ...advice.variables import add_variables, remove_variables
from ...core.i18n import N_, _
from ...core.makers import download
from ...core.sizes import gib
from ...core.skip import NotApplicable, need
from ...core.steps import Command
from ...evidence import required
from ...evidence.machine import Folder, Toolchain
from ...evidence.snapshot import Snapshot
from ..registry import NVIDIA, WINDOWS, Result, check
from .need import cost, demands, toolchain, weight

_ROOM_FOR_A_BUILD = 256 * 2**20


def _builder(s: Snapshot) -> Toolchain:
    chain = toolchain(s)
    if chain.toolkit is None and not demands(s):
        raise NotApplicable(_("Nothing here builds CUDA extensions."))
    return chain


@check(
    "toolkit.host-compiler",
    N_("A C++ compiler is on PATH"),
    "host-compiler",
    section="cl",
    needs=("toolchain",),
    uses=("cuda_nodes",),
    vendors=NVIDIA,
    background=True,
    explains=(
        "extension-compiler",
        "compiler-not-started",
        "compiler-warning",
        "inductor-no-compiler",
        "extension-build",
    ),
    decided_by=("CXX",),
    found_by=("PATH",),
)
def host_compiler(s: Snapshot) -> Result:
    """nvcc hands the C++ half to cl.exe or g++, and torch looks for that on PATH."""
    chain = _builder(s)
    if chain.compiler:
        return Result("pass", _("The C++ compiler is {path}.", path=chain.compiler))
    if chain.vcvars:
        # A saved snapshot does not choose the program that a command starts.
        script = r"VISUAL_STUDIO\VC\Auxiliary\Build\vcvars64.bat" if s.opened_from else chain.vcvars
        line = Command('call "{}"'.format(script.replace("%", "%%")))
        fix = [
            _(
                "Visual Studio is installed. Add this line to your .bat launcher, above the one that starts ComfyUI:"
            ),
            line,
        ]
    elif s.windows:
        fix = [
            _(
                'Install Visual Studio 2022 Build Tools with "Desktop development with C++", then run this check again.'
            ),
            download("build-tools"),
        ]
    elif "CXX" in s.host.env:
        fix = [
            _("CXX names a program that does not exist. If you need CXX, correct it. Otherwise:"),
            *remove_variables(s, "CXX"),
        ]
    else:
        fix = [
            _("Install g++. On Debian and Ubuntu:"),
            shell.command(s, "sudo", "apt", "install", "build-essential"),
        ]
    summary = _("The C++ compiler {name} is not on PATH.", name=chain.compiler_name)
    return Result(weight(s), summary, impact=cost(s), fix=fix, broken=True)


@check(
    "toolkit.ninja",
    N_("ninja is on PATH"),
    "host-compiler",
    section="cl",
    needs=("toolchain",),
    uses=("cuda_nodes",),
    vendors=NVIDIA,
    background=True,
    explains=("extension-compiler",),
    found_by=("PATH",),
)
def ninja(s: Snapshot) -> Result:
    """torch runs ninja for every extension that it builds at run time."""
    chain = _builder(s)
    if chain.ninja:
        return Result("pass", _("ninja is {path}.", path=chain.ninja))
    python = required.python(s)
    fix: list[str] = (
        [] if "ninja" in python.packages else [_("Install it:"), shell.pip(s, "install", "ninja")]
    )
    if python.embedded or not fix:
        beside = s.path(python.path).parent
        scripts = beside / "Scripts" if s.windows and beside.name != "Scripts" else beside
        fix.append(_("Add {folder} to PATH in your launcher: that is where pip puts it.", folder=scripts))
    # pip's own builds fall back to a slower way, so only a run-time build makes this a fault.
    return Result("fail" if demands(s) else "info", _("ninja is not on PATH."), impact=cost(s), fix=fix)


@check(
    "toolkit.environment",
    N_("This window has the variables that Windows has saved"),
    "ptxas-missing",
    section="environment",
    needs=("stale_env",),
    vendors=NVIDIA,
    systems=WINDOWS,
    explains=("cuda-home", "extension-compiler"),
    decided_by=("CUDA_HOME", "CUDA_PATH"),
    found_by=("PATH",),
)
def environment(s: Snapshot) -> Result:
    """A program keeps the variables it started with, and hands the same old ones to its children."""
    stale = need(s.stale_env, _("The saved variables were not read."))
    if not stale:
        return Result("pass", _("The compiler variables here match the registry."))
    lines = [
        _("{name}: saved as {saved}, but here it is {current}", name=v.name, saved=v.saved, current=v.current)
        if v.current
        else _("{name}: {saved} is saved, but missing here", name=v.name, saved=v.saved)
        for v in stale
    ]
    return Result(
        "warn",
        _("This window does not have the variables that Windows has saved."),
        lines,
        _("ComfyUI started from here, or from a launcher that stayed open, misses the change too."),
        [_("Unless you changed them here on purpose, sign out of Windows and in again.")],
    )


def _folders(s: Snapshot) -> list[Folder]:
    return need(s.folders or None, _("The folders were not examined."))


def _fault(s: Snapshot, folder: Folder) -> str | None:
    if folder.role == "temp" and not folder.exists:
        return _("{path} does not exist.", path=folder.path)
    if not folder.writable:
        return _("{path} cannot be written to.", path=folder.path)
    if folder.free is not None and folder.free < _ROOM_FOR_A_BUILD:
        return _("The disk of {path} has only {free} free.", path=folder.path, free=gib(folder.free))
    compiles = s.version_of("triton-windows") or demands(s)
    if not folder.spellable and compiles:
        return _(
            "{path} has characters that code page {page} lacks.", path=folder.path, page=s.host.code_page
        )
    return None


def _move(s: Snapshot, variables: list[str], name: str) -> list[str]:
    example = f"C:\\{name}" if s.windows else f"/var/tmp/{name}"
    advice = _("Make a folder with a plain name on a disk with room, such as {path}.", path=example)
    return [advice, *add_variables(s, dict.fromkeys(variables, example))]


@check(
    "toolkit.temp-folder",
    N_("Compilers can use the temporary folder"),
    "host-compiler",
    section="folders",
    needs=("folders",),
    uses=("cuda_nodes",),
    vendors=NVIDIA,
    settles=("compiler-folder",),
    decided_by=("TEMP", "TMP", "TMPDIR"),
)
def temp_folder(s: Snapshot) -> Result:
    """Every compile passes through it. ptxas.exe and tcc.exe also need a path that the code page can spell."""
    temp = need(next((f for f in _folders(s) if f.role == "temp"), None), _("The folders were not examined."))
    if fault := _fault(s, temp):
        impact = _("Triton kernels and CUDA extensions fail to compile, often with a misleading message.")
        fix = _move(s, ["TMP", "TEMP"] if s.windows else ["TMPDIR"], "comfy-temp")
        return Result("fail", _("The temporary folder is not usable."), [fault], impact, fix)
    return Result("pass", _("The temporary folder {path} is usable.", path=temp.path))


@check(
    "toolkit.caches",
    N_("The compile caches are usable"),
    "host-compiler",
    section="folders",
    needs=("folders",),
    uses=("cuda_nodes",),
    vendors=NVIDIA,
    requires=("toolkit.temp-folder",),
    decided_by=("TRITON_CACHE_DIR", "TRITON_HOME", "TORCHINDUCTOR_CACHE_DIR", "TORCH_EXTENSIONS_DIR"),
)
def caches(s: Snapshot) -> Result:
    """Shows where Triton, Inductor and extension builds keep their results, and finds abandoned locks."""
    variables = {
        "triton": "TRITON_CACHE_DIR",
        "inductor": "TORCHINDUCTOR_CACHE_DIR",
        "extensions": "TORCH_EXTENSIONS_DIR",
    }
    folders = [folder for folder in _folders(s) if folder.role in variables]
    for folder in folders:
        if fault := _fault(s, folder):
            impact = _("Whatever compiles into this cache fails.")
            fix = _move(s, [variables[folder.role]], f"comfy-{folder.role}")
            return Result("warn", _("A compile cache is not usable."), [fault], impact, fix)
    if locks := [lock for folder in folders for lock in folder.stale_locks]:
        return Result(
            "warn",
            _("An interrupted extension build left its lock file behind."),
            locks,
            _("The next build of that extension waits for ever, with no message."),
            [_("Close ComfyUI and delete the lock:"), *(shell.remove_file(s, lock) for lock in locks)],
            repair="caches",
        )
    return Result(
        "pass", _("The compile caches are usable."), [f"{folder.role}: {folder.path}" for folder in folders]
    )
