"""What `pytest -m gpu` needs of a borrowed machine, and the recording that it leaves."""

import subprocess
import sys
from pathlib import Path

from comfy_checks.topics.examples import ran_live
from handbook import recordings
from handbook.examples.machines import portable
from handbook.recordings import form

from . import gpu_recording

UUID = "GPU-01234567-89ab-cdef-0123-456789abcdef"
WITHOUT = """
import sys, pytest
sys.modules.update(dict.fromkeys(["babel", "hypothesis", "matplotlib", "mkdocs", "nbformat", "playwright"]))
sys.exit(pytest.main(["-m", "gpu", "--collect-only", "-q", "-p", "no:cacheprovider"]))
"""


def test_it_collects_with_only_pytest_and_the_doctors_dependencies(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    top = Path(__file__).parents[2]
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT], cwd=top, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout
    collected = {line.split("::")[0] for line in done.stdout.splitlines() if "::" in line}
    marked = {p for p in (top / "tests").rglob("test_*.py") if b"pytest.mark." + b"gpu" in p.read_bytes()}
    assert {top / name for name in collected} == marked


def test_the_recording_shows_its_checks_and_names_no_machine(tmp_path):
    s = portable()
    ran_live(s)
    s.driver.gpus[0].uuid = s.torch_gpus.gpus[0].uuid = UUID
    s.install.root, s.python.home = "/scratch/job7/ComfyUI", "/home/somebody/python"
    text = gpu_recording.write(s, s.install.root, tmp_path).read_text("utf-8")
    assert not [word for word in (UUID, "job7", "somebody") if word in text]
    for check in recordings.ON_GPU:
        assert recordings.finding("gpu.passing", form.loads(text), check).status == "pass"

    s.live.overflow.recovered = False
    assert gpu_recording.write(s, s.install.root, tmp_path).name == "gpu.unexpected.txt"
