"""comfy-kitchen: its version, ComfyUI's CUDA version check, the backends, and what this card gains."""

from __future__ import annotations

import re

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion

from ...advice import shell
from ...advice.packages import install_beside_torch
from ...advice.torch_builds import install_pinned, install_torch, update_driver
from ...analysis.builds import CUDA_13_MIN_ARCH, MIN_DRIVER, OLDEST_TORCH, triton_series
from ...analysis.kernels import triton_backend_asked
from ...core.i18n import N_, _
from ...core.makers import download
from ...core.skip import Blocked, NotApplicable, Skip, need
from ...core.versions import major, numbers, series
from ...evidence import required
from ...evidence.facts import Gate
from ...evidence.install import Backend, Kitchen
from ...evidence.snapshot import Snapshot
from ...knowledge.exit_codes import how_it_ended
from ..registry import NVIDIA, Result, check
from ..symptoms import more_time_first
from . import cublas

PACKAGE = "comfy-kitchen"
PROBLEM = "kitchen-backends"
_FORMATS = {
    "TensorCoreFP8Layout": "FP8",
    "TensorCoreNVFP4Layout": "NVFP4",
    "TensorCoreMXFP8Layout": "MXFP8",
    "TensorWiseINT8Layout": "INT8",
}


def require_kitchen_in_use(s: Snapshot) -> None:
    if s.facts and s.facts.kitchen_gate == "absent":
        raise NotApplicable(_("ComfyUI {version} does not use comfy-kitchen.", version=s.facts.version))


def loaded(s: Snapshot) -> Kitchen:
    require_kitchen_in_use(s)
    required.torch_build(s)
    need(s.version_of(PACKAGE), _("comfy-kitchen is not installed."), NotApplicable)
    required.not_quick(s)
    return need(s.kitchen, _("comfy-kitchen was not imported."))


def min_cuda(s: Snapshot) -> int:
    require_kitchen_in_use(s)
    gate = required.facts(s).kitchen_gate
    if not isinstance(gate, Gate):
        raise Skip(_("The CUDA version check in comfy/quant_ops.py was not recognised."))
    return gate.min_cuda


@check(
    "kitchen.version",
    N_("comfy-kitchen is the version that ComfyUI pins"),
    PROBLEM,
    section="version",
    needs=("facts", "python"),
    settles=("kitchen-import", "kitchen-layout", "requirements-behind"),
    explains=("requirement-missing", "requirement-changed", "kitchen-import-crash"),
    same=("module",),
    stops_start=True,
)
def version(s: Snapshot) -> Result:
    """Updating ComfyUI's code does not update its packages."""
    require_kitchen_in_use(s)
    pin = need(required.facts(s).pin(PACKAGE), _("requirements.txt does not name comfy-kitchen."))
    required.python(s)
    fix = [_("Close ComfyUI and install the pinned version:"), install_pinned(s, PACKAGE)]
    # ComfyUI 0.23 starts without it, and 0.30 does not.
    impact = _("ComfyUI may not start, and fp8 and fp4 models do not load.")
    if (found := s.version_of(PACKAGE)) is None:
        return Result(
            "fail",
            _("comfy-kitchen is not installed."),
            impact=impact,
            fix=fix,
            subjects=[PACKAGE],
            repair="requirements",
        )
    try:
        matches = SpecifierSet(pin).contains(found, prereleases=True)
    except (InvalidSpecifier, InvalidVersion) as error:
        raise Skip(str(error)) from error
    seen = {"found": found, "pin": PACKAGE + pin}
    if matches:
        return Result("pass", _("comfy-kitchen {found} satisfies {pin}.", **seen))
    older = numbers(found) < numbers(pin.lstrip("=<>~!"))
    summary = _("comfy-kitchen {found} is installed, but ComfyUI asks for {pin}.", **seen)
    return Result(
        "fail" if older else "warn",
        summary,
        impact=impact if older else _("fp8 and fp4 models may not load."),
        fix=fix,
        subjects=[PACKAGE],
        repair="requirements",
    )


@check(
    "kitchen.imports",
    N_("ComfyUI can import comfy-kitchen"),
    PROBLEM,
    section="version",
    needs=("python", "kitchen"),
    uses=("gpu", "triton"),
    requires=("torch.imports", "kitchen.version"),
    settles=("kitchen-import", "kitchen-import-crash", "kitchen-layout"),
    stops_start=True,
)
def imports(s: Snapshot) -> Result:
    """Imports it as ComfyUI does, through comfy/quant_ops.py."""
    require_kitchen_in_use(s)
    failure = s.failures.get("kitchen_probe.load")
    if failure is None or not s.version_of(PACKAGE):
        loaded(s)
        return Result("pass", _("comfy-kitchen {version} imports.", version=s.version_of(PACKAGE)))
    # comfy-kitchen imports Triton even when that backend is off.
    if (
        s.triton
        and triton_series(s) not in (None, series(s.triton.version))
        and re.search("triton|active drivers", " ".join(failure.lines))
    ):
        raise Blocked(
            _("Not run: it depends on {check}, which did not pass.", check="triton.matches-torch"),
            "triton.matches-torch",
        )
    torch = required.torch_build(s).version
    fix = [_("Close ComfyUI, then reinstall this package:"), install_pinned(s, PACKAGE, again=True)]
    repair: str | None = "kitchen-restore"
    if numbers(torch) < numbers(OLDEST_TORCH) and s.nvidia_gpu:
        repair = "torch-build"
        fix = [_("torch {version} is older than ComfyUI supports.", version=torch), *install_torch(s)]
    elif s.install and re.search(r"No module named '(?!comfy_kitchen)", " ".join(failure.lines)):
        repair = None
        requirements = str(s.path(s.install.root, "requirements.txt"))
        fix = [
            _("Another package is missing. Install ComfyUI's requirements:"),
            install_beside_torch(s, "-r", requirements),
        ]
    slow = failure.kind == "timeout"
    summary = _("comfy-kitchen cannot be imported: {how}.", how=how_it_ended(failure))
    return Result(
        "fail",
        summary,
        failure.lines,
        _("ComfyUI may not start, and fp8 and fp4 models do not load."),
        more_time_first(fix, timed_out=slow),
        subjects=[PACKAGE],
        repair=None if slow else repair,
    )


def _install_cu130(s: Snapshot) -> list[str]:
    install, least = install_torch(s, "cu130"), MIN_DRIVER[13]
    if s.gpu is None or s.driver is None or s.driver.version is None:
        caution = _(
            "No GPU is visible here. Go on only with a GTX 16, RTX 20 or newer card, and driver {driver} or newer.",
            driver=least,
        )
        return [caution, *install]
    if major(s.driver.version) < least:
        update = _(
            "First update the NVIDIA driver to {driver} or newer, or the new torch will see no GPU.",
            driver=least,
        )
        return [update, download("nvidia-driver"), *install]
    return install


@check(
    "kitchen.cu130-gate",
    N_("ComfyUI leaves the CUDA backend on"),
    PROBLEM,
    section="gate",
    needs=("facts", "python"),
    uses=("gpu",),
    vendors=NVIDIA,
    requires=("start.completes",),
    settles=("cu130-warning", "kitchen-cuda-off"),
)
def cu130_gate(s: Snapshot) -> Result:
    """Compares torch's CUDA version with the number in this install's comfy/quant_ops.py. It needs no GPU."""
    gate = min_cuda(s)
    cuda = required.cuda_version(s)
    seen = {"torch": required.torch_build(s).version, "cuda": cuda, "gate": gate}
    if major(cuda) >= gate:
        return Result("pass", _("torch {torch} has CUDA {cuda}, and ComfyUI asks for {gate}.", **seen))
    summary = _("ComfyUI turns comfy-kitchen's CUDA backend off: torch {torch} is below cu{gate}0.", **seen)
    if s.on_cpu:
        return Result("info", summary, impact=_("With --cpu that costs nothing. Ignore the warning."))
    if s.gpu and s.cuda_arch and s.cuda_arch < CUDA_13_MIN_ARCH:
        return Result(
            "info",
            summary,
            impact=_(
                "That is right for {name}: cu130 cannot run on it. Ignore the warning.", name=s.gpu.name
            ),
        )
    return Result(
        "warn",
        summary,
        [
            _(
                "The CUDA version check is in {path}.",
                path=s.path(s.install.root if s.install else "", "comfy", "quant_ops.py"),
            )
        ],
        _("Quantised models (fp8, fp4, int8) use slower code."),
        _install_cu130(s),
        subjects=["torch"],
        repair="kitchen-unlock",
    )


@check(
    "kitchen.cu130-fits",
    N_("This card and driver can run cu130"),
    PROBLEM,
    section="cu130",
    needs=("gpu", "driver"),
    vendors=NVIDIA,
    requires=("driver.version", "torch.supports-gpu"),
    background=True,
    explains=("kitchen-cuda-broken",),
)
def cu130_fits(s: Snapshot) -> Result:
    """CUDA 13 needs driver 580 and has dropped every card before GTX 16 and RTX 20."""
    require_kitchen_in_use(s)
    arch = required.cuda_arch(s)
    driver = need(s.driver.version if s.driver else None, _("No NVIDIA driver answered."))
    seen = {"name": required.gpu(s).name, "arch": arch, "driver": driver, "needed": MIN_DRIVER[13]}
    if arch < CUDA_13_MIN_ARCH:
        summary = _("cu130 cannot run on {name} (sm_{arch}).", **seen)
        return Result("info", summary, impact=_("Stay on cu126. With cu130 every workflow would fail."))
    if major(driver) < MIN_DRIVER[13]:
        return Result(
            "warn",
            _("Driver {driver} is too old for cu130 and for comfy-kitchen's CUDA backend.", **seen),
            impact=_("Installing cu130 now would leave torch without a GPU."),
            fix=update_driver(MIN_DRIVER[13]),
        )
    return Result("pass", _("{name} with driver {driver} can run cu130.", **seen))


def _why(s: Snapshot, name: str, backend: Backend) -> str:
    off = ""
    if backend.disabled and name == "cuda":
        off = _("turned off by ComfyUI, because of torch's CUDA version")
    elif backend.disabled and name == "triton" and "--disable-triton-backend" in s.given:
        off = _("turned off by --disable-triton-backend")
    elif backend.disabled and name == "triton" and "--enable-triton-backend" not in s.given:
        off = _("off by default; --enable-triton-backend turns it on")
    elif backend.disabled:
        off = _("turned off by ComfyUI")
    unavailable = "" if backend.available else _("unavailable: {reason}", reason=backend.reason)
    return "; ".join(filter(None, (off, unavailable))) or _(
        "on, with {count} operations", count=len(backend.operations)
    )


@check(
    "kitchen.backends",
    N_("Every backend that should work does"),
    PROBLEM,
    section="backends",
    needs=("python", "kitchen"),
    uses=("gpu",),
    vendors=NVIDIA,
    requires=("kitchen.imports", "torch.sees-gpu"),
    background=True,
    explains=("kitchen-cuda-broken", "triton-backend-missing"),
)
def backends(s: Snapshot) -> Result:
    """Shows each backend as ComfyUI's own code leaves it with your flags. Triton being off is normal."""
    kitchen = loaded(s)
    required.not_unread(s)
    if not kitchen.set_by_comfyui:
        required.install(s)
        raise Skip(_("This install's comfy/quant_ops.py does not set the backends."))
    # The others are for other vendors' cards, or need an optional package.
    states = {
        name: b for name, b in kitchen.backends.items() if name in ("cuda", "triton", "eager") or b.available
    }
    listing = [f"{name}: {_why(s, name, backend)}" for name, backend in states.items()]
    active = [name for name, backend in states.items() if backend.available and not backend.disabled]
    summary = _("Backends in use: {names}.", names=", ".join(active) or "-")
    impact = _("Quantised models use slower code.")
    if s.gpu and not s.on_cpu:
        cuda = states.get("cuda")
        if cuda and not cuda.available and not cuda.disabled:
            fix = [
                _(
                    "It needs driver {driver} or newer. With that driver, reinstall comfy-kitchen:",
                    driver=MIN_DRIVER[13],
                ),
                install_pinned(s, PACKAGE, again=True),
            ]
            return Result("warn", _("The CUDA backend is allowed but does not load."), listing, impact, fix)
        if "cuda" in active and kitchen.cublaslt is False and cublas.missing(s):
            summary = _("The CUDA backend is on, but without cuBLASLt it does no matrix products.")
            return Result(
                "warn", summary, listing, _("int8 and fp4 models use slower code."), cublas.steps(s)
            )
        if triton_backend_asked(s) and "triton" not in active:
            fix = [_("Find out why:"), shell.doctor(s, "--only=triton-dll-crash")]
            return Result(
                "warn",
                _("--enable-triton-backend is set, but that backend does not load."),
                listing,
                impact,
                fix,
            )
    return Result("pass" if "cuda" in active else "info", summary, listing)


def _not_accelerated(s: Snapshot, name: str, limit: int) -> str | None:
    if required.cuda_arch(s) < limit:
        return _(
            "{format}: converted before use; hardware support starts at sm_{limit}", format=name, limit=limit
        )
    # These share sm_75 with the RTX 20 cards.
    if re.search(r"\b(GTX 16\d\d|MX[45]50|T[456]00|T550|T1[02]00|T2000)\b", required.gpu(s).name):
        return _("{format}: this card has no tensor cores", format=name)
    if name == "MXFP8" and numbers(required.torch_build(s).version) < numbers("2.10"):
        return _("{format}: converted before use; ComfyUI uses the hardware from torch 2.10", format=name)
    return None


@check(
    "kitchen.formats",
    N_("Which formats this GPU accelerates"),
    PROBLEM,
    section="formats",
    needs=("python", "gpu", "kitchen"),
    vendors=NVIDIA,
    requires=("kitchen.imports",),
    background=True,
)
def formats(s: Snapshot) -> Result:
    """Compares the card with the limits that the installed comfy-kitchen declares. No edit moves them."""
    arch = required.cuda_arch(s)
    limits = {_FORMATS[name]: limit for name, limit in loaded(s).layouts.items() if name in _FORMATS}
    need(limits or None, _("This comfy-kitchen declares no hardware limits."))
    lacking = {name: why for name, limit in limits.items() if (why := _not_accelerated(s, name, limit))}
    listing = [lacking.get(name) or _("{format}: in hardware", format=name) for name in limits]
    name = required.gpu(s).name
    if not lacking:
        return Result("pass", _("{name} has hardware for all of these formats.", name=name), listing)
    impact = _("Models in the other formats still load and save memory, but are no faster.")
    if arch >= max(limits.values()):
        summary = _(
            "{name} has hardware for all of these formats, but this torch cannot use it for each.", name=name
        )
        return Result("info", summary, listing, impact)
    return Result(
        "info",
        _("{name} (sm_{arch}) lacks hardware for some formats.", name=name, arch=arch),
        listing,
        impact,
    )
