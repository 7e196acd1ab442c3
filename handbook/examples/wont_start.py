"""Constructed faults for the wont-start article."""

from __future__ import annotations

from comfy_checks.evidence import contents as c
from comfy_checks.evidence import install as i
from comfy_checks.evidence.snapshot import Snapshot
from comfy_checks.topics.examples import OUTER, fault, set_log, there


@fault("python.starts")
def base_python_removed(s: Snapshot) -> None:
    base = r"C:\Program Files\Python312"
    there(s.install).kind = "venv"
    s.broken_python, s.missing_base_python = (
        OUTER + r"\ComfyUI\venv\Scripts\python.exe",
        f"{base} (Python 3.12.10)",
    )
    s.failures["python_probe.describe"] = i.Failure("crash", [rf"No Python at '{base}\python.exe'"], 103)


@fault("requirements.installed")
def code_updated_alone(s: Snapshot) -> None:
    packages = there(s.python).packages
    del packages["alembic"]
    packages["av"] = i.Package("14.2.0")


@fault("port.free")
def port_taken(s: Snapshot) -> None:
    s.ports = [c.Port("127.0.0.1", 8188, "taken", listener=c.Listener(9120, "python.exe"))]


@fault("database.opens", "warn")
def database_cut_short(s: Snapshot) -> None:
    s.database = c.Database("damaged", there(s.database).path, "database disk image is malformed")


@fault("log.cause")
def models_of_two_families(s: Snapshot) -> None:
    set_log(s, "got prompt", "RuntimeError: mat1 and mat2 shapes cannot be multiplied (154x2048 and 768x320)")


@fault("repair.finished")
def power_cut(s: Snapshot) -> None:
    s.unfinished_repairs = ["requirements"]
    del there(s.python).packages["alembic"]


@fault("requirements.leftovers", "info")
def upgraded_while_running(s: Snapshot) -> None:
    s.pip_leftovers = [there(s.python).site_packages + r"\~orch"]


def started_by_its_launcher(s: Snapshot) -> None:
    s.launch.test = i.LauncherTest(OUTER + r"\run_nvidia_gpu.bat", there(s.python).path)


@fault("launcher.runs", setup=started_by_its_launcher)
def curly_quotes_pasted(s: Snapshot) -> None:
    there(s.launch.test).fault = i.LauncherFault("quotes", line=1)
