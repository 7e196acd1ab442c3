"""The doctor, with a log of the install's own that it cannot read whole."""

import pytest

from comfy_checks.logs import SIZE_LIMIT
from tests.standin import make_comfyui

GOOD = b"got prompt\nPrompt executed in 1.00 seconds\n"
FAILED = b"got prompt\n!!! Exception during processing !!! CUDA out of memory\n"


@pytest.fixture
def log(tmp_path):
    root = make_comfyui(tmp_path / "ComfyUI")
    (root / "user").mkdir(exist_ok=True)
    return root / "user" / "comfyui.log"


def log_finding(cli, log):
    run = cli("doctor", f"--comfyui={log.parents[1]}", "--quick", "--only=log", "--json")
    return next(finding for finding in run.json["findings"] if finding["check"] == "log.cause")


def write_long(log, end):
    with log.open("wb") as file:
        file.write(GOOD * 200)
        file.seek(SIZE_LIMIT)
        file.write(b"ComfyUI version: 0.31.0\n" + end)


def test_the_error_at_the_end_of_a_very_long_log_is_told(cli, log):
    write_long(log, FAILED)
    assert "oom.phase" in log_finding(cli, log)["summary"]


def test_a_very_long_log_never_passes(cli, log):
    write_long(log, GOOD)
    finding = log_finding(cli, log)
    assert (finding["status"], "only its end was read" in finding["summary"]) == ("skip", True)


def test_an_unreadable_log_is_not_called_absent(cli, log):
    log.write_bytes(b"PK\x03\x04")
    finding = log_finding(cli, log)
    assert (finding["status"], "was found, but it cannot be read" in finding["summary"]) == ("skip", True)
