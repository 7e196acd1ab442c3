"""Compare what a Triton compiles with the record that the doctor's advice and the article's table follow."""

import json
import os
from pathlib import Path

from filelock import FileLock

from comfy_checks.knowledge import kernels

PROGRAM = Path(__file__).with_name("compile_kernels.py")
TARGETS = ("75", "86", "89", "90", "120")
RECORD = Path(kernels.__file__).with_name("kernels.json")


def assert_as_recorded(printed):
    """Compare the output of compile_kernels.py with the record, which HANDBOOK_RECORD=1 rewrites first."""
    seen = json.loads(printed.strip().splitlines()[-1])
    assert not seen.pop("missed"), "comfy-kitchen has a kernel that compile_kernels.py does not reach"
    name = f"{seen.pop('package')}=={seen.pop('version')}"
    if os.environ.get("HANDBOOK_RECORD") == "1":
        with FileLock(Path(os.environ["HANDBOOK_LAB"], "kernels.lock")):
            record = {**json.loads(RECORD.read_text("utf-8")), name: seen}
            RECORD.write_bytes(json.dumps(dict(sorted(record.items())), indent=1).encode() + b"\n")
    recorded = json.loads(RECORD.read_text("utf-8")).get(name)
    assert seen == recorded, f"{name} differs from {RECORD.name}. Record it again with HANDBOOK_RECORD=1."
