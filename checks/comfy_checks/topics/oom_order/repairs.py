"""A copy of the launcher without the flags that ComfyUI rejects or that mislead."""

from __future__ import annotations

import dataclasses
import itertools
import os
import re
from collections.abc import Mapping
from pathlib import Path

from ...core.i18n import N_, _
from ...core.text import decode, guess_encoding
from ...evidence import required
from ...evidence.facts import Parser
from ...evidence.redact import secret_remover, shown_flags
from ...evidence.snapshot import Snapshot
from ...probes.engine import recorded_parser
from ...probes.install.launchers import read_launcher
from ...repairs.plan import Edit, Examination, Needless, Plan, Repair
from ...repairs.refusal import Refused
from .flags import effects
from .predict import number

# A flag with its values, as the script has it and as it should be.
_Change = tuple[list[str], list[str]]
_DASHES = "-\u2010-\u2015\u2212\uff0d"


def _groups(args: list[str]) -> list[list[str]]:
    groups: list[list[str]] = []
    for word in args:
        if not groups or re.match(rf"[{_DASHES}]+[A-Za-z]", word):
            groups.append([])
        groups[-1].append(word)
    return groups


def _accepted(parser: Parser, groups: list[list[str]]) -> list[list[str]]:
    """Each group with plain hyphens, less what is unknown or conflicts with an earlier flag."""
    kept: list[list[str]] = []
    for group in groups:
        words = [re.sub(rf"^[{_DASHES}]+(?=[A-Za-z])", "--", group[0]), *group[1:]]
        while words and (error := recorded_parser.parse(parser, [*itertools.chain(*kept), *words]).error):
            if not re.search("^unrecognized arguments|not allowed with", error):
                raise Refused(_("Only you can tell what this flag should be."), [error])
            words = words[:-1] if error.startswith("unrecognized") else []
        kept.append(words)
    return kept


def corrections(s: Snapshot) -> list[_Change]:
    known = required.facts(s).parser
    if not isinstance(known, Parser):
        raise Refused(_("This install's flag parser could not be run."))
    # A folder may be relative to the launcher. The install's own parser judges the finished copy.
    flags = [dataclasses.replace(f, type="str") if f.type == "directory" else f for f in known.flags]
    parser = dataclasses.replace(known, flags=flags)
    groups = _groups(s.launch.args)
    kept = _accepted(parser, groups)
    while True:
        trial = dataclasses.replace(s, flags=recorded_parser.parse(parser, list(itertools.chain(*kept))))
        bad = {effect.flag for effect in effects(trial) if effect.status == "warn"}
        bad |= {"--cache-lru"} if (number(trial, "--cache-lru") or 0) > 0 else set()
        fewer = [
            [] if bad.intersection(recorded_parser.parse(parser, words).given) else words for words in kept
        ]
        if fewer == kept:
            return list(zip(groups, kept, strict=True))
        kept = fewer


def _rewritten(path: Path, data: bytes, changes: list[_Change], env: Mapping[str, str]) -> bytes:
    """Try each place where a flag is written, until the script reads as it should."""
    codec = guess_encoding(data)
    # These codecs keep the byte order and its mark as they are.
    order = "-be" if data.startswith((b"\xfe\xff", b"\0\0\xfe\xff")) else "-le"
    codec = {"utf-8-sig": "utf-8", "utf-16": f"utf-16{order}", "utf-32": f"utf-32{order}"}.get(codec, codec)
    errors = "surrogatepass" if codec.startswith(("utf-16", "utf-32")) else "surrogateescape"
    by_hand = Refused(_("The flags in {path} cannot be changed safely. Edit it by hand.", path=path))
    try:
        text = data.decode(codec, errors)
        if text.encode(codec, errors) != data:
            raise by_hand
    except UnicodeError as error:
        raise by_hand from error

    def reads_as(candidate: str) -> list[str] | None:
        script = read_launcher(path, env, decode(candidate.encode(codec, errors)))
        return script.args if script and not script.unread else None

    for index, (old, new) in enumerate(changes):
        if old == new:
            continue
        done, rest = changes[: index + 1], changes[index + 1 :]
        wanted = [word for c in done for word in c[1]] + [word for c in rest for word in c[0]]
        spelt = (rf"""("{word}"|'{word}'|{word})""" for word in map(re.escape, old))
        candidates = (
            text[: m.start()] + (m[1] + _respelt(m.groups()[1:], old, new) if new else "") + text[m.end() :]
            for m in re.finditer(r"([ \t]*)" + r"[ \t]+".join(spelt) + r"(?![\w.=-])", text)
        )
        if (better := next((c for c in candidates if reads_as(c) == wanted), None)) is None:
            raise by_hand
        text = better
    return text.encode(codec, errors)


def _respelt(written: tuple[str, ...], old: list[str], new: list[str]) -> str:
    return " ".join(spelt.replace(was, word) for spelt, was, word in zip(written, old, new, strict=False))


def _has_script(s: Snapshot) -> bool:
    return s.path(s.launch.source or "").suffix.lower() in (".bat", ".cmd", ".sh", ".ps1")


def _still_misleading(s: Snapshot) -> list[str]:
    """This covers oom.reserve and kitchen.triton-backend, which need not pass once their flags are gone."""
    return [f"{effect.flag} {effect.text}" for effect in effects(s) if effect.status == "warn"]


def corrected_copy(examined: Examination) -> Plan:
    s = examined.s
    source = s.path(s.launch.source or "")
    if s.launch.unread:
        raise Refused(required.why_unknown(s.launch.unread))
    if s.launch.source == "process":
        raise Refused(_("The running ComfyUI has other flags than any launcher. Close it, and try again."))
    if not _has_script(s):
        raise Refused(_("No launcher script was found. Change the flags where you start ComfyUI."))
    changes = corrections(s)
    if all(old == new for old, new in changes):
        if s.flags and not s.flags.accepted:
            raise Refused(
                _("Only you can tell what this flag should be."),
                [secret_remover(s.launch.args, {})(s.flags.error or "")],
            )
        raise Needless(_("The flags in {path} need no change.", path=source))
    plan = Plan(checks=["flags.accepted", "flags.effects", "oom.cache"], faults=_still_misleading)
    plan.steps = [
        _("{old} becomes {new}.", old=" ".join(shown_flags(old)), new=" ".join(shown_flags(new)))
        if new
        else _("The copy leaves out {flag}.", flag=" ".join(shown_flags(old)))
        for old, new in changes
        if old != new
    ]
    if examined.target:
        path = Path(os.path.realpath(source.parent), source.name)
        old = path.read_bytes()
        new = _rewritten(path, old, changes, examined.target.env)
        for count in itertools.count(1):
            copy = path.with_stem(f"{path.stem}_fixed{count if count > 1 else ''}")
            if copy.is_file() and copy.read_bytes() == new:
                raise Needless(_("Start ComfyUI with {path}.", path=copy))
            if not os.path.lexists(copy):
                break
        plan.edits, plan.launcher = [Edit(copy, path, old, new)], copy
        plan.afterwards = [_("Start ComfyUI with {path}.", path=copy)]
    return plan


REPAIRS = (Repair("launch-flags", N_("Write a corrected copy of the launcher"), corrected_copy, _has_script),)
