"""Reading a ComfyUI log: what went wrong, the main cause first.

This package knows no problem, signature or article. Every function is given a `RuleSet`.
"""

from __future__ import annotations

from pathlib import Path
from typing import BinaryIO

from ..core.i18n import _
from ..core.text import one_line
from ..evidence.log import LogDigest
from .findings import describe_banner, log_findings
from .lines import Cleaner
from .rules import RuleSet
from .scanner import Scanner
from .source import SIZE_LIMIT, blocks, refusal, unread_bytes
from .wrapping import unwrapped

__all__ = ["SIZE_LIMIT", "RuleSet", "describe_banner", "log_findings", "read_log"]


def read_log(
    rule_set: RuleSet, source: Path | BinaryIO, name: str | None = None, clean: Cleaner | None = None
) -> LogDigest:
    """Digest the last start in a log. Raises InputError for anything that is not a readable log."""
    name = one_line(name or (str(source) if isinstance(source, Path) else _("The input")))
    try:
        if not isinstance(source, Path):
            return _scan(Scanner(rule_set, clean), source, name)
        if source.is_dir():
            raise refusal("folder", name)
        with source.open("rb") as stream:
            return _scan(Scanner(rule_set, clean), stream, name, unread_bytes(source.stat().st_size))
    except (FileNotFoundError, NotADirectoryError):
        raise refusal("missing", name) from None
    except OSError as error:
        raise refusal("unreadable", name) from error


def _scan(scanner: Scanner, stream: BinaryIO, name: str, skip: int = 0) -> LogDigest:
    for block in unwrapped(blocks(stream, name, skip), scanner.parse):
        scanner.feed(block)
    digest = scanner.finish(name)
    if skip:
        digest.unread = "beginning"
        for hit in digest.hits:
            hit.line_number = 0
    return digest
