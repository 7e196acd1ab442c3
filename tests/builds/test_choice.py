"""Which torch and which Triton a machine is told to install."""

import itertools

import pytest

from comfy_checks.advice import torch_builds
from comfy_checks.advice.packages import install_companions
from comfy_checks.analysis import builds
from comfy_checks.analysis.compiled import built_for
from comfy_checks.core.steps import Command
from comfy_checks.diagnosis.run import run_checks
from comfy_checks.evidence.install import Package, TorchGpus
from comfy_checks.evidence.machine import Host
from comfy_checks.knowledge.published import PYPI, TORCH_FAMILY, record
from comfy_checks.repairs.plan import Examination
from comfy_checks.repairs.refusal import Refused
from comfy_checks.service.doctor import judge
from comfy_checks.topics.examples import TOOLKITS, add_toolkit, set_flags, set_gpu, set_torch, tool
from comfy_checks.topics.registry import all_repairs
from handbook.examples import examples
from handbook.examples.machines import portable

from .commands import faults, requirements

NEWEST = "torch==2.14.1+{0} torchvision==0.29.1+{0} torchaudio==2.11.0+{0}"


def machine(torch, arch=89, driver="581.57", python="3.13.9"):
    s = portable()
    build = torch.partition("+cu")[2]
    set_torch(s, torch, f"{build[:2]}.{build[2]}" if build else None)
    set_gpu(s, "NVIDIA card", arch)
    s.driver.version, s.python.version = driver, python
    if not build:
        s.torch_gpus = TorchGpus(error="Torch not compiled with CUDA enabled")
    return s


def installs(steps):
    return " ".join(str(r) for step in steps if isinstance(step, Command) for r in requirements(step))


def plan(s, repair):
    return all_repairs()[repair].plan(Examination(s, run_checks(s)))


@pytest.mark.parametrize(
    ("arch", "driver", "expected"),
    [
        (89, "581.57", NEWEST.format("cu130")),
        (89, "566.36", NEWEST.format("cu126")),
        (61, "581.57", NEWEST.format("cu126")),
        (120, "581.57", NEWEST.format("cu130")),
        (120, "572.83", "torch==2.11.0+cu128 torchvision==0.26.0+cu128 torchaudio==2.11.0+cu128"),
    ],
)
def test_the_newest_cpu_torch_goes_back_to_a_published_set_and_says_so(arch, driver, expected):
    s = machine("2.16.0+cpu", arch, driver)
    finding = run_checks(s)["torch.build"]
    assert installs(finding.by_hand) == expected
    assert "goes back from torch 2.16.0" in finding.fix
    assert ("update the driver if you can" in finding.fix) == (driver < "580")
    request = plan(s, "torch-build").request
    assert " ".join(request.requirements) == expected
    assert request.index.endswith(expected[-5:])


@pytest.mark.parametrize(
    ("torch", "python", "triton", "expected"),
    [
        ("2.15.0+cpu", "3.13.9", None, "torch==2.15.0+cu132 torchvision==0.29.2+cu132"),
        ("2.16.0+cpu", "3.13.9", "3.9.0.post30", "torch==2.16.0+cu132 torchvision==0.29.2+cu132"),
        ("2.15.0+cpu", "3.15.0", None, "torch==2.15.0+cu132 torchvision==0.29.2+cu132"),
        ("2.13.0+cu132", "3.13.9", None, "torch==2.13.0+cu132 torchvision==0.28.0+cu132"),
    ],
)
def test_a_torch_that_needs_cu132_keeps_its_version(torch, python, triton, expected):
    s = machine(torch, python=python)
    del s.python.packages["triton-windows"]
    if triton:
        s.python.packages["triton-windows"] = Package(triton)
    assert installs(torch_builds.install_torch(s)) == f"{expected} torchaudio==2.11.1+cu132"


def test_an_old_torchaudio_is_not_kept_for_a_later_torch():
    s = machine("2.13.0+cpu")
    s.python.packages["torchaudio"] = Package("2.9.1+cu130", ["torch==2.9.1"])
    finding = run_checks(s)["torch.build"]
    assert (
        installs(finding.by_hand) == "torch==2.13.0+cu130 torchvision==0.28.0+cu130 torchaudio==2.11.0+cu130"
    )
    assert "goes back" not in finding.fix


@pytest.mark.parametrize(
    ("python", "arch", "said"),
    [
        ("3.16.0", 89, "one of: 3.10, 3.11, 3.12, 3.13, 3.14."),
        ("3.15.0", 61, "no cu126 torch"),
        ("3.8.10", 89, "for Python 3.8.10"),
        ("3.13.9", 35, "a card this old"),
        ("3.13.9", 130, "newer than any torch"),
    ],
)
def test_no_command_and_no_repair_where_nothing_is_published(python, arch, said):
    s = machine("2.16.0+cpu", arch, python=python)
    [finding] = [finding for finding in judge(s).findings if finding.check == "torch.build"]
    assert said in finding.fix
    assert not finding.commands and not finding.repair
    with pytest.raises(Refused, match=said):
        plan(s, "torch-build")


def test_an_old_python_gets_the_last_torch_that_has_it():
    s = machine("2.8.0+cpu", python="3.9.13")
    assert installs(torch_builds.install_torch(s)).startswith("torch==2.8.0+cu126 ")


def test_a_driver_too_old_for_every_build_comes_first():
    s = machine("2.9.1+cpu", 86, "472.12")
    assert torch_builds.install_torch(s)[0].startswith("Update the NVIDIA driver to 580")
    with pytest.raises(Refused, match="580"):
        plan(s, "torch-build")


def test_a_torch_that_is_too_old_is_not_installed_again():
    assert installs(torch_builds.install_torch(machine("2.6.0+cu126", 61))) == NEWEST.format("cu126")
    s = machine("2.7.1+cu126", 86, "566.36")
    assert installs(torch_builds.install_torch(s, newest=True)) == NEWEST.format("cu126")


@pytest.mark.parametrize("system", ["windows", "linux"])
def test_every_torch_on_every_card_and_python_gets_a_command_that_installs(system):
    s, judged = portable(), 0
    s.host = Host(system, "posix")
    for torch, arch, python in itertools.product(
        record().releases(PYPI, "torch"), (61, 86, 120), ("3.10.11", "3.14.1", "3.14.2")
    ):
        set_torch(s, f"{torch}+cpu", None)
        set_gpu(s, "NVIDIA card", arch)
        s.python.version = python
        for command in filter(requirements, [*torch_builds.install_torch(s), torch_builds.install_triton(s)]):
            judged += 1
            assert faults(command, system, python) == [], (torch, arch, python)
    assert judged > 100


@pytest.mark.parametrize(
    ("torch", "expected"),
    [
        ("2.5.1+cu121", "torchvision==0.20.1 torchaudio==2.5.1"),
        ("2.13.0+cu130", "torchvision==0.28.0 torchaudio==2.11.0"),
        ("2.14.1+cu126", "torchvision==0.29.1 torchaudio==2.11.0"),
        ("2.15.0+cu134", "torchvision==0.29.2 torchaudio==2.11.1"),
    ],
)
def test_companions_on_record(torch, expected):
    assert installs(install_companions(machine(torch, python="3.12.10"), TORCH_FAMILY[1:])) == expected


def test_past_the_record_pip_chooses_the_companions_and_cannot_change_torch():
    said, remove, install, *otherwise = install_companions(machine("2.17.0+cu136"), TORCH_FAMILY[1:])
    assert "let pip choose" in said and remove.endswith("uninstall -y torchvision torchaudio")
    assert installs([install]) == "torchvision>=0.29.1 torchaudio>=2.11.0 torch==2.17.0+cu136"
    assert install.endswith("/cu136")
    assert installs(otherwise) == NEWEST.format("cu130")


@pytest.mark.parametrize(("audio", "misfit"), [("2.11.0+cu130", "CUDA 13.0"), ("2.11.1+cu130", None)])
def test_torchaudio_up_to_2_11_0_needs_the_same_cuda_minor(audio, misfit):
    s = machine("2.13.0+cu132")
    s.python.packages["torchaudio"] = Package(audio)
    assert built_for(s, "torchaudio") == misfit


@pytest.mark.parametrize("installed", ["3.8.0.post29", None])
def test_no_triton_fits_the_newest_torch_on_windows_yet(installed):
    s = machine("2.16.0+cu132")
    set_flags(s, "--use-sage-attention")
    del s.python.packages["triton-windows"]
    if installed:
        s.python.packages["triton-windows"] = Package(installed)
    finding = run_checks(s)["triton.matches-torch" if installed else "triton.package"]
    assert finding.status == ("warn" if installed else "fail")
    assert finding.by_hand[0].startswith("No Triton fits yet: torch 2.16.0+cu132 needs triton-windows 3.9")
    assert installs(finding.by_hand) == NEWEST.format("cu130") + " triton-windows==3.8.*"
    assert finding.repair_id is None


def test_a_triton_published_after_the_record_passes_and_is_reinstalled_as_it_is():
    s = machine("2.16.0+cu132")
    s.python.packages["triton-windows"] = Package("3.9.0.post30")
    assert run_checks(s)["triton.matches-torch"].status == "pass"
    assert installs([torch_builds.install_triton(s, again=True)]) == "triton-windows==3.9.0.post30"


def test_linux_takes_torchs_own_pin():
    s = machine("2.9.0+cu130")
    s.host = Host("linux", "posix")
    assert builds.triton_requirement(s) == "triton==3.5.0"
    s.python.packages["torch"].requires = ['triton==4.2.0; platform_system == "Linux"']
    assert builds.triton_requirement(s) == "triton==4.2.0"


def test_an_rtx_20_keeps_its_last_triton_and_is_offered_none_that_dropped_it():
    s = machine("2.9.1+cu130", 75)
    s.python.packages["triton-windows"] = Package("3.2.0.post21")
    assert installs([torch_builds.install_triton(s, again=True)]) == "triton-windows==3.2.0.post21"
    del s.python.packages["triton-windows"]
    set_flags(s, "--use-sage-attention")
    finding = run_checks(s)["triton.package"]
    assert "does not support" in finding.fix and not finding.commands


@pytest.mark.parametrize(("python", "offered"), [("3.12.10", True), ("3.13.9", False)])
def test_numpy_1_is_offered_only_where_it_has_wheels(python, offered):
    s = examples()["wheels.numpy"].failing()
    s.python.version = python
    s.torch.noise = ["A module that was compiled using NumPy 1.x cannot be run in"]
    assert ("numpy<2" in run_checks(s)["wheels.numpy"].fix) == offered


@pytest.mark.parametrize(("arch", "offered"), [(89, True), (120, False)])
def test_another_toolkit_is_offered_only_if_it_builds_for_the_card(arch, offered):
    s = machine("2.9.1+cu128", arch)
    add_toolkit(s, "13.0")
    s.toolchain.nvcc.append(tool(rf"{TOOLKITS}\v12.4\bin\nvcc.exe", "12.4"))
    s.toolchain.ptxas.append(tool(rf"{TOOLKITS}\v12.4\bin\ptxas.exe", "12.4"))
    fix = run_checks(s)["toolkit.matches-torch"].fix
    assert ("v12.4" in fix, "Toolkit 12.8" in fix) == (offered, not offered)


def test_a_cuda_torch_is_not_given_up_for_a_card_that_is_only_switched_off():
    s = machine("2.14.1+cu130")
    s.host.adapters, s.driver.gpus, s.torch_gpus = (
        ["intel"],
        [],
        TorchGpus(error="No CUDA GPUs are available"),
    )
    assert "Switch it on, and leave torch alone" in run_checks(s)["torch.build"].by_hand[0]
