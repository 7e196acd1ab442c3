"""Everyday errors: real output of each, and what the structure of a log decides."""

import pytest
from everyday_cases import RECORDED
from log_cases import UNKNOWN
from log_samples import GOOD_RUN, HEALTHY, OOM, digest_of, failed_run, recorded

from comfy_checks.diagnosis import log_reading


def first(log):
    return log_reading.log_findings(digest_of(log))[0]


@pytest.mark.parametrize("name", RECORDED)
def test_real_output_names_its_problem(name):
    finding = first(recorded(name))
    assert (finding.problem, finding.subjects) == RECORDED[name]
    assert finding.status in ("fail", "warn")


def test_a_real_start_on_the_cpu_without_the_managers_package():
    assert {"manager-unavailable", "slow"} <= {hit.problem for hit in digest_of(recorded("database")).hits}


@pytest.mark.parametrize("name", ["invalid", "invalid-answer"])
def test_every_rejected_input_is_shown_with_its_node_and_reason(name):
    (hit,) = digest_of(recorded(name)).hits
    assert sorted(line.partition(" not in [")[0] for line in hit.lines) == [
        "ImageBlend: Required input is missing: image2",
        "ImageScaleBy: Value 99.0 bigger than max of 8.0: scale_by",
        "ImageScaleBy: Value not in list: upscale_method: 'cubic'",
        "LoadImage: Custom validation failed for node: image - Invalid image file: absent.png",
    ]


@pytest.mark.parametrize("name", ["six-models", "six-models-answer"])
def test_six_missing_models_are_six(name):
    assert len(first(recorded(name)).evidence) == 6


def test_a_hint_is_kept():
    hint = "HINT: This seems to be a Lora file"
    error = f"RuntimeError: ERROR: Could not detect model type of: a.safetensors\n{hint}"
    assert first(failed_run(error)).evidence[-1] == hint


@pytest.mark.parametrize(
    ("folder", "written"),
    [
        ("my-pack", "my-pack"),
        ("图 pack (1)", '"图 pack (1)"'),
        ("a&calc", None),
        ("$HOME", None),
        ("%CD%", None),
    ],
)
def test_a_folder_enters_a_command_only_as_plain_text(folder, written):
    finding = first(failed_run(UNKNOWN, f"custom_nodes/{folder}/nodes.py:run"))
    assert finding.subjects == (folder,)
    assert [c.partition("--node=")[2] for c in finding.commands if "disable-node" in c] == [written] * bool(
        written
    )
    assert "comfy-checks bisect --ask" in finding.commands


def test_an_error_that_later_runs_got_past_is_only_a_warning():
    assert (first(failed_run(OOM)).status, first(failed_run(OOM) + GOOD_RUN).status) == ("fail", "warn")


def test_a_log_that_ends_in_a_run_is_not_called_clean():
    assert first(HEALTHY + "got prompt\n").check == "log.run-unfinished"
