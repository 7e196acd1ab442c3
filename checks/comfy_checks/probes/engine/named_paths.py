"""The paths that ComfyUI's flags and variables name, read as its own process would read them."""

from __future__ import annotations

import os
import re
import string
from collections.abc import Mapping
from pathlib import Path

from .probe import ProbeContext


def home_of(env: Mapping[str, str]) -> str:
    return env.get("USERPROFILE" if os.name == "nt" else "HOME") or os.path.expanduser("~")  # noqa: PTH111


def expand_percent(text: str, env: Mapping[str, str]) -> str:
    """Expand %NAME% in a setting. Unlike a batch file, Python and Windows leave an unknown name as it is."""
    return re.sub(r"%([^%\n]*)%", lambda m: env.get(m[1].upper(), m[0]) if m[1] else "%", text)


def expand(path: str, env: Mapping[str, str]) -> str:
    """`expanduser` and `expandvars`, with this environment in place of our own."""
    path = os.path.expanduser(re.sub(r"^~(?=$|[\\/])", lambda _tilde: home_of(env), path))  # noqa: PTH111
    path = string.Template(path).safe_substitute(env)
    return expand_percent(path, env) if os.name == "nt" else path


def from_start(ctx: ProbeContext, path: str) -> Path:
    """Make a path absolute, from the folder in which ComfyUI is started."""
    return (ctx.target.folder or Path.cwd()) / path


def data_folder(ctx: ProbeContext, name: str) -> Path:
    """The folder "models", "output" or "user", wherever its flag has moved it."""
    assert ctx.s.install is not None
    given = ctx.s.recognised.get(f"--{name}-directory")
    return from_start(ctx, given[0]) if given else Path(ctx.s.install.base, name)


def hub_path(ctx: ProbeContext, name: str, *variables: str) -> Path:
    """Find a path of huggingface_hub's: what the first of the variables names, or else `name` in its folder."""
    env = ctx.target.env
    home = env.get("HF_HOME") or f"{env.get('XDG_CACHE_HOME') or '~/.cache'}/huggingface"
    named = next(filter(None, map(env.get, variables)), f"{home}/{name}")
    return from_start(ctx, expand(named, env))
