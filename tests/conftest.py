import gc
import importlib.util
import os

import pytest

from comfy_checks.probes.machine import toolchain

# The lab needs compilers and Wine. `nox -s lab` prepares them and names their folder here.
collect_ignore = [] if os.environ.get("HANDBOOK_LAB") else ["lab"]

GPU_TESTS = ("test_live_gpu.py", "test_live_attention.py")

# What the quick session leaves out, longest first, each with the fixtures that give a test that marker.
NOT_QUICK = {
    "kernel": {"kernel"},
    "browser": {"browser"},
    "torch": set(),
    "site": {"site", "project_copy"},
    "slow": set(),
}


def pytest_ignore_collect(collection_path, config):
    """`-m gpu` runs on borrowed machines, which lack what the other tests import."""
    if config.option.markexpr != "gpu":
        return None
    wanted = any(collection_path.match(name) or any(collection_path.rglob(name)) for name in GPU_TESTS)
    return None if wanted else True


def pytest_itemcollected(item):
    for name, fixtures in NOT_QUICK.items():
        if fixtures.intersection(item.fixturenames):
            item.add_marker(name)
    modules = [name for marker in item.iter_markers("torch") for name in marker.args]
    if missing := [name for name in modules if importlib.util.find_spec(name) is None]:
        item.add_marker(pytest.mark.skip(f"not installed: {', '.join(missing)}"))
    if not any(map(item.get_closest_marker, NOT_QUICK)):
        item.add_marker("quick")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """Workers take whole files. The long ones go first, so that no worker is left alone with one."""
    if hasattr(config, "workerinput"):
        markers = {}
        for item in items:
            markers.setdefault(item.path, set()).update(marker.name for marker in item.iter_markers())
        items.sort(key=lambda item: [name not in markers[item.path] for name in NOT_QUICK])


def pytest_collection_finish():
    """Each search for garbage would otherwise walk through thousands of collected tests."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session", autouse=True)
def plain_environment():
    """No test may depend on the settings of the machine that runs it."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("COMFY_CHECKS_", "CUDA_HOME", "CUDA_PATH", "HF_", "TRITON_", "TORCH_CUDA_")):
                patch.delenv(name)
        patch.setenv("COMFY_CHECKS_LANG", "en")
        yield


@pytest.fixture(autouse=True)
def without_this_machines_toolkit(request, monkeypatch):
    """Each run of the doctor would compile with it. Tests of the real tools still see it."""
    if not request.node.get_closest_marker("torch") and "lab" not in request.node.nodeid.split("/"):
        choose, env = toolchain.choose_home, dict(os.environ)
        monkeypatch.setattr(
            toolchain, "choose_home", lambda e: None if choose(e) == choose(env) else choose(e)
        )
