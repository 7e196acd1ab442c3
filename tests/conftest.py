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
    """With `-m gpu`, collect only the GPU tests. A borrowed machine lacks what the others import."""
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
    """Put the long files first. Workers take whole files, and none should be left alone with a long one."""
    if hasattr(config, "workerinput"):
        markers = {}
        for item in items:
            markers.setdefault(item.path, set()).update(marker.name for marker in item.iter_markers())
        items.sort(key=lambda item: [name not in markers[item.path] for name in NOT_QUICK])


def pytest_collection_finish():
    """Keep the garbage collector from walking through thousands of collected tests each time."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session", autouse=True)
def plain_environment():
    """Remove this machine's settings from the environment, so that no test depends on them."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("COMFY_CHECKS_", "CUDA_HOME", "CUDA_PATH", "HF_", "TRITON_", "TORCH_CUDA_")):
                patch.delenv(name)
        patch.setenv("COMFY_CHECKS_LANG", "en")
        yield


@pytest.fixture(autouse=True)
def without_this_machines_toolkit(request, monkeypatch):
    """Hide this machine's CUDA Toolkit, or each run of the doctor would compile. Tests of the real tools see it."""
    if not request.node.get_closest_marker("torch") and "lab" not in request.node.nodeid.split("/"):
        choose, env = toolchain.choose_home, dict(os.environ)
        monkeypatch.setattr(
            toolchain, "choose_home", lambda e: None if choose(e) == choose(env) else choose(e)
        )
