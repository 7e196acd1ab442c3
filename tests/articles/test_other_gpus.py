"""Cards of other vendors."""

import pytest

from comfy_checks.evidence.install import TorchBuild, TorchGpus
from comfy_checks.service.doctor import judge
from handbook.examples import examples

from .installs import write


@pytest.mark.parametrize(
    ("name", "value", "status"),
    [
        ("AMD Radeon RX 6650 XT", "10.3.0", "pass"),
        ("AMD Radeon RX 7600", "11.0.0", "pass"),
        ("AMD Radeon RX 7600", "10.3.0", "warn"),
        ("AMD Radeon RX 9070 XT", "11.0.0", "warn"),
        ("AMD Radeon Graphics", "11.0.0", "skip"),
    ],
)
def test_an_override_within_the_cards_generation_is_sound(name, value, status):
    s = examples()["backend.override"].passing()
    s.torch_gpus.gpus[0].name, s.switches = name, {"HSA_OVERRIDE_GFX_VERSION": value}
    assert judge(s)["backend.override"].status == status


def test_torchs_faults_lead_to_this_article():
    s = examples()["backend.override"].passing()
    s.torch_gpus = TorchGpus()
    assert judge(s)["torch.sees-gpu"].article == "articles/other-gpus/#build"
    s.python.torch = TorchBuild("2.9.1+cpu")
    assert judge(s)["torch.build"].article == "articles/other-gpus/#build"
    assert judge(examples()["torch.build"].failing())["torch.build"].article.startswith("articles/torch-gpu/")


def test_packs_that_assume_cuda(install):
    write(install.site / "torch/version.py", "__version__ = '2.13.0+xpu'\ncuda = None\nxpu = '20250101'\n")
    write(install.node("blunt") / "net/model.py", "import torch\r\nnet = Net().cuda()\r\n")
    write(install.node("careful") / "model.py", "if torch.cuda.is_available():\n    net.cuda()\n")
    write(install.node("comment") / "model.py", "# net.to('cuda')\n")
    install.node("compiled", "nunchaku")
    finding = install.diagnose(quick=False, only="backend.nodes")["backend.nodes"]
    assert (finding.status, finding.subjects) == ("info", ("compiled", "blunt"))
    assert "net/model.py:2" in finding.evidence[1]
    assert not (install.root / "ran").exists()
