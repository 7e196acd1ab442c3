"""The script of a trial start. It becomes ComfyUI's server, so it cannot be a job of start.py."""

from __future__ import annotations

import importlib
import json
import sys
from pathlib import Path


def main() -> None:
    here, folder = Path(__file__).resolve().parent, Path(sys.argv[1])
    request = json.loads((folder / "request.json").read_text("utf-8"))
    # main.py's folder takes the place of this script's, which an embedded Python leaves off the path.
    root = str(Path(request["main"]).absolute().parent)
    sys.path[:] = [root if Path(entry).resolve() == here else entry for entry in sys.path]
    sys.path.append(str(here.parent))
    importlib.import_module(f"{here.name}.trial_run").run(folder, request)


if __name__ == "__main__":
    main()
