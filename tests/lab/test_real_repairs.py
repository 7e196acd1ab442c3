"""The real Triton and comfy-kitchen, from pip's index, repaired and put back in a scratch environment."""

import hashlib
import importlib.util
import subprocess
from pathlib import Path

import pytest

from tests.repairs import wheels
from tests.repairs.scratch import Scratch, make_pip

TRITON = "import triton; print(triton.__version__)"


@pytest.fixture(scope="module")
def pip(tmp_path_factory):
    return make_pip(tmp_path_factory.mktemp("pip"))


def pip_install(install, requirement):
    subprocess.run(
        [install.python, "-m", "pip", "install", "-q", "--no-deps", "--no-compile", requirement], check=True
    )


def digests(install):
    """Bytecode is left out: Python writes it anew."""
    return {
        path: (hashlib.sha1(path.read_bytes()).digest(), path.stat().st_mode)
        for path in (install.root / "venv").rglob("*")
        if path.is_file() and path.suffix != ".pyc"
    }


@pytest.mark.proves("triton.matches-torch", "triton.ptxas-found")
def test_a_wrong_triton_and_then_a_missing_ptxas(tmp_path, pip):
    install = Scratch(
        tmp_path / "ComfyUI", wheels.torch("2.9.1+cu130", ["triton==3.5.1"]), wheels.kitchen(), pip=pip
    )
    pip_install(install, "triton==3.6.0")
    before = digests(install)
    assert install.listed() == ["triton"]
    install.apply("triton")
    assert install.ask(TRITON) == "3.5.1"

    ptxas = install.site / "triton/backends/nvidia/bin/ptxas"
    taken = ptxas.rename(tmp_path / "quarantine")
    assert install.status("triton.ptxas-found") == "fail"
    install.apply("triton")
    assert ptxas.read_bytes() == taken.read_bytes()
    assert b"release 12" in subprocess.check_output([ptxas, "--version"])
    install.undo()
    assert not ptxas.exists()

    install.undo()
    assert install.ask(TRITON) == "3.6.0"
    assert digests(install) == before


@pytest.mark.proves("kitchen.version", "kitchen.hand-edits")
def test_a_stale_comfy_kitchen_and_then_a_hand_edit(tmp_path, pip):
    install = Scratch(tmp_path / "ComfyUI", pip=pip)
    # The real torch is lent by this interpreter, without the comfy-kitchen and Triton beside it.
    for path in Path(importlib.util.find_spec("torch").origin).parents[1].iterdir():
        if not path.name.startswith(("comfy", "triton", "pip", "_")) and path.suffix != ".pth":
            (tmp_path / "lent").mkdir(exist_ok=True)
            (tmp_path / "lent" / path.name).symlink_to(path)
    (install.site / "lent.pth").write_text(f"{tmp_path / 'lent'}\n")
    pip_install(install, "comfy-kitchen==0.2.10")
    before = digests(install)
    assert install.apply("requirements")["packages"] == [
        {"name": "comfy-kitchen", "before": "0.2.10", "after": "0.2.28"}
    ]

    registry = install.site / "comfy_kitchen/registry.py"
    shipped = registry.read_bytes()
    edited = shipped.replace(b"self._disabled.add(backend_name)", b"pass")
    registry.write_bytes(edited)
    install.apply("kitchen-restore")
    assert registry.read_bytes() == shipped != edited
    install.undo()
    assert registry.read_bytes() == edited

    assert install.undo(expect="refused")["evidence"] == [
        f"The package comfy-kitchen stays. {registry} has changed since the repair. "
        "To undo that part, first move the file away."
    ]
    registry.write_bytes(shipped)
    install.undo()
    assert digests(install) == before
