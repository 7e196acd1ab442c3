"""The service as a program with several threads calls it."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from comfy_checks import Cancelled, diagnose
from comfy_checks.evidence import store
from comfy_checks.service.bisect import bisect
from comfy_checks.service.repairs import Request, run_repair
from handbook.examples import examples
from tests.probes.interpreters import bare_python
from tests.trial.serving import eventually, make_serving


def test_each_thread_gets_its_own_language(tmp_path):
    saved = store.save(examples()["kitchen.cu130-gate"].failing(), tmp_path / "s.json")
    alone = {code: diagnose(snapshot=saved, lang=code).to_dict() for code in ("en", "zh")}
    together = threading.Barrier(2, timeout=60)

    def reports(code):
        together.wait()
        return [diagnose(snapshot=saved, lang=code).to_dict() for _ in range(15)]

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(reports, alone)) == [[report] * 15 for report in alone.values()]
    assert alone["en"] != alone["zh"]


@pytest.mark.skipif(os.name == "nt", reason="signal 0 would interrupt the process")
@pytest.mark.parametrize(("work", "options"), [(diagnose, {"start": True, "only": "start"}), (bisect, {})])
def test_cancelling_ends_a_trial_start(tmp_path, work, options):
    pid, cancel = tmp_path / "pid", threading.Event()
    hangs = (
        f"import os, pathlib, time; pathlib.Path({str(pid)!r}).write_text(str(os.getpid())); time.sleep(90)"
    )
    root = make_serving(tmp_path / "ComfyUI", packs={"hangs": hangs})
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(work, root, python=bare_python(), args="", cancel=cancel, **options)
        eventually(lambda: pid.exists() and pid.read_text())
        cancel.set()
        with pytest.raises(Cancelled):
            call.result(timeout=20)
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid.read_text()), 0)


def test_a_cancelled_repair_is_taken_back(tmp_path):
    root, cancel = make_serving(tmp_path / "ComfyUI", packs={"pack": ""}), threading.Event()
    pack = root / "custom_nodes/pack"

    def cancel_once_changed(text):
        if not pack.exists():
            cancel.set()

    where = {"comfyui": str(root), "python": str(bare_python()), "args": ""}
    request = Request(
        "disable-node", {"node": ["pack"]}, **where, progress=cancel_once_changed, cancel=cancel
    )
    with pytest.raises(Cancelled):
        run_repair(request, apply=True)
    assert pack.exists()
