import json
import os
import subprocess
import sys

import pytest

from comfy_checks.evidence.journal import Record
from comfy_checks.frontends.cli import main
from comfy_checks.probes.install import locate
from comfy_checks.repairs import changes
from comfy_checks.repairs.journal import Journal

from .installs import write


@pytest.mark.proves("repair.finished")
def test_the_doctor_sends_the_reader_to_undo_and_to_no_pip(install, capsys):
    write(install.root / "requirements.txt", "torch\nalembic\n")
    install.add("alembic", "1.16")
    journal, record = Journal(locate(install.root).install), Record("requirements")
    journal.open_stage()
    swaps = changes.prepare(
        journal, record, {(install.site / "alembic-1.16.dist-info/METADATA").resolve(): None}, []
    )
    changes.perform(journal, journal.begin(record), record, swaps)

    report = install.diagnose()
    (command,) = [command for finding in report.findings for command in finding.commands]
    assert (report.findings[0].check, report.ok, " undo " in command) == ("repair.finished", False, True)
    blocker, blocked = install.diagnose(only="requirements.installed").findings
    assert blocker.check == blocked.cause == "repair.finished"

    assert main(["undo", f"--comfyui={install.root}", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["outcome"] == "undone"
    report = install.diagnose()
    assert (report["repair.finished"].status, report["requirements.installed"].status) == ("pass", "pass")


@pytest.mark.skipif(os.name != "posix", reason="pastes a command into sh")
@pytest.mark.proves("requirements.leftovers")
def test_what_an_interrupted_pip_leaves_is_named_and_removed(install):
    install.add("timm", "1.0", code="")
    # pip's own first step of an uninstall, in a process that ends before the second.
    stash = "import os, sys, pip._internal.req.req_uninstall as r; s = r.StashedUninstallPathSet(); s.stash(sys.argv[1]); os._exit(0)"
    subprocess.run([sys.executable, "-c", stash, install.site / "timm"], check=True)
    found = install.diagnose(only="requirements.leftovers").findings[0]
    assert (found.status, found.subjects) == ("info", ("~imm",))
    subprocess.run(found.commands[0], shell=True, check=True)
    assert install.diagnose(only="requirements.leftovers").findings[0].status == "pass"
