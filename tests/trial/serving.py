"""A stand-in ComfyUI that really starts: it loads node packs, serves HTTP and runs workflows.

Like the real one, it empties its temp folder, writes to its database and notes when it would open a browser.
"""

import contextlib
import os
import socket
import subprocess
import sys
import textwrap
import time

from ..standin import make_comfyui

LOADS = "NODE_CLASS_MAPPINGS = {}\n"


def make_serving(folder, release="0.31.0", packs=None):
    """`packs` gives each pack's code, to which an empty list of nodes is added unless it has one."""
    root = make_comfyui(folder, release, requirements=())
    for name, code in (packs or {}).items():
        add_pack(root, name, code)
    return root


def add_pack(root, name, code="", prestartup=None):
    folder = root / "custom_nodes" / name
    folder.mkdir()
    (folder / "__init__.py").write_text(LOADS + textwrap.dedent(code), "utf-8")
    if prestartup:
        (folder / "prestartup_script.py").write_text(textwrap.dedent(prestartup), "utf-8")


@contextlib.contextmanager
def running(root, *args):
    """Start it as a reader would, and give the process and its port."""
    with socket.socket() as attempt:
        attempt.bind(("127.0.0.1", 0))
        port = attempt.getsockname()[1]
    command = [sys.executable, "-B", "-u", "main.py", "--port", str(port), *args]
    with subprocess.Popen(
        command, cwd=root, env={**os.environ, "STAND_IN_SERVES": "1"}, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            assert any("To see the GUI" in line for line in process.stdout)
            yield process, port
        finally:
            process.kill()


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return result
