"""Lowering the gate, and taking back the edits of other guides."""

import codecs

import pytest

from comfy_checks.evidence.install import Failure
from comfy_checks.evidence.live import Operation
from comfy_checks.knowledge.releases import DOCUMENTED, recorded
from comfy_checks.probes.python.live import KitchenComparison
from comfy_checks.repairs.refusal import Refused
from comfy_checks.topics.comfy_kitchen import unlock as kitchen
from tests.standin import make_comfyui

from . import wheels

SOURCE = """# 注释: if cuda_version < (13,):
try:
    note = "cuda_version < (13,)"
    if cuda_version < ( 13, ):  # 门槛 13
        ck.registry.disable("cuda")
except ImportError:
    pass"""


@pytest.mark.parametrize("release", [r for r in DOCUMENTED if recorded(r).kitchen_gate != "absent"])
def test_only_the_number_changes(release, tmp_path):
    old = (make_comfyui(tmp_path, release) / "comfy/quant_ops.py").read_bytes()
    assert kitchen.with_gate(old, 12) == old.replace(b"(13,)", b"(12,)") != old


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "gbk"])
def test_encoding_and_line_endings_are_kept(codec, ending):
    old = SOURCE.replace("\n", ending).encode(codec)
    assert kitchen.with_gate(old, 12) == old.replace(b"( 13, )", b"( 12, )")


def test_a_gate_on_the_line_of_the_byte_order_mark():
    old = codecs.BOM_UTF8 + b"if cuda_version < (0,):\n ck.registry.disable('cuda')\n"
    assert kitchen.with_gate(old, 13) == old.replace(b"(0,)", b"(13,)")


@pytest.mark.parametrize(
    "data",
    [
        SOURCE.encode("utf-16"),
        f"{SOURCE}\n{SOURCE}".encode(),
        SOURCE.replace("( 13, )", "MINIMUM").encode(),
        SOURCE.replace("try:", "try").encode(),
        b"",
    ],
    ids=["utf-16", "two gates", "a name", "no Python", "empty"],
)
def test_other_source_is_refused(data):
    with pytest.raises(Refused, match="not recognised"):
        kitchen.with_gate(data, 12)


def test_show_apply_twice_and_undo(make):
    install = make()
    install.gate.chmod(0o664)
    before, changed = install.tree(), install.gate.stat().st_mtime_ns
    assert install.listed() == ["kitchen-unlock"]
    status, shown = install.text("fix", "kitchen-unlock")
    assert status == 0
    order = [
        "cu130",
        "--enable-triton-backend",
        "Unsupported",
        "nvidia-cublas==13.*",
        "-if cuda_version < (13,):",
        "+if cuda_version < (12,):",
    ]
    assert sorted(order, key=shown.index) == order
    install.apply("kitchen-unlock", expect="refused")
    assert install.tree() == before
    assert not (install.root / ".comfy-checks").exists()

    install.apply("kitchen-unlock", "--force")
    after = install.tree()
    data, mode = before["comfy/quant_ops.py"]
    assert after == {**before, "comfy/quant_ops.py": (data.replace(b"(13,)", b"(12,)"), mode)}
    install.apply("kitchen-unlock", "--force", expect="needless")
    assert install.tree() == after

    install.undo()
    assert (install.tree(), install.gate.stat().st_mtime_ns) == (before, changed)
    install.undo(expect="needless")


_MATCH, _WRONG = Operation("apply_rope", "match"), Operation("quantize_nvfp4", "mismatch", 0.9)


@pytest.mark.parametrize(
    ("comparison", "said"),
    [
        (KitchenComparison("cuda", backends={"cuda": [_MATCH]}), None),
        (KitchenComparison("cuda", backends={"cuda": [_MATCH, _WRONG]}), "quantize_nvfp4: 0.9"),
        (KitchenComparison("cuda", backends={"cuda": [], "eager": [_MATCH]}), "does not run"),
        (
            KitchenComparison("cuda", failures={"cuda": Failure("crash", ["an assertion"], -6)}),
            "an assertion",
        ),
        (KitchenComparison("cuda", short_of_vram=True), "VRAM"),
        (KitchenComparison("cpu", backends={"cuda": [_MATCH]}), "no GPU"),
    ],
    ids=["match", "mismatch", "not loaded", "crash", "no room", "no GPU"],
)
def test_the_edit_waits_for_a_match_on_the_gpu(make, monkeypatch, comparison, said):
    install = make()
    monkeypatch.setattr(kitchen, "compare_kitchen", lambda target, runner: comparison)
    result = install.apply("kitchen-unlock", expect="refused" if said else "applied")
    assert (said or "done") in " ".join([result["summary"], *result["evidence"]])
    assert (b"(13,)" in install.gate.read_bytes()) == bool(said)


def test_force_does_not_edit_what_is_unknown_or_useless(make):
    install = make(wheels.torch("2.9.1+cpu"), wheels.kitchen())
    assert "without CUDA" in install.apply("kitchen-unlock", "--force", expect="refused")["summary"]
    install.gate.write_text(install.gate.read_text().replace("(13,)", "LEAST"))
    assert "not recognised" in install.apply("kitchen-unlock", "--force", expect="refused")["summary"]


def test_an_unlock_that_breaks_the_import_is_rolled_back(make):
    install = make()
    with install.gate.open("a") as source:
        source.write("assert ck.list_backends()['cuda']['disabled'], 'no such symbol'\n")
    before = install.tree()
    assert "no such symbol" in " ".join(
        install.apply("kitchen-unlock", "--force", expect="rolled-back")["evidence"]
    )
    assert install.tree() == before
    install.undo(expect="needless")


def test_the_three_hand_edits_are_restored(make, shelf):
    install = make()
    wheels.publish(wheels.kitchen(), shelf)
    registry, limits = (
        install.site / "comfy_kitchen" / n for n in ("registry.py", "backends/cuda/__init__.py")
    )
    registry.write_text(wheels.REGISTRY.replace("self._disabled.add(name)", "pass"))
    limits.write_text(wheels.LIMITS.replace("(10, 0)", "(8, 6)"))
    shipped = install.gate.read_bytes()
    install.gate.write_bytes(shipped.replace(b"(13,)", b"(0,)"))
    before = install.tree()
    assert install.listed() == ["kitchen-restore"]
    install.apply("kitchen-restore")
    assert (registry.read_text(), limits.read_text()) == (wheels.REGISTRY, wheels.LIMITS)
    assert install.gate.read_bytes() == shipped
    install.apply("kitchen-restore", expect="needless")
    install.undo()
    assert install.tree() == before


@pytest.mark.proves("kitchen.unlock-kept")
def test_the_doctor_knows_the_unlock_and_notices_an_update(make):
    install = make()
    updated = install.gate.read_bytes() + b"# a later release\n"
    install.apply("kitchen-unlock", "--force")
    statuses = {
        finding["check"]: finding["status"] for finding in install.run("doctor", "--quick")["findings"]
    }
    assert [statuses[f"kitchen.{name}"] for name in ("unlock-kept", "hand-edits", "cu130-gate")] == [
        "pass"
    ] * 3
    install.apply("kitchen-restore", expect="needless")

    install.gate.write_bytes(updated)
    assert install.status("kitchen.unlock-kept") == "warn"
    install.apply("kitchen-unlock", "--force")
    install.undo()
    assert install.gate.read_bytes() == updated
    assert install.status("kitchen.unlock-kept") == "skip"
