"""Watch Triton pick its ptxas and its C compiler.

Its rules change between versions, so we observe them and do not copy them.
"""

from __future__ import annotations

import contextlib
import inspect
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import capture

_MODULE = "#include <Python.h>\nPyMODINIT_FUNC PyInit_probe(void) { return PyLong_FromLong(0); }\n"


@contextlib.contextmanager
def _recording_calls(owner: Any, method: str) -> Iterator[list[Any]]:
    """Collect the first argument of every call to a method."""
    seen: list[Any] = []
    original = getattr(owner, method)

    def spy(self: Any, *args: Any, **options: Any) -> Any:
        seen.extend(args[:1])
        return original(self, *args, **options)

    setattr(owner, method, spy)
    try:
        yield seen
    finally:
        setattr(owner, method, original)


def load(request: dict[str, Any]) -> str:
    import triton

    return str(triton.__version__)


def ptxas(request: dict[str, Any]) -> dict[str, Any]:
    import triton
    from triton.backends.nvidia import compiler

    def ask() -> Any:
        if hasattr(compiler, "get_ptxas"):
            return compiler.get_ptxas(
                *[request["arch"]][: len(inspect.signature(compiler.get_ptxas).parameters)]
            )
        return compiler._path_to_binary("ptxas")

    result: dict[str, Any] = {}
    # From 3.4 each tool is a descriptor that knows its variable; before that it was read from os.environ.
    knob = getattr(getattr(triton, "knobs", None), "env_nvidia_tool", None)
    with contextlib.ExitStack() as stack:
        commands = stack.enter_context(_recording_calls(subprocess.Popen, "__init__"))
        names = stack.enter_context(_recording_calls(type(os.environ), "__getitem__"))
        if knob:
            original = knob.__get__

            def get(self: Any, *args: Any) -> Any:
                names.append(self.key)
                return original(self, *args)

            knob.__get__ = get
            stack.callback(setattr, knob, "__get__", original)
        try:
            tool = ask()
            result["chosen"] = tool.path if hasattr(tool, "path") else tool[0]
        except Exception as error:
            result["error"] = f"{type(error).__name__}: {error}"

    if "chosen" in result and hasattr(compiler, "ptx_get_version"):
        try:
            compiler.ptx_get_version(tool.version if hasattr(tool, "version") else tool[1])
        except RuntimeError as error:
            result["refusal"] = str(error)

    variables = list(dict.fromkeys(name for name in names if name.startswith("TRITON_PTXAS")))
    name = "ptxas-blackwell" if any("BLACKWELL" in variable for variable in variables) else "ptxas"
    tried = [str(command[0]) for command in commands if command[0] and list(command[1:]) == ["--version"]]
    bundled = Path(compiler.__file__).parent / "bin" / (name + (".exe" if os.name == "nt" else ""))
    return {**result, "bundled": str(bundled), "tried": list(dict.fromkeys(tried)), "variables": variables}


def c_build(request: dict[str, Any]) -> dict[str, Any]:
    """Build a small C module in the way that Triton builds the launcher of each kernel."""
    from triton.runtime import build

    folder = tempfile.mkdtemp(dir=request["scratch"])
    source = Path(folder, "probe.c")
    source.write_text(_MODULE)
    required = [p for p in inspect.signature(build._build).parameters.values() if p.default is p.empty]
    lists: list[list[str]] = [[] for _ in required[3:]]
    error = None
    with capture.output() as printed, _recording_calls(subprocess.Popen, "__init__") as commands:
        try:
            build._build("probe", str(source), folder, *lists)
        except subprocess.CalledProcessError as caught:
            output = caught.output or caught.stderr or ""
            output = output.decode(errors="replace") if isinstance(output, bytes) else output
            error = [*output.splitlines(), f"exit status {caught.returncode}"]
        except Exception as caught:
            error = [f"{type(caught).__name__}: {caught}"]
    compiler = str(commands[-1][0]) if commands else None
    return {"compiler": compiler, "error": [*printed[:5], *error[-6:]] if error else []}
