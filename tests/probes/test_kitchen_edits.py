"""Hand edits, made in a copy of the real comfy-kitchen."""

import pytest

from comfy_checks.probes.python.kitchen_edits import find_edits

from .interpreters import HAND_EDITS, edit_by_hand, needs, replace

pytestmark = needs("comfy_kitchen")


def kinds(environment):
    return sorted(edit.kind for edit in find_edits(environment.site))


@pytest.mark.parametrize("made", [[], *([kind] for kind in HAND_EDITS), list(HAND_EDITS)], ids="+".join)
def test_each_edit_is_named(environment, made):
    package = environment.copy_kitchen()
    for kind in made:
        edit_by_hand(package, kind)
    assert kinds(environment) == sorted(made)


@pytest.mark.parametrize("new", ["import logging  # mine\n", "import logging (\n"])
def test_any_other_edit_is_not_taken_for_a_known_one(environment, new):
    package = environment.copy_kitchen()
    replace(package / "registry.py", "import logging\n", new)
    replace(package / "backends/cuda/__init__.py", "import ctypes\n", new)
    assert kinds(environment) == ["other", "other"]


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\r\n"), ("utf-8-sig", "\n"), ("utf-16", "\r\n")]
)
def test_saving_in_another_form_changes_no_verdict(environment, encoding, newline):
    package = environment.copy_kitchen()
    edit_by_hand(package, "fp4-limit")
    for path in (package / "registry.py", package / "backends/cuda/__init__.py"):
        path.write_text(path.read_text("utf-8"), encoding, newline=newline)
    assert kinds(environment) == ["fp4-limit"]


def test_without_a_record_nothing_is_claimed(environment):
    assert find_edits(environment.site) is None
    (info := environment.site / "comfy_kitchen-0.2.10.dist-info").mkdir()
    (info / "RECORD").write_text(f"{info.name}/METADATA,,\n")
    assert find_edits(environment.site) is None
