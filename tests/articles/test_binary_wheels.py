import shutil
import subprocess
import sys

import pytest

from comfy_checks.diagnosis.run import run_checks
from comfy_checks.evidence.install import Failure, Package
from comfy_checks.topics.examples import set_flags
from handbook.examples.machines import portable
from tests.repairs import wheels

from .installs import write

compiles = pytest.mark.skipif(sys.platform != "linux" or not shutil.which("gcc"), reason="needs gcc on Linux")
MISSING_SYMBOL = "extern int _ZN3c105ErrorC2Ev; void *PyInit__C(void) { return &_ZN3c105ErrorC2Ev; }"
CRASH = "void *PyInit__C(void) { return *(void *volatile *)0; }"


def add_extension(install, name, version, source):
    install.add(name, version, code="from . import _C")
    library = install.site / name.replace("-", "_") / "_C.so"
    subprocess.run(["gcc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=source.encode(), check=True)


@compiles
@pytest.mark.proves("wheels.imports")
def test_a_crash_hides_no_other_package(install):
    install.add("torchvision", "0.28.0", code="")
    add_extension(install, "sageattention", "2.2.0", CRASH)
    add_extension(install, "flash-attn", "2.8.3", MISSING_SYMBOL)
    install.add("nunchaku", "1.0", code="")
    report = install.diagnose(quick=False)
    found = report["wheels.imports"]
    assert (found.status, found.problem) == ("fail", "native-crash")
    assert "sageattention: signal SIGSEGV: access violation" in found.evidence
    assert found.evidence[-1].endswith("undefined symbol: _ZN3c105ErrorC2Ev")
    assert found.commands[0].endswith("uninstall -y sageattention flash-attn")
    assert list(report._snapshot.wheels) == ["torchvision", "nunchaku"]


@compiles
@pytest.mark.proves("wheels.builds")
@pytest.mark.parametrize(("flags", "status"), [("", "warn"), ("--use-flash-attention", "fail")])
def test_a_build_for_another_torch_is_reported_once(install, flags, status):
    add_extension(install, "flash-attn", "2.8.3+cu128torch2.7", MISSING_SYMBOL)
    report = install.diagnose(flags, quick=False)
    assert (report["wheels.builds"].status, report["wheels.imports"].status) == (status, "skip")
    assert "undefined symbol" in report["wheels.builds"].evidence[1]


def test_torch_is_imported_once_and_not_at_all_by_quick(install):
    count = install.root / "imports"
    write(
        install.site / "torch/__init__.py",
        f"{wheels.torch()['torch/__init__.py']}print(file=open({str(count)!r}, 'a'))",
    )
    for name in ("torchvision", "torchaudio", "nunchaku"):
        install.add(name, "1.0", code="import torch")
    (install.site / "flash_attn").mkdir()
    assert install.diagnose()["wheels.imports"].status == "skip"
    assert not count.exists()
    assert (
        install.diagnose(quick=False)["wheels.imports"].summary
        == "These import: torchvision, torchaudio, nunchaku."
    )
    assert count.read_text() == "\n"


def test_a_library_failure_that_xformers_only_logs(install):
    install.add("xformers", "0.0.30", code="from . import _cpp_lib")
    write(install.site / "xformers/ops.py")
    write(
        install.site / "xformers/_cpp_lib.py", "_cpp_library_load_exception = OSError('not for this torch')"
    )
    found = install.diagnose(quick=False)["wheels.imports"]
    assert (found.status, found.evidence) == ("warn", ("xformers: not for this torch",))


@pytest.mark.proves("wheels.numpy")
def test_only_a_compiled_package_is_held_to_its_numpy_limit(install):
    install.add("numpy", "2.4.0")
    install.add("pure", "1.0", "numpy<2")
    install.add("cautious", "1.0", "numpy<2.3,>=2", tag="cp311-cp311-win_amd64")
    install.add("marked", "1.0", "numpy<2; python_version < '3.9'", tag="cp311-cp311-win_amd64")
    assert install.diagnose()["wheels.numpy"].status == "pass"
    install.add("scikit-learn", "1.3.2", "numpy (<2.0,>=1.17.3)", tag="cp311-cp311-win_amd64")
    install.add("numba", "0.61.2", "numpy<2.3", tag="cp311-cp311-win_amd64")
    found = install.diagnose()["wheels.numpy"]
    assert found.status == "warn"
    assert found.commands[0].endswith("install --upgrade numba scikit-learn torch==2.13.0")


@pytest.mark.parametrize(
    ("name", "version", "requires", "fits"),
    [
        ("sageattention", "1.0.6", [], True),
        ("sageattention", "2.2.0+cu130torch2.9.0.post3", [], True),
        ("sageattention", "2.2.0+cu130torch2.8.0andhigher.post4", [], True),
        ("sageattention", "2.2.0+cu130torch2.10.0andhigher.post5", [], False),
        ("sageattention", "2.2.0+cu128torch2.9.0andhigher.post4", [], False),
        ("nunchaku", "1.2.1+cu13.0torch2.9", ["torch>=2.5"], True),
        ("nunchaku", "1.0.0+torch2.8", [], False),
        ("flash-attn", "2.8.3+cu12torch2.9cxx11abiTRUE", [], False),
        ("xformers", "0.0.33", ["torch==2.9.0"], True),
        ("xformers", "0.0.35", ["torch>=2.10"], False),
        ("torchvision", "0.24.1+cpu", ["torch (==2.9.1+cpu)"], False),
        ("torchvision", "0.23.0+cu130", ["torch (==2.8.0)"], False),
        ("torchaudio", "2.11.0+cu130", ["torchcodec==0.1"], True),
    ],
)
def test_tags_against_torch_2_9_1_cu130(name, version, requires, fits):
    s = portable()
    s.python.packages[name] = Package(version, requires)
    assert (run_checks(s)["wheels.builds"].status == "pass") is fits


def test_sageattention_is_not_blamed_for_a_missing_triton():
    s = portable()
    set_flags(s, "--use-sage-attention")
    s.python.packages["sageattention"], s.triton = Package("1.0.6"), None
    del s.python.packages["triton-windows"]
    s.failures["wheels_probe.sageattention"] = Failure(
        "error", ["ModuleNotFoundError: No module named 'triton'"]
    )
    assert [id for id, found in run_checks(s).items() if found.status == "fail"] == ["triton.package"]


def test_a_missing_dependency_is_no_reason_to_change_the_build(install):
    write(install.root / "requirements.txt", "torch\nPillow\n")
    install.add("torchvision", "0.28.0", code="import PIL")
    install.add("nunchaku", "1.0", code="import diffusers")
    report = install.diagnose(quick=False)
    assert report["requirements.installed"].status == "fail"
    assert report["wheels.imports"].summary == "These cannot be imported: nunchaku."
    assert [command.split()[-1] for command in report["wheels.imports"].commands] == ["check"]


def test_a_damaged_library_below_it_is_what_to_install_again():
    s = portable()
    s.python.packages["pillow"] = Package("11.0.0")
    error = "ImportError: /venv/lib/site-packages/PIL/_imaging.so: invalid ELF header"
    s.failures["wheels_probe.torchvision"] = Failure("error", [error])
    assert [command.split()[-1] for command in run_checks(s)["wheels.imports"].commands] == [
        '"pillow==11.0.0"'
    ]
