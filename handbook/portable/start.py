"""The archive's entry point."""

import sys

if __name__ == "__main__":
    # This may be ComfyUI's own Python, where nothing must be left behind.
    sys.dont_write_bytecode = True
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.stderr.write("comfy-checks needs Python 3.10 or newer.\n")
        raise SystemExit(2)

    from comfy_checks.frontends.cli import main

    # With no words it may have been double-clicked.
    raise SystemExit(main(sys.argv[1:] or ["doctor", "--ask"]))
