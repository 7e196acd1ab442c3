"""--use-ck-attention, with a comfy-kitchen that is really asked."""

import pytest

from comfy_checks import diagnose
from tests.repairs import wheels
from tests.repairs.scratch import Scratch


@pytest.mark.parametrize(("answer", "status"), [("True", "pass"), ("False", "fail"), ("1 / 0", "skip")])
def test_the_package_decides(tmp_path, answer, status):
    install = Scratch(tmp_path, wheels.torch(), wheels.kitchen("0.2.31"), release="0.33.0")
    with (install.site / "comfy_kitchen/__init__.py").open("a") as package:
        package.write(f"\nint8_attention_is_available = lambda: {answer}\n")
    report = diagnose(install.root, args="--cpu --use-ck-attention", only="kitchen.imports,kitchen.attention")
    assert (report["kitchen.imports"].status, report["kitchen.attention"].status) == ("pass", status)
