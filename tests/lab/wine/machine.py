"""A throwaway Windows: one Wine prefix with its own registry, drives and wineserver."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from comfy_checks.core.text import decode

CHECKOUT = Path(__file__).resolve().parents[3]
USER = "reader"
# No add-ons, menus or debugger, and Microsoft's own C++ runtime in place of Wine's.
# Without the mount manager, a file is looked up three times as fast.
_DLLS = (
    "mscoree,mshtml=;winemenubuilder.exe,winedbg.exe,wbemprox,mountmgr.sys=d;"
    "msvcp140,vcruntime140,vcruntime140_1=n,b"
)
LOCALES = {936: "zh_CN.UTF-8", 1252: "C.UTF-8"}


def lab_folder():
    if not os.environ.get("HANDBOOK_LAB"):
        raise SystemExit("Set HANDBOOK_LAB to the folder that the lab may fill.")
    return Path(os.environ["HANDBOOK_LAB"]).resolve() / "wine"


def link_tree(source, target):
    """Copy a folder as hard links. Change such a file with `replace`, or the original changes too."""
    shutil.copytree(source, target, symlinks=True, copy_function=os.link, dirs_exist_ok=True)


def replace(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.write_bytes(data)


@dataclass
class Ran:
    """A finished program. Wine keeps only the low byte of an exit code."""

    code: int
    stdout: bytes
    stderr: bytes
    code_page: int

    @property
    def text(self):
        return "".join(decode(data, (f"cp{self.code_page}",)) for data in (self.stdout, self.stderr))

    def check(self):
        assert self.code == 0, self.text
        return self


class Machine:
    def __init__(self, folder):
        self.folder = folder
        self.prefix = folder / "prefix"
        self.prefix.mkdir(exist_ok=True)
        self.drives = {"C": self.prefix / "drive_c"}
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "USER": USER,
            "LANG": "C.UTF-8",
            "LOCPATH": str(lab_folder() / "locale"),
            # Under code page 936 the doctor would choose Chinese.
            "COMFY_CHECKS_LANG": "en",
            "WINEPREFIX": str(self.prefix),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": _DLLS,
            # torch's OpenMP asks Wine for a processor layout that it does not have.
            "KMP_AFFINITY": "disabled",
        }
        self._quietly("wineserver", "-p600")

    @classmethod
    @contextlib.contextmanager
    def temporary(cls):
        """A copy of the prepared prefix, beside it so that hard links work."""
        with tempfile.TemporaryDirectory(prefix="run-", dir=lab_folder()) as folder:
            prefix = Path(folder, "prefix")
            link_tree(lab_folder() / "windows/prefix", prefix)
            for hive in prefix.glob("*.reg"):
                replace(hive, hive.read_bytes())
            with contextlib.closing(cls(Path(folder))) as machine:
                machine.boot()
                yield machine

    def boot(self):
        """Start Wine's services. Left to the first real program, they would hold its pipes open."""
        self._quietly("wine", "cmd", "/c", "exit")

    def _quietly(self, *command, check=True):
        nowhere = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        subprocess.run(command, env=self.env, cwd=self.prefix, check=check, timeout=300, **nowhere)

    def close(self):
        """End this prefix's programs, and no other's."""
        self._quietly("wineserver", "-k", check=False)
        self._quietly("wineserver", "-w")

    def mount(self, letter, folder):
        (self.prefix / "dosdevices" / f"{letter.lower()}:").symlink_to(folder)
        self.drives[letter] = folder

    def windows_path(self, path):
        """How Windows programs spell a path that lies on one of the drives."""
        inside = [(letter, root) for letter, root in self.drives.items() if path.is_relative_to(root)]
        letter, root = max(inside, key=lambda drive: len(drive[1].parts))
        return str(PureWindowsPath(f"{letter}:/", path.relative_to(root)))

    def run(self, *command, env=None, cwd=None, code_page=1252, stdin=b"", timeout=240):
        """Run a Windows program. A Path among the words is given in its Windows spelling."""
        words = [self.windows_path(word) if isinstance(word, Path) else word for word in command]
        done = subprocess.run(
            ["wine", *words],
            env={**self.env, "LC_CTYPE": LOCALES[code_page], **(env or {})},
            cwd=cwd or self.drives["C"],
            input=stdin,
            capture_output=True,
            timeout=timeout,
        )
        return Ran(done.returncode, done.stdout, done.stderr, code_page)

    @contextlib.contextmanager
    def registry_value(self, key, name, value, kind="REG_SZ"):
        """Set a value for the length of a `with` block, and delete it afterwards."""
        self.run("reg", "add", key, "/v", name, "/t", kind, "/d", value, "/f").check()
        try:
            yield
        finally:
            self.run("reg", "delete", key, "/v", name, "/f").check()
