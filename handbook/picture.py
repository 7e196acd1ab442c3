"""Draw the README's picture from the doctor's real output on an install."""

from __future__ import annotations

import io
import re
import sys

from rich.console import Console

from comfy_checks import diagnose
from comfy_checks.frontends.output import terminal

from .notebooks import DOCS


def main(comfyui: str) -> None:
    report = diagnose(comfyui, lang="en")
    console = Console(record=True, width=100, file=io.StringIO(), force_terminal=True)
    terminal.show_rows(console, report.rows)
    terminal.show_findings(console, report.findings, everything=False)
    picture = console.export_svg(title="comfy-checks doctor")
    # rich would have the picture load its font from another host.
    (DOCS / "doctor.svg").write_bytes(re.sub(r"@font-face \{.*?\}", "", picture, flags=re.S).encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
