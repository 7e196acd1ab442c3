"""`python -m comfy_checks`."""

from .frontends.cli import program

if __name__ == "__main__":
    raise SystemExit(program())
