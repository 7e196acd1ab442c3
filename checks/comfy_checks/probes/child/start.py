"""Run the jobs of a request, noting each start and result at once so that a crash loses nothing."""

from __future__ import annotations

import faulthandler
import importlib
import json
import os
import sys
import traceback
from pathlib import Path
from typing import Any


def run_jobs(request: dict[str, Any]) -> None:
    """Run the jobs, then end the process."""
    package = Path(__file__).resolve().parent.name
    failed: set[str] = set()
    with Path(request["events"]).open("a", encoding="utf-8") as events:

        def note(**event: object) -> None:
            events.write(json.dumps(event) + "\n")
            events.flush()

        for job, needs in request["jobs"]:
            if failed.intersection(needs):
                failed.add(job)
                continue
            note(job=job)
            try:
                module, function = job.split(".")
                result = getattr(importlib.import_module(f"{package}.{module}"), function)(request)
                note(job=job, result=result)
            except (Exception, SystemExit) as error:
                failed.add(job)
                note(job=job, error="".join(traceback.format_exception_only(type(error), error)))
            # A job sets this when it leaves the process unfit for the next, as a CUDA error does.
            if request.get("spoiled"):
                note(job=job, spoiled=True)
                break
    # Tearing torch down is slow, and a thread that it left behind must not keep us waiting.
    os._exit(0)


def main() -> None:
    here = Path(__file__).resolve().parent
    # An embedded Python leaves the script's folder off the path, and others put it first.
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != here] + [str(here.parent)]
    faulthandler.enable(all_threads=False)
    run_jobs(json.loads(Path(sys.argv[1]).read_text("utf-8")))


if __name__ == "__main__":
    main()
