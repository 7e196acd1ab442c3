"""ComfyUI turns the CUDA backend off, because torch was built for a CUDA older than 13."""

from __future__ import annotations

from ...advice.torch_builds import install_torch, update_driver
from ...analysis.builds import CUDA_13_MIN_ARCH, MIN_DRIVER
from ...core.i18n import N_, _
from ...core.makers import download
from ...core.skip import need
from ...core.versions import major
from ...evidence import required
from ...evidence.snapshot import Snapshot
from ...logs.patterns import comfyui, text
from ...logs.signature import SYMPTOM, Signature
from ..examples import fault, set_torch, there
from ..registry import NVIDIA, Result, check
from .package import PROBLEM, min_cuda, require_kitchen_in_use

_NEEDS_CU130 = N_(
    "ComfyUI still runs, but quantised models can be slower. A cu130 torch needs driver 580 or "
    "newer and an RTX 20 or GTX 16 card or newer. GTX 10 and Volta cards must stay on cu126."
)
# No cu130 build serves these: a start on the CPU, another maker's GPU, or an NVIDIA card before Turing.
_NO_CU130 = (
    r"device cpu|flags [^\n]*--cpu(?![\w-])"
    r"|os Darwin|torch [^\n]*\+(?:rocm|xpu)|device (?:mps|xpu|privateuseone|[^\n]*(?:AMD|Radeon|GTX? (?:10\d\d|[79]\d\d)"
    r"|TITAN (?:Xp?|V)\b|Quadro (?:[KMP]\d|G[PV]100)|Tesla [KMPV]\d|P10[2-6]-|MX[1-3]\d\d))"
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
        impact = _("That is right for {name}: cu130 cannot run on it. Ignore the warning.", name=s.gpu.name)
        return Result("info", summary, impact=impact)
    path = s.path(s.install.root if s.install else "", "comfy", "quant_ops.py")
    return Result(
        "warn",
        summary,
        [_("The CUDA version check is in {path}.", path=path)],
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


SIGNATURES = (
    Signature(
        "cu130-warning",
        "kitchen-backends",
        N_(
            "ComfyUI turned off comfy-kitchen's CUDA backend, because this torch is built for a CUDA older "
            "than 13."
        ),
        _NEEDS_CU130,
        comfyui("You need pytorch with cu130 or higher to use optimized CUDA operations")
        + text("PYTORCH CUDA VERSION BELOW 13.0"),
        ("WARNING: You need pytorch with cu130 or higher to use optimized CUDA operations.",),
        samples=("PYTORCH CUDA VERSION BELOW 13.0",),
        weight="warning",
        rank=SYMPTOM,
        harmless_on=_NO_CU130,
        section="cu130",
    ),
    Signature(
        "kitchen-cuda-off",
        "kitchen-backends",
        N_("ComfyUI turned off comfy-kitchen's CUDA backend, because this torch is not built for CUDA 13."),
        _NEEDS_CU130,
        comfyui("Found comfy_kitchen backend {disabled}", disabled="cuda: .{0,40}'disabled': True"),
        (),
        samples=(
            "Found comfy_kitchen backend cuda: {'available': True, 'disabled': True}\nDevice: cuda:0 NVIDIA GeForce RTX 4070",
        ),
        weight="warning",
        rank=SYMPTOM,
        unless="CUDA not available",
        explained_by=("cu130-warning",),
        harmless_on=rf"^(?![\s\S]*device [^\n]*NVIDIA)|{_NO_CU130}",
        section="cu130",
    ),
)


@fault("kitchen.cu130-gate", "warn")
def torch_below_cu130(s: Snapshot) -> None:
    set_torch(s, "2.9.1+cu128", "12.8")


@fault("kitchen.cu130-fits", "warn")
def driver_too_old(s: Snapshot) -> None:
    torch_below_cu130(s)
    there(s.driver).version, there(s.driver).cuda = "572.83", "12.8"
