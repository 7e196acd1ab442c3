"""Compare `flags --release` with a checkout's real parser, on seeded command lines."""

from __future__ import annotations

import random
from pathlib import Path

from comfy_checks.core.records import build
from comfy_checks.evidence.facts import Flag, Parser
from comfy_checks.evidence.install import ParsedFlags
from comfy_checks.knowledge.releases import flag_history
from comfy_checks.probes.engine import recorded_parser

from .extract import ask_parser

_BAD_VALUES = ["", "x", "1.5", "-1", "-x", "1,5", "1GB", "nan", "debug", "两", "a b", "/no/such/folder"]


def _good_value(flag: Flag, rng: random.Random, folder: Path) -> str:
    usual = {"int": ["0", "2", "300"], "float": ["0", "0.2", "4"], "directory": [str(folder)]}
    return str(rng.choice(flag.choices or flag.first_value_choices or usual.get(flag.type, ["name", "0,1"])))


def _flag_with_values(flag: Flag, rng: random.Random, folder: Path) -> list[str]:
    counts = {None: [1], "?": [0, 1], "*": [0, 1, 2, 3], "+": [1, 2]}.get(flag.nargs, [1])  # type: ignore[arg-type]
    count = 0 if flag.type == "switch" else rng.choice(counts)
    count = rng.randrange(3) if rng.random() < 0.08 else count
    values = [
        rng.choice(_BAD_VALUES) if rng.random() < 0.15 else _good_value(flag, rng, folder)
        for _ in range(count)
    ]
    name = flag.name[: rng.randrange(3, len(flag.name))] if rng.random() < 0.15 else flag.name
    return [f"{name}={values[0]}", *values[1:]] if values and rng.random() < 0.3 else [name, *values]


def seeded_lines(parser: Parser, folder: Path, count: int, seed: int = 0) -> list[list[str]]:
    """Mostly flags that interact, with abbreviations, `=` forms, bad values and flags of other releases."""
    rng = random.Random(seed)
    interacting = [
        f
        for f in parser.flags
        if f.type != "switch" or f.group == "--gpu-only" or "vram" in f.name or "cache" in f.name
    ]
    of_other_releases = [
        Flag(name, "switch") for name in flag_history()["flags"] if parser.find(name) is None
    ]
    lines = [_flag_with_values(flag, rng, folder) for flag in parser.flags]
    while len(lines) < count:
        pools = rng.choices(
            [interacting, parser.flags, of_other_releases or interacting], [12, 7, 1], k=rng.randrange(5)
        )
        lines.append([word for pool in pools for word in _flag_with_values(rng.choice(pool), rng, folder)])
    return lines


def disagreements(parser: Parser, checkout: Path, count: int = 600) -> tuple[list[str], int]:
    """The lines on which the two differ, and how many lines the real parser accepted."""
    lines = seeded_lines(parser, checkout, count)
    answers = ask_parser(checkout, "parse_many", lines=lines)
    if answers.failures:
        return [f"the real parser could not be run: {answers.failures}"], 0
    real = [build(ParsedFlags, answer) for answer in answers.results["flags_probe.parse_many"]]

    def verdict(flags: ParsedFlags) -> tuple[object, ...]:
        return flags.accepted, flags.dynamic_vram_requested, flags.given if flags.accepted else None

    wrong = [
        f"{line}: ComfyUI gives {theirs}, the recorded facts {ours}"
        for line, theirs in zip(lines, real, strict=True)
        if verdict(ours := recorded_parser.parse(parser, line)) != verdict(theirs)
    ]
    return wrong, sum(flags.accepted for flags in real)
