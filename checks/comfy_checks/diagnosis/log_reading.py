"""The log reader, given the topics' rules."""

from __future__ import annotations

from pathlib import Path
from typing import BinaryIO

from .. import logs
from ..core.findings import Finding
from ..evidence.log import LogDigest
from ..logs.lines import Cleaner
from ..logs.signature import Signature
from ..topics.signatures import comfyui_messages, rule_set
from .not_a_log import refuse_workflow

__all__ = ["by_id", "comfyui_messages", "describe_banner", "log_findings", "read_log", "signatures"]


def read_log(source: Path | BinaryIO, name: str | None = None, clean: Cleaner | None = None) -> LogDigest:
    """Digest the last start in a log. Raises InputError for anything that is not a readable log."""
    return logs.read_log(rule_set(), refuse_workflow(source), name, clean)


def log_findings(digest: LogDigest, log_option: str = "") -> list[Finding]:
    """One finding for each hit, in the hits' order. If none is an error or a warning, `log.clean` leads."""
    return logs.log_findings(rule_set(), digest, log_option)


def describe_banner(digest: LogDigest) -> list[tuple[str, str]]:
    """The facts that ComfyUI printed as it started, as label and value."""
    return logs.describe_banner(rule_set(), digest)


def signatures() -> tuple[Signature, ...]:
    """Every signature, in the order of the articles."""
    return rule_set().signatures


def by_id() -> dict[str, Signature]:
    return rule_set().by_id
