"""Hand edits in an installed comfy-kitchen, found by the hashes its installer recorded."""

from __future__ import annotations

import ast
import base64
import csv
import hashlib
import re
from pathlib import Path

from ...core.text import decode, read_text
from ...evidence.install import KitchenEdit
from ..engine.probe import ProbeContext
from ..system.python_source import parse_source


def _changed(path: Path, recorded: str) -> bool:
    """Whether a file differs from its recorded hash, in more than line endings or a byte-order mark."""
    algorithm, _, digest = recorded.partition("=")
    if algorithm not in hashlib.algorithms_guaranteed or not path.is_file():
        return False

    def differs(form: bytes) -> bool:
        return base64.urlsafe_b64encode(hashlib.new(algorithm, form).digest()).rstrip(b"=").decode() != digest

    try:
        data = path.read_bytes()
    except OSError:
        return False
    return differs(data) and all(differs(decode(data).replace("\n", end).encode()) for end in ("\n", "\r\n"))


def _adds_a_fixed_dll_folder(call: ast.Call) -> bool:
    fixed = any(isinstance(argument, ast.Constant) for argument in call.args)
    return fixed and getattr(call.func, "attr", "") == "add_dll_directory"


def _classify(path: Path) -> list[KitchenEdit]:
    edits = []
    for node in ast.walk(parse_source(read_text(path) or "")):
        if isinstance(node, ast.FunctionDef) and path.name == "registry.py":
            uses_set = any(isinstance(n, ast.Attribute) and n.attr == "_disabled" for n in ast.walk(node))
            if node.name == "disable" and not uses_set:
                edits.append(KitchenEdit("disable-emptied", str(path)))
            elif node.name in ("is_available", "list_backends") and not uses_set:
                edits.append(KitchenEdit("disabled-ignored", str(path)))
        elif isinstance(node, ast.Assign) and "'scaled_mm_nvfp4'" in ast.unparse(node.targets[0]):
            if re.search(r"min_compute_capability=\(\d,", ast.unparse(node.value)):
                edits.append(KitchenEdit("fp4-limit", str(path)))
        elif isinstance(node, ast.Call) and _adds_a_fixed_dll_folder(node):
            edits.append(KitchenEdit("dll-directory", str(path)))
    return list({edit.kind: edit for edit in edits}.values()) or [KitchenEdit("other", str(path))]


def find_edits(site_packages: Path) -> list[KitchenEdit] | None:
    """List the edited files of comfy-kitchen. None if there is no record to compare with."""
    record = next(filter(None, map(read_text, site_packages.glob("comfy_kitchen-*.dist-info/RECORD"))), "")
    rows = [row for row in csv.reader(record.splitlines()) if len(row) == 3 and row[0].endswith(".py")]
    if not rows:
        return None
    return [
        edit
        for name, digest, _ in rows
        if _changed(site_packages / name, digest)
        for edit in _classify(site_packages / name)
    ]


def probe(ctx: ProbeContext) -> None:
    if ctx.s.python:
        ctx.s.kitchen_edits = find_edits(Path(ctx.s.python.site_packages))
