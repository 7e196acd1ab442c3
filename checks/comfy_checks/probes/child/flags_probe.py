"""Ask ComfyUI's own comfy/cli_args.py, which needs only the standard library."""

from __future__ import annotations

import argparse
import contextlib
import enum
import importlib
import io
import os
import runpy
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_MOST_VALUES_TRIED = 6


class ParseRecord:
    def __init__(self) -> None:
        self.uses: list[tuple[str, list[str]]] = []
        self.error: str | None = None


@contextlib.contextmanager
def watch() -> Iterator[ParseRecord]:
    """Note each flag that argparse resolves, and turn its exit into `error`."""
    seen = ParseRecord()
    original = argparse.ArgumentParser._get_values

    def spy(parser: argparse.ArgumentParser, action: argparse.Action, values: list[str]) -> Any:
        if action.option_strings:
            seen.uses.append(
                (max(action.option_strings, key=lambda name: name.startswith("--")), list(values))
            )
        return original(parser, action, values)

    printed = io.StringIO()
    setattr(argparse.ArgumentParser, "_get_values", spy)  # noqa: B010
    try:
        with contextlib.redirect_stderr(printed), contextlib.redirect_stdout(printed):
            yield seen
    except SystemExit as stop:
        if stop.code:
            seen.error = printed.getvalue().split(": error: ", 1)[-1].strip()
    finally:
        setattr(argparse.ArgumentParser, "_get_values", original)  # noqa: B010


def _load(root: str, args: list[str]) -> Any:
    """Import the parser afresh, as main.py does."""
    if root not in sys.path:
        sys.path.insert(0, root)
    sys.modules.pop("comfy.cli_args", None)
    sys.argv = ["main.py", *args]
    options = importlib.import_module("comfy.options")
    options.enable_args_parsing()
    return importlib.import_module("comfy.cli_args")


def _dynamic_vram_requested(module: Any) -> bool:
    return bool(getattr(module, "enables_dynamic_vram", bool)())


def _try(root: str, args: list[str]) -> dict[str, Any]:
    requested, assets_disabled = False, None
    with watch() as seen:
        requested = _dynamic_vram_requested(module := _load(root, args))
        assets_disabled = getattr(module.args, "disable_assets", None)
    return {
        "accepted": seen.error is None,
        "error": seen.error,
        "given": dict(seen.uses),
        "dynamic_vram_requested": requested,
        "assets_disabled": assets_disabled,
    }


@contextlib.contextmanager
def _working_folder(path: str) -> Iterator[None]:
    previous = os.getcwd()  # noqa: PTH109
    os.chdir(path)
    try:
        yield
    finally:
        os.chdir(previous)


def parse(request: dict[str, Any]) -> dict[str, Any]:
    with _working_folder(request.get("cwd") or request["root"]):
        return _try(request["root"], request["args"])


def parse_many(request: dict[str, Any]) -> list[dict[str, Any]]:
    return [_try(request["root"], args) for args in request["lines"]]


def apply(request: dict[str, Any]) -> None:
    """Leave comfy.cli_args and the visible GPUs as main.py would before it imports torch."""
    if not request["root"]:
        return
    if "comfy.cli_args" not in sys.modules and (
        not parse(request)["accepted"] or "comfy.cli_args" not in sys.modules
    ):
        _load(request["root"], [])
    args = sys.modules["comfy.cli_args"].args
    if (first := getattr(args, "default_device", None)) is not None:
        os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(map(str, sorted(range(32), key=lambda n: n != first)))
    if getattr(args, "cuda_device", None) not in (None, "all"):
        os.environ["CUDA_VISIBLE_DEVICES"] = str(args.cuda_device)


def apply_with_allocator(request: dict[str, Any]) -> None:
    """Do as `apply`, then run ComfyUI's own cuda_malloc.py, which chooses torch's allocator."""
    apply(request)
    if request["root"] and (chooser := Path(request["root"], "cuda_malloc.py")).is_file():
        runpy.run_path(str(chooser), run_name="cuda_malloc")


def _json_value(value: Any, root: str) -> Any:
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, (list, tuple)):
        return [_json_value(item, root) for item in value]
    if isinstance(value, str) and root in value:
        return value.replace(root, "<ComfyUI>").replace("\\", "/")
    return value if isinstance(value, (str, int, float, type(None))) else "unknown"


def _describe_flag(action: argparse.Action, root: str) -> dict[str, Any]:
    kind: Any = action.type
    choices = list(action.choices) if action.choices else None
    if isinstance(kind, type) and issubclass(kind, enum.Enum):
        kind, choices = str, [member.value for member in kind]
    names = {None: "str", "str": "str", "int": "int", "float": "float", "is_valid_directory": "directory"}
    name = max(action.option_strings, key=lambda name: name.startswith("--"))
    switch = action.nargs == 0
    return {
        "name": name,
        "aliases": [alias for alias in action.option_strings if alias != name],
        "type": "switch" if switch else names.get(getattr(kind, "__name__", kind and "?"), "unknown"),
        "nargs": None if switch else action.nargs,
        "default": _json_value(action.default, root),
        "const": None if switch else _json_value(action.const, root),
        "choices": _json_value(choices, root),
    }


def describe(request: dict[str, Any]) -> dict[str, Any]:
    """Every flag, and what each switch does to the request for dynamic VRAM."""
    root = request["root"]
    module = _load(root, [])
    actions = [a for a in module.parser._actions if a.option_strings and a.dest != "help"]
    flags = {action: _describe_flag(action, root) for action in actions}
    for group in module.parser._mutually_exclusive_groups:
        for action in group._group_actions:
            flags[action]["group"] = flags[group._group_actions[0]]["name"]

    def requested_with(*switches: argparse.Action) -> bool:
        saved = dict(vars(module.args))
        vars(module.args).update({switch.dest: switch.const for switch in switches})
        answer = _dynamic_vram_requested(module)
        vars(module.args).update(saved)
        return answer

    switches = [action for action in actions if action.nargs == 0]
    by_default = requested_with()
    off = [switch for switch in switches if by_default and not requested_with(switch)]
    forced = [s for s in switches if (off or not by_default) and requested_with(*off, s)]
    sys.modules.pop("comfy.cli_args")
    return {
        "flags": list(flags.values()),
        "dynamic_by_default": by_default,
        "dynamic_off_by": [flags[switch]["name"] for switch in off],
        "dynamic_forced_by": [flags[switch]["name"] for switch in forced],
    }


def describe_fully(request: dict[str, Any]) -> dict[str, Any]:
    """Also find, by trying, the limits that code beyond argparse puts on a flag's values."""
    root = request["root"]
    description = describe(request)
    constants = [v for v in vars(_load(root, [])).values() if isinstance(v, (list, tuple))]
    words = [word for constant in constants for word in constant if isinstance(word, str)]

    def accepts(*args: str) -> bool:
        return bool(_try(root, list(args))["accepted"])

    for flag in description["flags"]:
        if flag["nargs"] not in ("*", "+") or flag["type"] in ("directory", "unknown"):
            continue
        sample = str(flag["choices"][0]) if flag["choices"] else "1"
        if not accepts(flag["name"], sample):
            flag["first_value_choices"] = [word for word in words if accepts(flag["name"], word)] or None
            if not flag["first_value_choices"]:
                flag["type"] = "unknown"
                continue
            sample = flag["first_value_choices"][0]
        refused = [n for n in range(2, _MOST_VALUES_TRIED) if not accepts(flag["name"], *[sample] * n)]
        flag["max_values"] = refused[0] - 1 if refused else None
    return description
