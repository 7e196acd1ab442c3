"""Name the cause of the error in a log, with no install at hand."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ..core.files import reader_path
from ..core.findings import Finding
from ..core.i18n import _
from ..core.quoting import quote
from ..core.steps import Command
from ..diagnosis.log_reading import describe_banner, log_findings, read_log
from ..evidence.redact import hide_log_secrets
from ..logs.findings import MESSAGES
from ..probes.machine.host import current_shell
from . import program


def _runnable(finding: Finding) -> Finding:
    """The same finding, with commands that start this program as the reader has it."""
    steps = (
        replace(step, command=Command(program.runnable(step.command)).running(*step.command.own_words))
        if step.command
        else step
        for step in finding.steps
    )
    return replace(finding, steps=tuple(steps))


class LogReport(NamedTuple):
    findings: list[Finding]
    # What ComfyUI printed as it started: by name, and as labels and values.
    banner: dict[str, str]
    rows: list[tuple[str, str]]
    starts: int
    # It says that only the last of several starts was read.
    note: str | None


def diagnose_log(source: str | BinaryIO) -> LogReport:
    """Read a log from the file with this name, or from a stream."""
    log = reader_path(source) if isinstance(source, str) else source
    digest = read_log(log)
    hide_log_secrets(digest)
    # A pipe cannot be read a second time, so the doctor is not told of it.
    option = (
        quote(f"--log={log.resolve()}", current_shell()) if isinstance(log, Path) and log.is_file() else ""
    )
    findings = [_runnable(finding) for finding in log_findings(digest, option)]
    note = _(MESSAGES["starts"], count=digest.starts) if digest.starts > 1 and digest.hits else None
    return LogReport(findings, digest.banner, describe_banner(digest), digest.starts, note)
