"""A portable ComfyUI on drive D: of a Wine machine, and the doctor of this checkout beside it."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.standin import make_comfyui

from .machine import CHECKOUT, lab_folder, link_tree, replace

FOLDER = "AI 绘画/ComfyUI_windows_portable"
LAUNCHER = "run_nvidia_gpu.bat"
REAL_TORCH = "2.7.1"
DOCTOR_PYTHON = r"C:\Python312\python.exe"

# Enough for the doctor to learn a version. Real torch takes longer to import than a whole scenario.
_TORCH_STAND_IN = """import types
from .version import __version__
cuda = types.SimpleNamespace(is_available=bool, init=bool, device_count=int)
"""


def set_up_machine(machine):
    """Add an empty drive D:, this checkout as H:, and a Python that has only the doctor."""
    (machine.folder / "d").mkdir()
    machine.mount("D", machine.folder / "d")
    machine.mount("H", CHECKOUT)
    machine.mount("W", lab_folder() / "wheels")
    home = machine.drives["C"] / "Python312"
    link_tree(lab_folder() / "embedded", home)
    link_tree(lab_folder() / "packages/doctor", home / "Lib/site-packages")
    replace(home / "Lib/site-packages/checkout.pth", b"H:\\checks\n")
    replace(
        machine.drives["C"] / "windows/comfy-checks.bat", f"@{DOCTOR_PYTHON} -m comfy_checks %*\r\n".encode()
    )
    # A printed `pip install` runs as it stands, and finds the lab's wheels in place of an index.
    wheels = " ".join(f"W:/{folder.name}" for folder in sorted((lab_folder() / "wheels").iterdir()))
    machine.env.update(PIP_NO_INDEX="1", PIP_FIND_LINKS=wheels, PIP_DISABLE_PIP_VERSION_CHECK="1")
    return machine


class Portable:
    """A portable install, made for one test.

    Attributes are paths of the host; `windows_path` spells one for Windows.
    Package files are hard links into the lab. Change one with `machine.replace`, or ask for a `copy`.
    `torch` is "real", a version for a stand-in that has only that, or None. `packages` are names
    from prepare.PACKAGES. `window` holds the lines that were typed into cmd before any program is run.
    """

    def __init__(
        self,
        machine,
        *packages,
        torch=REAL_TORCH,
        headers=True,
        folder=FOLDER,
        code_page=936,
        release="0.31.0",
    ):
        self.machine, self.code_page, self.window = machine, code_page, []
        self.windows_path = machine.windows_path
        self.outer = machine.drives["D"] / folder
        self.root = make_comfyui(self.outer / "ComfyUI", release, requirements=packages)
        self.home = self.outer / "python_embeded"
        self.python_exe = self.home / "python.exe"
        self.site_packages = self.home / "Lib/site-packages"
        link_tree(lab_folder() / "embedded", self.home)
        replace(self.home / "python312._pth", b"../ComfyUI\r\npython312.zip\r\n.\r\nimport site\r\n")
        self.write_launcher()
        for name in ("pip", *packages):
            self.add(name, copy=name == "comfy-kitchen")
        if torch == "real":
            self.add("torch")
        elif torch:
            self.add_metadata("torch", torch)
            replace(self.site_packages / "torch/__init__.py", _TORCH_STAND_IN.encode())
            replace(self.site_packages / "torch/version.py", f"__version__ = '{torch}+cpu'\n".encode())
        if headers:
            self.add_headers()

    def add(self, package, *, copy=False):
        source = lab_folder() / "packages" / package
        if copy:
            shutil.copytree(source, self.site_packages, dirs_exist_ok=True)
        else:
            link_tree(source, self.site_packages)

    def add_metadata(self, name, version, *requires):
        """A package that pip knows of, with no code."""
        folder = self.site_packages / f"{name}-{version}.dist-info"
        lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
        replace(
            folder / "METADATA", "\n".join([*lines, *(f"Requires-Dist: {r}" for r in requires), ""]).encode()
        )
        replace(folder / "RECORD", f"{folder.name}/METADATA,,\n{folder.name}/RECORD,,\n".encode())

    def add_headers(self):
        for name in ("include", "libs"):
            link_tree(lab_folder() / "python" / name, self.home / name)

    def write_launcher(self, *lines, flags=""):
        """Write the .bat in the machine's code page, with these lines above the one that starts ComfyUI."""
        start = rf".\python_embeded\python.exe -s ComfyUI\main.py --windows-standalone-build {flags}"
        self.launcher_lines = lines
        self.write_bat(self.outer / LAUNCHER, *lines, start.strip())

    def write_bat(self, path, *lines):
        replace(path, "\r\n".join([*lines, ""]).encode(f"cp{self.code_page}"))
        return path

    def run(self, *command, cwd=None, **options):
        if self.window:
            words = [self.windows_path(word) if isinstance(word, Path) else word for word in command]
            line = subprocess.list2cmdline(words).replace("%", "%%")
            script = self.write_bat(self.machine.drives["C"] / "window.bat", "@echo off", *self.window, line)
            command = ("cmd", "/c", script)
        return self.machine.run(*command, cwd=cwd or self.outer, code_page=self.code_page, **options)

    def python(self, *words, **options):
        """ComfyUI's own interpreter."""
        return self.run(self.python_exe, "-s", *words, **options)

    def bat(self, path=None, *words, **options):
        """Run a .bat file, by default the launcher."""
        return self.run("cmd", "/c", "call", path or self.outer / LAUNCHER, *words, **options)

    def paste(self, line, **options):
        """Give cmd one line, exactly as the doctor printed it."""
        call = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1], shell=True))"
        return self.machine.run(
            DOCTOR_PYTHON, "-c", call, line, cwd=self.outer, code_page=self.code_page, **options
        )

    def comfy_checks(self, *words, **options):
        """The command line of this checkout, in a Python of its own."""
        return self.run(DOCTOR_PYTHON, "-m", "comfy_checks", *words, **options)

    def doctor(self, *words, **options):
        """The doctor's JSON. The text of its snapshot is added as "snapshot"."""
        with tempfile.TemporaryDirectory(dir=self.machine.drives["C"]) as folder:
            saved = Path(folder, "snapshot.json")
            where = f"--comfyui={self.windows_path(self.outer)}"
            ran = self.comfy_checks("doctor", where, "--json", "--save", saved, *words, **options)
            assert ran.code in (0, 1) and not ran.stderr, ran.text
            return {**json.loads(ran.stdout), "snapshot": saved.read_text("utf-8")}
