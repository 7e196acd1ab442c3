"""Compiled packages: were they built for this torch and this NumPy, and do they load?"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from ...advice import shell
from ...advice.packages import install_beside_torch, install_companions
from ...analysis import attention
from ...analysis.compiled import COMPANIONS, PACKAGES, built_for, import_job
from ...analysis.requirements import asked_of, package_of
from ...core.i18n import N_, _
from ...core.makers import download
from ...core.skip import Blocked, NotApplicable, need
from ...core.text import first_few
from ...core.versions import major, numbers
from ...evidence import required
from ...evidence.install import Failure
from ...evidence.snapshot import Snapshot
from ...knowledge.exit_codes import how_it_ended
from ..registry import Result, check
from ..symptoms import more_time

_PROBLEM = "binary-mismatch"
_FLAGS = {attention.PACKAGES[backend]: flag for backend, flag in attention.FLAGS.items()}
_NUMPY_ERROR = re.compile(r"compiled using NumPy 1|_ARRAY_API|numpy\.dtype size changed|multiarray failed")


def _failure(s: Snapshot, package: str) -> Failure | None:
    loaded = (s.wheels or {}).get(package)
    if loaded and loaded.hidden_error:
        return Failure("error", loaded.hidden_error)
    return s.failures.get(import_job(package))


def _stops_comfyui(s: Snapshot, package: str) -> bool:
    """ComfyUI needs the companions, and tries the attention packages at every start."""
    failure = _failure(s, package)
    if failure is None and package in (s.wheels or {}):
        return False
    crashes = failure is not None and failure.kind == "crash"
    if package == "xformers" and "--disable-xformers" in s.given:
        return False
    return crashes or package in COMPANIONS or _FLAGS.get(package) in s.given


def _advice(s: Snapshot, names: Sequence[str]) -> list[str]:
    companions = [name for name in names if name in COMPANIONS]
    others = [name for name in names if name not in COMPANIONS]
    fix = install_companions(s, companions) if companions else []
    if others:
        fix += [
            _("Close ComfyUI and remove the build that does not fit:"),
            shell.pip(s, "uninstall", "-y", *others),
        ]
        fix += [
            _("Remove {flag} from the launch flags.", flag=_FLAGS[n])
            for n in others
            if _FLAGS.get(n) in s.given
        ]
        fix.append(
            _(
                "If a workflow needs it, get the build for torch {torch} and Python {python} from the package's own page.",
                torch=required.torch_build(s).version,
                python=required.python(s).version,
            )
        )
        fix += [download("sageattention")] if s.windows and "sageattention" in others else []
    return fix


def _verdict(
    s: Snapshot, names: Sequence[str], summary: str, seen: list[str], problem: str = _PROBLEM
) -> Result:
    if any(_stops_comfyui(s, name) for name in names):
        return Result(
            "fail", summary, seen, _("ComfyUI may not start."), _advice(s, names), problem, subjects=names
        )
    impact = _("Nodes that use it may fail. Other workflows still run.")
    return Result("warn", summary, seen, impact, _advice(s, names), problem, subjects=names)


def _misfits(s: Snapshot) -> dict[str, str]:
    return {name: wanted for name in PACKAGES if s.version_of(name) and (wanted := built_for(s, name))}


@check(
    "wheels.builds",
    N_("Compiled packages were built for this torch"),
    _PROBLEM,
    section="binary-mismatch",
    needs=("python",),
    uses=("wheels",),
    requires=("torch.build",),
    stops_start=True,
    explains=(
        "dll-load",
        "torch-companions",
        "xformers-build",
        "xformers-no-operator",
        "sage-kernel",
        "no-kernel-image",
    ),
)
def builds(s: Snapshot) -> Result:
    """Compares each package's build tag and its own torch requirement with the installed torch."""
    torch = required.torch_build(s).version
    installed = [f"{name} {version}" for name in PACKAGES if (version := s.version_of(name))]
    need(installed or None, _("No package that is compiled against torch is installed."), NotApplicable)
    if not (misfits := _misfits(s)):
        return Result(
            "pass", _("No package names another build than torch {version}.", version=torch), installed
        )
    seen = []
    for name, wanted in misfits.items():
        seen.append(
            _("{package} was built for {build}", package=f"{name} {s.version_of(name)}", build=wanted)
        )
        if failure := _failure(s, name):
            seen.append(f"{name}: {how_it_ended(failure)}")
    summary = _("Not built for torch {version}: {names}.", version=torch, names=", ".join(misfits))
    return _verdict(s, list(misfits), summary, seen)


def _numpy_errors(s: Snapshot) -> dict[str, str]:
    printed = {"torch": s.torch.noise if s.torch else []}
    printed |= {name: failure.lines for name in PACKAGES if (failure := _failure(s, name))}
    return {name: line for name, lines in printed.items() for line in lines if _NUMPY_ERROR.search(line)}


@check(
    "wheels.numpy",
    N_("Compiled packages accept this NumPy"),
    _PROBLEM,
    section="numpy",
    needs=("python",),
    uses=("torch", "wheels"),
    explains=("numpy-abi", "numpy-warning"),
)
def numpy(s: Snapshot) -> Result:
    """A package that was compiled for NumPy 1 does not load with NumPy 2."""
    required.python(s)
    version = need(s.version_of("numpy"), _("NumPy is not installed."), NotApplicable)
    # Numba enforces its limit. Other packages break only across a major version.
    limits = {
        name: str(requirement)
        for name in s.numpy_bound
        for requirement in asked_of(s, name, "numpy")
        if requirement.wants_older(version if name == "numba" else str(major(version)))
    }
    errors = _numpy_errors(s)
    if not (found := limits | errors):
        return Result("pass", _("No compiled package rules out NumPy {version}.", version=version))
    free = [name for name in found if name not in ("torch", *PACKAGES)]
    fix = [_("Close ComfyUI and update them:"), install_beside_torch(s, "--upgrade", *free)] if free else []
    if (not free or errors) and numbers(required.python(s).version, 2) >= (3, 13):
        fix += [
            _(
                "NumPy 1 has no wheels for this Python. Install a build made for NumPy 2, or remove the package."
            )
        ]
    elif not free or errors:
        fix += [_("If no newer build exists, go back to NumPy 1:")]
        fix += [install_beside_torch(s, "numpy<2")]
    return Result(
        "fail" if set(errors) & set(COMPANIONS) else "warn",
        _("Built for an older NumPy than {version}: {names}.", version=version, names=", ".join(found)),
        first_few([f"{name}: {reason}" for name, reason in found.items()]),
        _("Nodes that use it may fail. Other workflows still run.")
        if not errors
        else _("ComfyUI may not start."),
        fix,
        subjects=found,
    )


def _missing_module(package: str, failure: Failure) -> str | None:
    """A module of another package whose absence stopped the import. The build is then not to blame."""
    found = re.search(r"No module named '(\w+)'", " ".join(failure.lines))
    return found[1] if found and not found[1].startswith(package.replace("-", "_")) else None


def _damaged_library(s: Snapshot, package: str, failure: Failure) -> str | None:
    """Another package whose own library did not load, and so stopped the import."""
    found = re.search(
        r"ImportError: \S*site-packages/(\w+)/\S+: (?:invalid ELF|file too short)", " ".join(failure.lines)
    )
    name = package_of(found[1]) if found else package
    return name if name not in (package, "torch", *PACKAGES) and s.version_of(name) else None


def _explained(s: Snapshot, package: str, failure: Failure) -> bool:
    """Another check reports the cause."""
    needed = package_of(_missing_module(package, failure) or "")
    if needed and s.facts and s.facts.pin(needed) is not None and not s.version_of(needed):
        return True
    triton_broken = s.triton is None and s.may_use_cuda and "triton" in " ".join(failure.lines).lower()
    return (
        package in _misfits(s)
        or package in _numpy_errors(s)
        or (package == "sageattention" and triton_broken)
    )


@check(
    "wheels.imports",
    N_("Each compiled package imports"),
    _PROBLEM,
    section="imports",
    needs=("python", "wheels"),
    uses=("torch", "triton"),
    requires=("torch.build",),
    also=("native-crash",),
    stops_start=True,
    settles=("torch-companions", "xformers-build"),
    explains=("dll-load", "xformers-no-operator", "sage-kernel", "native-crash", "silent-exit"),
)
def imports(s: Snapshot) -> Result:
    """Imports each after torch. After a crash the rest are tried in a new process."""
    required.torch_build(s)
    required.not_quick(s)
    loaded = need(s.wheels, _("The compiled packages were not imported."))
    failed = {name: failure for name in PACKAGES if (failure := _failure(s, name))}
    if not failed:
        need(loaded or None, _("No package that is compiled against torch is installed."), NotApplicable)
        return Result("pass", _("These import: {names}.", names=", ".join(loaded)))
    ours = {name: failure for name, failure in failed.items() if not _explained(s, name, failure)}
    if not ours:
        raise Blocked(
            _("Another check gives the reason why these do not import: {names}.", names=", ".join(failed))
        )
    seen = []
    for name, failure in ours.items():
        ending = [] if failure.kind == "error" else [how_it_ended(failure)]
        seen += [f"{name}: {line}" for line in [*ending, *failure.lines[-3:]]]
    if all(failure.kind == "timeout" for failure in ours.values()):
        summary = _("These did not import in time: {names}.", names=", ".join(ours))
        return Result("warn", summary, seen, _("ComfyUI may not start."), [more_time()], subjects=ours)
    crashed = any(failure.kind == "crash" for failure in ours.values())
    broken = [name for name, failure in ours.items() if failure.kind != "timeout"]
    summary = _("These cannot be imported: {names}.", names=", ".join(broken))
    result = _verdict(s, broken, summary, seen, "native-crash" if crashed else _PROBLEM)
    if all(damaged := {_damaged_library(s, name, ours[name]) for name in broken}):
        exact = sorted(f"{name}=={s.version_of(name)}" for name in damaged if name)
        fix = [
            _("Close ComfyUI and install them again:"),
            shell.pip(s, "install", "--force-reinstall", "--no-deps", *exact),
        ]
        return replace(result, fix=fix, repair=None)
    if all(_missing_module(name, ours[name]) for name in broken):
        fix = [_("A package that it needs is missing. This lists what is absent:"), shell.pip(s, "check")]
        return replace(result, fix=fix)
    return result
