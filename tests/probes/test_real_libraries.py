"""The probes say what torch, Triton and comfy-kitchen say when asked directly."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from comfy_checks import diagnose
from comfy_checks.evidence import store
from comfy_checks.probes.engine.jobs import Child
from comfy_checks.probes.machine.toolchain import choose_home
from comfy_checks.probes.python.triton import examine_triton
from tests.standin import make_comfyui

from .interpreters import Environment, ask, needs

SECRET = "s3cret-of-the-reader"
EXE = ".exe" if os.name == "nt" else ""


def contents(*folders):
    return {path: path.is_file() and path.read_bytes() for folder in folders for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def examined(tmp_path_factory):
    """One full live run on the CPU, with secrets in the environment and a home and temporary folder of its own."""
    top = tmp_path_factory.mktemp("examined")
    root, environment = make_comfyui(top / "ComfyUI"), Environment(top / "env")
    environment.copy_kitchen()
    for name in ("home", "temp"):
        (top / name).mkdir()
    before = contents(top)
    with pytest.MonkeyPatch.context() as patch:
        for name in ("HF_TOKEN", "CUDA_LICENSE_KEY", "TRITON_TOKEN", "PYTORCH_PASSWORD"):
            patch.setenv(name, SECRET)
        for name in ("HOME", "USERPROFILE", "XDG_CACHE_HOME"):
            patch.setenv(name, str(top / "home"))
        for name in ("TMPDIR", "TMP", "TEMP"):
            patch.setenv(name, str(top / "temp"))
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        report = diagnose(root, python=environment.python, args="--cpu", live=True, timeout=600)
    return report, environment.python, before, contents(top)


@pytest.fixture
def report(examined):
    return examined[0]


@needs("torch", "triton", "comfy_kitchen")
class TestOneRun:
    def test_torch_and_kitchen_agree(self, examined):
        s, python = examined[0]._snapshot, examined[1]
        version, cuda, count, backends = ask(
            "import torch, comfy_kitchen\n"
            "answer = str(torch.__version__), torch.version.cuda, torch.cuda.device_count(), comfy_kitchen.list_backends()",
            python,
        )
        assert (s.torch.version, s.python.torch.version, s.python.torch.cuda) == (version, version, cuda)
        assert len(s.torch_gpus.gpus) == count
        assert bool(s.torch_gpus.error) == (count == 0)
        assert {name: (b.available, b.operations) for name, b in s.kitchen.backends.items()} == {
            name: (state["available"], state["capabilities"]) for name, state in backends.items()
        }
        assert s.kitchen.set_by_comfyui
        assert s.kitchen.backends["cuda"].disabled == (float(cuda or 0) < 13)
        assert s.kitchen.backends["triton"].disabled
        assert s.kitchen.layouts["TensorCoreNVFP4Layout"] == 100

    def test_no_file_changes(self, examined):
        *_run, before, after = examined
        assert after == before

    def test_no_secret_is_kept(self, report):
        assert SECRET not in store.dumps(report._snapshot)

    @pytest.mark.parametrize("check", ["live.cuda-op", "live.kitchen-backends", "live.oom-recovery"])
    def test_a_cpu_run_is_no_pass_and_says_where_it_ran(self, report, check):
        assert report[check].status == "info"
        assert "ran on the CPU" in report[check].evidence[-1]

    def test_what_needs_a_gpu_skips(self, report):
        assert {report[check].status for check in ("live.vram", "live.pinned-memory")} == {"skip"}

    def test_triton_only_compiles(self, report):
        live = report._snapshot.live
        assert (live.triton.outcome, live.compiled.outcome) == ("compiled", "match")

    def test_eager_agrees_with_plain_arithmetic(self, report):
        outcomes = {op.name: op.outcome for op in report._snapshot.live.backends["eager"]}
        assert [outcomes.pop(name) for name in ("quantize_nvfp4", "scaled_mm_nvfp4")] == ["unsupported"] * 2
        assert list(outcomes.values()) == ["match"] * 5


@needs("torch")
def test_the_toolkit_is_the_one_torch_chooses(tmp_path):
    nvcc = tmp_path / "on path/bin" / f"nvcc{EXE}"
    nvcc.parent.mkdir(parents=True)
    nvcc.touch(0o755)
    listed, nowhere = {"PATH": str(nvcc.parent)}, {"PATH": str(tmp_path)}
    cases = [
        {**listed, "CUDA_HOME": "no such home", "CUDA_PATH": "no such path"},
        {**listed, "CUDA_HOME": "", "CUDA_PATH": "no such path"},
        {**listed, "CUDA_HOME": ""},
        listed,
        nowhere,
    ]
    chosen = ask(
        "import os\nfrom unittest import mock\nfrom torch.utils.cpp_extension import _find_cuda_home\nanswer = []\n"
        f"for case in {cases!r}:\n"
        "    with mock.patch.dict(os.environ, case):\n"
        "        answer.append(_find_cuda_home())"
    )
    ours = [choose_home(case) for case in cases]
    assert [home and Path(home) for home in chosen] == [choice and Path(choice[0]) for choice in ours]
    assert [choice[1] for choice in ours[:4]] == ["CUDA_HOME", "CUDA_PATH", "PATH", "PATH"]


def tritons_ptxas(arch):
    return ask(f"from triton.backends.nvidia.compiler import get_ptxas\nanswer = vars(get_ptxas({arch}))")


@needs("triton")
@pytest.mark.parametrize("arch", [86, 120])
def test_ptxas_is_the_one_triton_picks(arch, runner, tmp_path, monkeypatch):
    def probe():
        triton, failures = examine_triton(Child(runner, Path(sys.executable)), os.environ, arch)
        assert failures == {}
        return triton

    triton, direct = probe(), tritons_ptxas(arch)
    assert triton.lookup.chosen == triton.lookup.bundled == direct["path"]
    assert [tool.version for tool in triton.candidates] == [direct["version"]]
    assert triton.assembled.ok

    other = shutil.copy(direct["path"], tmp_path / f"other ptxas{EXE}")
    monkeypatch.setenv(triton.lookup.variables[0], str(other))
    assert probe().lookup.chosen == tritons_ptxas(arch)["path"] == str(other)


@needs("comfy_kitchen")
def test_reinstalling_kitchen_is_not_advised_when_another_package_is_missing(comfyui, environment):
    environment.plant_torch("")
    (environment.copy_kitchen() / "__init__.py").write_text("import a_package_that_is_gone\n")
    finding = diagnose(comfyui, python=environment.python, args="", only="comfy-kitchen")["kitchen.imports"]
    assert finding.status == "fail"
    assert "requirements.txt" in finding.fix
    assert "--force-reinstall" not in finding.fix
