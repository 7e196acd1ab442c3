import os

import pytest

from comfy_checks.probes.engine.runner import open_runner
from tests.standin import make_comfyui

from .interpreters import Environment


@pytest.fixture
def comfyui(tmp_path):
    return make_comfyui(tmp_path / "my ComfyUI", requirements=["comfy-kitchen"])


@pytest.fixture
def environment(tmp_path):
    return Environment(tmp_path / "python env")


@pytest.fixture
def runner():
    """It sees variables that the test sets later."""
    with open_runner(os.environ, 300) as opened:
        yield opened
