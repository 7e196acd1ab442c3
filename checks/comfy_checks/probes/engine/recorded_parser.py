"""Parse a command line from recorded facts, as that release's own parser would."""

from __future__ import annotations

import argparse
import os
from pathlib import Path
from typing import Any

from ...evidence.facts import Flag, Parser
from ...evidence.install import ParsedFlags
from ..child.flags_probe import watch


def _directory(value: str) -> str:
    if not (value and Path(value).is_dir() and os.access(value, os.R_OK)):
        raise argparse.ArgumentTypeError(f"{value!r} is not a readable folder")
    return value


def _options(flag: Flag) -> dict[str, Any]:
    if flag.type == "switch":
        return {"action": "store_true"}
    convert = {"int": int, "float": float, "directory": _directory}.get(flag.type, str)
    return {
        "type": convert,
        "nargs": flag.nargs,
        "default": flag.default,
        "const": flag.const,
        "choices": flag.choices,
    }


def parse(facts: Parser, args: list[str]) -> ParsedFlags:
    parser = argparse.ArgumentParser(prog="main.py")
    groups: dict[str, Any] = {}
    for flag in facts.flags:
        if flag.group and flag.group not in groups:
            groups[flag.group] = parser.add_mutually_exclusive_group()
        groups.get(flag.group or "", parser).add_argument(flag.name, *flag.aliases, **_options(flag))

    with watch() as seen:
        parser.parse_args(args)
        for index, (name, values) in enumerate(seen.uses):
            rule = facts.find(name)
            if rule is None:
                continue
            if rule.first_value_choices and values and values[0] not in rule.first_value_choices:
                parser.error(
                    f"argument {name}: the first value must be one of {', '.join(rule.first_value_choices)}"
                )
            # A flag that checks its own values does so at each use; for others the last use counts.
            counts = rule.first_value_choices or name not in dict(seen.uses[index + 1 :])
            if counts and rule.max_values is not None and len(values) > rule.max_values:
                parser.error(f"argument {name}: at most {rule.max_values} values")

    given = dict(seen.uses)
    forced = any(name in given for name in facts.dynamic_forced_by)
    wanted = forced or (facts.dynamic_by_default and not any(name in given for name in facts.dynamic_off_by))
    return ParsedFlags(seen.error is None, seen.error, given, wanted and seen.error is None)
