"""Take secrets and prompts out of a snapshot, and secrets out of launch flags."""

from __future__ import annotations

import dataclasses
import itertools
import os
import re
from collections.abc import Callable, Mapping
from typing import Any

from ..core.secrets import REMOVED, SECRET_WORD, clean_flags, is_secret_flag, remove_secrets, without_values
from .facts import Parser
from .log import LogDigest
from .printed import line_filter
from .snapshot import Snapshot

_SECRET_NAME = re.compile(rf"(?:{SECRET_WORD}|(?:^|[_-])(?:key|auth|pass|pat)|[_-]pwd)$", re.I)
# The values of a log's hit, and the other fields of a log or a trial, that hold ids and names.
# Every other field is taken for text that ComfyUI printed.
_NAMED_VALUES = {"node_pack", "node", "module", "package", "file", "core_file", "model", "exception", "phase"}
_NAMED_FIELDS = {
    *("signature", "problem", "outcome", "source", "state", "kind", "name", "pack", "packs"),
    *("node_type", "stack", "obstacle", "unread", "left_out", "removed", "added"),
}


def map_strings(data: Any, change: Callable[[str], str]) -> Any:
    """A copy of JSON data or of a dataclass, as JSON data, with each string changed. Keys stay."""
    if isinstance(data, str):
        return change(data)
    if isinstance(data, dict):
        return {key: map_strings(value, change) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [map_strings(value, change) for value in data]
    if names := getattr(data, "__dataclass_fields__", None):
        return {name: map_strings(getattr(data, name), change) for name in names}
    return data


def secret_remover(args: list[str], env: Mapping[str, str] = os.environ) -> Callable[[str], str]:
    """A function that removes known token formats, and the values of secret flags and variables."""
    known = [value for name, value in env.items() if _SECRET_NAME.search(name)]
    known += clean_flags(args)[1]
    # Replacing a plain word or a path everywhere would damage the evidence.
    values = [v for v in known if len(v) >= 8 and not re.fullmatch(r"[a-z-]{0,15}|(/|[A-Za-z]:\\).*", v)]

    # A short value is recognised behind its flag.
    starts = [index for index, word in enumerate(args) if word.startswith("--")]
    flags = [args[start:end] for start, end in itertools.pairwise([*starts, len(args)])]
    spelt = {" ".join(words): " ".join(clean_flags(words)[0]) for words in flags if clean_flags(words)[1]}

    def remove(text: str) -> str:
        for typed, shown in spelt.items():
            text = text.replace(typed, shown)
        for value in sorted(values, key=len, reverse=True):
            text = text.replace(value, REMOVED)
        return remove_secrets(text)

    return remove


def shown_flags(words: list[str]) -> list[str]:
    """The launch flags without their secrets, since readers paste the doctor's output into forums."""
    return list(map(secret_remover(words, {}), clean_flags(words)[0]))


def shown_args(s: Snapshot) -> list[str]:
    return shown_flags(s.launch.args)


def hide_log_secrets(digest: LogDigest) -> None:
    """Remove the secrets from a log that is read without its install. It may hold the flags of its start."""
    flags = digest.banner.get("flags", "").split()
    remove = secret_remover(flags, {})
    digest.banner = map_strings(digest.banner, remove)
    for hit in digest.hits:
        hit.lines, hit.values = map_strings([hit.lines, hit.values], remove)


def _harmless_only(data: Any, keep: Callable[[str], str], field: str = "") -> Any:
    if isinstance(data, dict) and field not in ("banner", "backends", "running"):
        return {key: _harmless_only(value, keep, key) for key, value in data.items()}
    if isinstance(data, list):
        return [_harmless_only(value, keep, field) for value in data]
    return keep(data) if isinstance(data, str) and field not in _NAMED_FIELDS | _NAMED_VALUES else data


def _remove_printed(s: Snapshot, data: dict[str, Any]) -> None:
    hits = [hit for log in (s.log, s.trial and s.trial.log) if log for hit in log.hits]
    names = [name for hit in hits for key in _NAMED_VALUES for name in hit.values.get(key, "").split("\n")]
    names += [pack.name for pack in s.nodes or []] + [
        pack.name for pack in (s.trial.packs if s.trial else [])
    ]
    keep = line_filter(names, s.python.packages if s.python else ())
    data["log"], data["trial"] = _harmless_only([data["log"], data["trial"]], keep)
    workflow = data["workflow"] or {}
    if workflow.get("does_not_start"):
        workflow["unasked"] = map_strings(workflow["unasked"], keep)
    for node in workflow.get("missing_nodes") or []:
        node["error"] = map_strings(node["error"], keep)


def _remove_flag_values(s: Snapshot, data: dict[str, Any]) -> None:
    """Remove the values of secret flags, and of flags that ComfyUI does not know, which may be secret too."""
    parser = s.facts.parser if s.facts else None
    known = (
        [name for f in parser.flags for name in (f.name, *f.aliases)] if isinstance(parser, Parser) else []
    )

    def private(flag: str) -> bool:
        return is_secret_flag(flag) or (bool(known) and not any(name.startswith(flag) for name in known))

    data["launch"]["args"] = clean_flags(data["launch"]["args"], private)[0]
    if flags := data["flags"]:
        flags["error"] = flags["error"] and without_values(
            flags["error"], clean_flags(s.launch.args, private)[1]
        )
        flags["given"] |= {
            flag: [REMOVED] * len(values) for flag, values in flags["given"].items() if private(flag)
        }
    trial = data["trial"] or {}
    if (server := trial.get("running")) and server["args"]:
        server["args"] = clean_flags(server["args"], private)[0]
    for log in filter(None, (data["log"], trial.get("log"))):
        if line := log["banner"].get("flags"):
            log["banner"]["flags"] = " ".join(clean_flags(line.split(), private)[0])


def snapshot_data(s: Snapshot) -> dict[str, Any]:
    """A snapshot as JSON data that holds no secret and no prompt. Paths stay, since the findings name them."""
    s = dataclasses.replace(s, workflow=s.workflow and s.workflow.to_share())
    data: dict[str, Any] = map_strings(s, secret_remover(s.launch.args))
    _remove_flag_values(s, data)
    _remove_printed(s, data)
    return data
