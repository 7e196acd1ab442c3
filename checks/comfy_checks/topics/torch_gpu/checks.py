"""From the driver up to torch: can this install compute on the GPU at all?"""

from __future__ import annotations

import re

from ...advice import shell
from ...advice.torch_builds import install_torch, reinstall_torch, update_driver
from ...advice.variables import remove_variables
from ...analysis.builds import CUDA_13_MIN_ARCH, MIN_DRIVER, has_nvidia_card
from ...core.i18n import N_, _
from ...core.makers import download
from ...core.sizes import gib
from ...core.skip import NotApplicable, Skip, need
from ...core.versions import major
from ...evidence import required
from ...evidence.install import Failure, TorchBuild
from ...evidence.machine import VENDOR_NAMES
from ...evidence.snapshot import Snapshot
from ...knowledge.exit_codes import how_it_ended
from ..registry import NVIDIA, Result, check
from ..symptoms import more_time, more_time_first


@check(
    "driver.present",
    N_("The NVIDIA driver answers and lists a GPU"),
    "driver",
    section="driver",
    also_in={"ptxas-toolkit": "gpu"},
    needs=("driver",),
    uses=("torch_gpus",),
    vendors=NVIDIA,
    stops_start=True,
    settles=("driver-missing",),
    explains=("torch-sees-no-gpu", "driver-crash", "silent-start", "torch-device-failed"),
)
def driver_present(s: Snapshot) -> Result:
    """Asks the driver itself, through NVML, so the answer does not depend on torch."""
    required.not_on_cpu(s)
    driver = need(s.driver, _("The driver was not examined."))
    if driver.gpus:
        cards = [f"{card.name}, sm_{card.arch or '?'}, {gib(card.total or 0)}" for card in driver.gpus]
        summary = _("Driver {version} supports CUDA up to {cuda}.", version=driver.version, cuda=driver.cuda)
        return Result("pass", summary, cards)
    if s.torch_gpus and s.torch_gpus.gpus:
        raise Skip(_("NVML does not answer, but torch sees a GPU."))
    mismatch = "mismatch" in (driver.error or "").lower()
    if "nvidia" not in s.host.adapters and not mismatch:
        raise Skip(_("No NVIDIA card or driver was found. Without one, ComfyUI needs the flag --cpu."))
    restart = _("The driver was updated while the old one was loaded. Restart the computer.")
    install = _("Install the driver for your card and restart the computer. In a container, pass the GPU in.")
    return Result(
        "fail",
        _("There is an NVIDIA card, but its driver does not answer."),
        [f"NVML: {driver.error}"] if driver.error else [],
        _("ComfyUI cannot start on the GPU."),
        [
            *([restart] if mismatch else [install, download("nvidia-driver")]),
            _("This must then list the card:"),
            shell.command(s, "nvidia-smi"),
        ],
    )


def _import_failure(s: Snapshot, failure: Failure) -> Result:
    impact = _("ComfyUI cannot start.")
    again = [_("To watch it happen:"), shell.python(s, "-X", "faulthandler", "-c", "import torch")]
    how = how_it_ended(failure)
    if failure.kind == "timeout":
        fix = [more_time(), _("If it still hangs, restart the computer."), *again]
        return Result(
            "fail", _("Importing torch hangs: {how}.", how=how), failure.lines, impact, fix, "native-crash"
        )
    if failure.kind == "crash":
        fix = [*again, *reinstall_torch(s)]
        return Result(
            "fail",
            _("Importing torch ends Python: {how}.", how=how),
            failure.lines,
            impact,
            fix,
            "native-crash",
            subjects=["torch"],
            repair="torch-build",
        )
    text = " ".join(failure.lines)
    if "WinError 1455" in text:
        fix = [_("Close other programs, and let Windows manage the page file's size.")]
        return Result(
            "fail",
            _("Windows has too little memory left to load torch."),
            failure.lines,
            impact,
            fix,
            "system-memory",
        )
    first = [
        _("Install Microsoft's current Visual C++ Redistributable (x64)."),
        download("vc-runtime"),
        _("If that does not help:"),
    ]
    fix = [*(first if re.search(r"WinError (126|1114)|DLL load", text) else []), *reinstall_torch(s)]
    return Result(
        "fail",
        _("torch is installed but cannot be imported."),
        failure.lines,
        impact,
        fix,
        "binary-mismatch",
        subjects=["torch"],
        repair="torch-build",
    )


@check(
    "torch.imports",
    N_("torch imports in ComfyUI's Python"),
    "torch-no-cuda",
    section="torch-no-cuda",
    needs=("python", "torch"),
    uses=("gpu",),
    also=("native-crash", "binary-mismatch", "system-memory"),
    stops_start=True,
    settles=("torch-dll",),
    explains=("requirement-missing", "silent-start", "native-crash", "page-file"),
    same=("module",),
)
def torch_imports(s: Snapshot) -> Result:
    """Imports torch in a separate process, so that a crash or a hang becomes a finding."""
    python = required.python(s)
    if python.torch is None:
        summary = _("torch is not installed in {python}.", python=python.path)
        wrong = _("If ComfyUI runs with another Python, name that one with --python. Otherwise:")
        return Result(
            "fail",
            summary,
            impact=_("ComfyUI cannot start."),
            fix=[wrong, *reinstall_torch(s)],
            subjects=["torch"],
            repair="torch-build",
        )
    required.not_quick(s)
    if failure := s.failures.get("torch_probe.load"):
        return _import_failure(s, failure)
    torch = need(s.torch, _("torch was not imported."))
    if torch.noise:
        summary = _("torch {version} imports, but prints messages while it does.", version=torch.version)
        return Result(
            "info", summary, torch.noise, _("They are harmless unless another finding names the same thing.")
        )
    return Result("pass", _("torch {version} imports.", version=torch.version))


def _build_for_other_vendor(s: Snapshot, build: TorchBuild) -> Result:
    assert s.vendor is not None
    seen = {"version": build.version, "vendor": VENDOR_NAMES[s.vendor]}
    if s.vendor not in ("amd", "intel"):
        raise NotApplicable(_("{vendor} needs no special build of torch.", **seen))
    if build.hip or build.xpu:
        return Result("pass", _("torch {version} was built for {vendor} cards.", **seen))
    if build.cuda and s.torch_gpus and s.torch_gpus.gpus:
        return Result("pass", _("torch uses {name}.", name=s.torch_gpus.gpus[0].name))
    fix = [
        _("Install the torch that ComfyUI's README gives for {vendor} cards.", **seen),
        download("comfyui"),
        _("If it does not support your card, start ComfyUI with --cpu."),
    ]
    if build.cuda:
        # ZLUDA runs a CUDA build on an AMD card, and can be loaded in a way that the doctor does not see.
        summary = _(
            "torch {version} is for NVIDIA cards, and this machine has only {vendor} graphics.", **seen
        )
        impact = _("ComfyUI cannot start on the GPU, unless you start it through ZLUDA.")
        switched_off = _(
            "If this computer has an NVIDIA card, it is unplugged or switched off, as by a laptop's "
            "power-saving mode. Switch it on, and leave torch alone. Otherwise:"
        )
        fix = [switched_off, *fix]
        return Result(
            "warn", summary, impact=impact, fix=fix, broken=True, subjects=["torch"], article="other-gpus"
        )
    summary = _("torch {version} is for the CPU only, and this machine has {vendor} graphics.", **seen)
    impact = _('Without --cpu, ComfyUI stops with "Torch not compiled with CUDA enabled".')
    # With no launcher, the reader may well be using --cpu.
    return Result(
        "fail" if s.launch.source else "warn",
        summary,
        impact=impact,
        fix=fix,
        broken=True,
        subjects=["torch"],
        article="other-gpus",
    )


@check(
    "torch.build",
    N_("torch was built for this GPU"),
    "torch-no-cuda",
    section="torch-no-cuda",
    also_in={"ptxas-toolkit": "gpu", "other-gpus": "build"},
    needs=("python",),
    uses=("gpu", "torch_gpus"),
    requires=("torch.imports",),
    stops_start=True,
    settles=("torch-cpu-build",),
    explains=("torch-sees-no-gpu", "driver-missing", "torch-device-failed"),
)
def torch_build(s: Snapshot) -> Result:
    """Reads the build tag. A node's requirements or a plain upgrade can bring the CPU build."""
    required.not_on_cpu(s)
    build = required.torch_build(s)
    if not s.may_use_cuda:
        return _build_for_other_vendor(s, build)
    if build.cuda:
        return Result(
            "pass", _("torch {version} was built with CUDA {cuda}.", version=build.version, cuda=build.cuda)
        )
    if not has_nvidia_card(s):
        raise Skip(
            _(
                "torch {version} is for the CPU only, and no GPU was found. ComfyUI then needs the flag --cpu.",
                version=build.version,
            )
        )
    return Result(
        "fail",
        _("torch {version} was built without CUDA.", version=build.version),
        impact=_('ComfyUI stops with "Torch not compiled with CUDA enabled".'),
        fix=install_torch(s),
        subjects=["torch"],
        repair="torch-build",
    )


@check(
    "driver.version",
    N_("The driver is new enough for this torch"),
    "driver",
    section="together",
    needs=("python", "driver"),
    uses=("gpu",),
    vendors=NVIDIA,
    requires=("driver.present",),
    stops_start=True,
    settles=("driver-old",),
    explains=("torch-sees-no-gpu", "driver-crash", "driver-missing", "silent-start"),
)
def driver_version(s: Snapshot) -> Result:
    """Only the CUDA major counts: a 12.8 build runs on any CUDA 12 driver."""
    required.not_on_cpu(s)
    cuda = required.cuda_version(s)
    driver = s.driver
    if driver is None or not driver.cuda:
        raise Skip(_("No NVIDIA driver answered."))
    seen = {"version": driver.version, "supported": driver.cuda, "cuda": cuda}
    if major(driver.cuda) >= major(cuda):
        return Result("pass", _("Driver {version} (CUDA {supported}) runs a CUDA {cuda} torch.", **seen))
    arch = s.cuda_arch
    update = update_driver(MIN_DRIVER.get(major(cuda), f"CUDA {cuda}"))
    fix, repair = update, None
    if arch is not None and arch < CUDA_13_MIN_ARCH and major(cuda) >= 13:
        # A newer driver would not help a card that this CUDA has dropped.
        fix, repair = install_torch(s), "torch-build"
    elif major(driver.cuda) >= 12:
        fix, repair = [*update, _("If you cannot update the driver:"), *install_torch(s)], "torch-build"
    summary = _("Driver {version} supports CUDA {supported}, but this torch needs CUDA {cuda}.", **seen)
    return Result(
        "fail", summary, impact=_("torch sees no GPU, and ComfyUI cannot start."), fix=fix, repair=repair
    )


@check(
    "torch.sees-gpu",
    N_("torch sees the GPU"),
    "driver",
    section="together",
    also_in={"ptxas-toolkit": "gpu", "other-gpus": "build"},
    needs=("python", "torch_gpus"),
    uses=("gpu",),
    vendors=("nvidia", "amd", "intel"),
    requires=("torch.build", "driver.version"),
    also=("launch-flags",),
    stops_start=True,
    settles=("driver-missing", "torch-sees-no-gpu"),
    explains=("driver-crash", "silent-start", "torch-device-failed"),
)
def torch_sees_gpu(s: Snapshot) -> Result:
    """Starts CUDA with the devices that the launch flags leave visible."""
    required.not_on_cpu(s)
    if s.may_use_cuda:
        required.cuda_version(s)
    required.not_quick(s)
    # The variable can only hide cards, so a fault that shows without it holds whatever its value.
    if (s.torch_gpus and s.torch_gpus.gpus) or "CUDA_VISIBLE_DEVICES" in s.host.env:
        required.known_variables(s, "CUDA_VISIBLE_DEVICES")
    if s.torch_gpus and s.torch_gpus.gpus:
        return Result("pass", _("torch uses {name}.", name=s.torch_gpus.gpus[0].name))
    impact = _("ComfyUI cannot start on the GPU.")
    failure = s.failures.get("torch_probe.gpus")
    slow = failure is not None and failure.kind == "timeout"
    if s.vendor and not s.may_use_cuda:
        said = (
            failure.lines
            if failure
            else filter(None, [need(s.torch_gpus, _("torch was not imported.")).error])
        )
        name = VENDOR_NAMES[s.vendor]
        advice = _(
            "Install {vendor}'s current driver, and check that this build of torch supports your card.",
            vendor=name,
        )
        fix = [advice, download("amd-driver" if s.vendor == "amd" else "intel-driver")]
        return Result(
            "fail",
            _("torch was built for {vendor} cards, and sees none.", vendor=name),
            said,
            impact,
            more_time_first(fix, timed_out=slow),
            article="other-gpus",
        )
    required.gpu(s)
    driver = [
        _("Restart the computer. If that does not help, reinstall the NVIDIA driver."),
        download("nvidia-driver"),
    ]
    if failure:
        summary = _("Starting CUDA fails: {how}.", how=how_it_ended(failure))
        return Result("fail", summary, failure.lines, impact, more_time_first(driver, timed_out=slow))
    error = [need(s.torch_gpus, _("torch was not imported.")).error or ""]
    summary = _("The driver lists a GPU, but torch sees none.")
    if chosen := s.given.get("--cuda-device"):
        fix = [
            _(
                "Remove --cuda-device {value} from the launch flags. Cards are counted from 0.",
                value=chosen[0],
            )
        ]
        return Result("fail", summary, error, impact, fix, "launch-flags")
    if (visible := s.host.env.get("CUDA_VISIBLE_DEVICES")) is not None:
        fix = remove_variables(s, "CUDA_VISIBLE_DEVICES")
        return Result("fail", summary, [*error, f"CUDA_VISIBLE_DEVICES={visible}"], impact, fix)
    return Result("fail", summary, error, impact, driver)


def runs_on(built_for: list[str], arch: int) -> bool:
    """Machine code runs on later cards of its own major; PTX (`compute_`) on any later card."""
    for kind, number, suffix in re.findall(r"(sm|compute)_(\d+)([a-z]?)", " ".join(built_for)):
        same_family = int(number) // 10 == arch // 10
        reaches = int(number) == arch if suffix == "a" else same_family or (kind == "compute" and not suffix)
        if int(number) <= arch and reaches:
            return True
    return False


@check(
    "torch.supports-gpu",
    N_("This torch has code for the GPU"),
    "torch-gpu-unsupported",
    section="torch-gpu-unsupported",
    needs=("python", "gpu", "torch"),
    vendors=NVIDIA,
    requires=("torch.build", "driver.version"),
    settles=("gpu-not-in-build",),
    explains=("no-kernel-image",),
)
def torch_supports_gpu(s: Snapshot) -> Result:
    """Compares the card with the architectures that this torch says it was compiled for."""
    required.not_on_cpu(s)
    required.cuda_version(s)
    arch = required.cuda_arch(s)
    required.not_quick(s)
    built_for = need((s.torch and s.torch.archs) or None, _("torch did not list its architectures."))
    seen = {"name": required.gpu(s).name, "arch": arch}
    listed = [_("torch was compiled for: {archs}", archs=" ".join(built_for))]
    if runs_on(built_for, arch):
        return Result("pass", _("torch has code for {name} (sm_{arch}).", **seen), listed)
    return Result(
        "fail",
        _("torch has no code for {name} (sm_{arch}).", **seen),
        listed,
        _('Every workflow stops with "no kernel image is available for execution on the device".'),
        install_torch(s),
        subjects=["torch"],
        repair="torch-build",
    )
