"""Write a release's facts, or the flag history, into the package."""

from __future__ import annotations

import argparse
import json
import re
import sys
from pathlib import Path

from comfy_checks.core.errors import InputError
from comfy_checks.core.files import write_output
from comfy_checks.knowledge import releases

from .extract import dumps, record
from .history import record_history

RECORDED = Path(releases.__file__).parent / "recorded"


def _write(checkout: Path, commit: str | None, history: bool, folder: Path) -> Path:
    if commit and not re.fullmatch("[0-9a-f]{40}", commit):
        raise InputError("--commit needs all 40 digits of a commit.")
    if history:
        newest = commit or releases.recorded(releases.DOCUMENTED[-1]).commit
        name, text = "flag-history", json.dumps(record_history(checkout, newest), indent=1) + "\n"
    else:
        facts = record(checkout, commit)
        if facts.version == "unknown":
            raise InputError(f"{checkout} names no version in comfyui_version.py.")
        name, text = facts.version, dumps(facts)
        for field in (field for field, value in vars(facts).items() if value == "unknown"):
            print(f"{field}: unknown")
    write_output(folder / f"{name}.json", text)
    return folder / f"{name}.json"


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="nox -s record --", description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--commit", help="the commit of an export that has no .git")
    parser.add_argument("--history", action="store_true", help="read every version commit of this repository")
    parser.add_argument("--into", type=Path, default=RECORDED, help="the folder to write to")
    options = parser.parse_args(argv)
    try:
        print("Wrote", _write(options.checkout, options.commit, options.history, options.into))
    except InputError as error:
        print(error, file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
