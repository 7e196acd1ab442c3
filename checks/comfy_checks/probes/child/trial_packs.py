"""Watch each node pack as it loads in a trial start."""

from __future__ import annotations

import contextlib
import importlib.util
import inspect
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from .trial_notes import Notes

# Each node has one of these methods.
_NODE_METHODS = {"INPUT_TYPES", "define_schema"}


def _defines_nodes(code: CodeType) -> bool:
    inner = (value for value in code.co_consts if isinstance(value, CodeType))
    return code.co_name in _NODE_METHODS or any(map(_defines_nodes, inner))


class PackWatch:
    """Notes whether each pack loaded, which nodes it added, and which of its files with nodes failed to import."""

    def __init__(self, notes: Notes) -> None:
        self.notes = notes
        self._folder: Path | None = None
        # The modules of the loading pack that define nodes, each with its file.
        self._modules: dict[str, str] = {}

    def executes(self, code: object) -> None:
        """Note a module of the loading pack that is about to run, if it defines nodes."""
        if self._folder and isinstance(code, CodeType) and self._folder in Path(code.co_filename).parents:
            name, module = list(sys.modules.items())[-1]
            if getattr(module, "__file__", None) == code.co_filename and _defines_nodes(code):
                self._modules[name] = Path(code.co_filename).relative_to(self._folder).as_posix()

    @contextlib.contextmanager
    def _loading(self, path: str, known: dict[str, Any]) -> Iterator[dict[str, object]]:
        before, self._folder, self._modules = set(known), Path(path), {}
        with self.notes.pack(path, "import") as outcome:
            yield outcome
            outcome["nodes"] = [name for name in known if name not in before and isinstance(name, str)]
            # Python takes a module off its list again if the import fails.
            imported = {file for name, file in self._modules.items() if name in sys.modules}
            outcome["left_out"] = sorted(set(self._modules.values()) - imported)
        self._folder = None

    def watch_loader(self, nodes: ModuleType) -> None:
        load = getattr(nodes, "load_custom_node", None)
        if load is None:
            return

        def watching(path: str, values: tuple[Any, ...], named: dict[str, Any]) -> Any:
            parent = named.get("module_parent", values[1] if len(values) > 1 else "custom_nodes")
            if parent == "custom_nodes" and self.notes.loading is None:
                return self._loading(path, nodes.NODE_CLASS_MAPPINGS)
            return contextlib.nullcontext({})

        async def load_awaited(module_path: str, *values: Any, **named: Any) -> Any:
            with watching(module_path, values, named) as outcome:
                outcome["loaded"] = bool(result := await load(module_path, *values, **named))
            return result

        def load_directly(module_path: str, *values: Any, **named: Any) -> Any:
            with watching(module_path, values, named) as outcome:
                outcome["loaded"] = bool(result := load(module_path, *values, **named))
            return result

        vars(nodes)["load_custom_node"] = load_awaited if inspect.iscoroutinefunction(load) else load_directly
        self.notes.add("watching")


def watch_prestartup_scripts(notes: Notes) -> None:
    make_spec = importlib.util.spec_from_file_location

    def spec_from_file_location(name: str, location: Any = None, **named: Any) -> Any:
        spec: Any = make_spec(name, location, **named)
        if spec and notes.loading is None and Path(str(location)).name == "prestartup_script.py":
            execute = spec.loader.exec_module

            def exec_module(module: ModuleType) -> None:
                failure = None
                with notes.pack(str(Path(location).parent), "prestartup") as outcome:
                    try:
                        execute(module)
                    except Exception as error:
                        failure, outcome["error"] = error, f"{type(error).__name__}: {error}"
                if failure:
                    raise failure

            spec.loader.exec_module = exec_module
        return spec

    vars(importlib.util)["spec_from_file_location"] = spec_from_file_location
