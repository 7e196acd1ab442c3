"""A small Linux machine in a folder: a Python, a stand-in ComfyUI, a PATH and an environment of its own.

Large files are hard links into the prepared lab, so a file is replaced and never written to.
"""

import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path
from unittest import mock

from comfy_checks import diagnose
from comfy_checks.core.text import last_lines
from comfy_checks.diagnosis.log_reading import read_log
from comfy_checks.evidence import store
from comfy_checks.probes.machine import toolchain
from handbook import recordings
from tests.lab.verdicts import assert_healthy, assert_names
from tests.standin import make_comfyui

from .prepare import RELEASE, SITE, lab_folder

DIES = "#!/bin/sh\nkill -SEGV $$\n"
_PROGRAMS = ("as", "ld", "sh", "which", "rm", "gcc", "g++", "c++")
_VERSION = "python{}.{}".format(*sys.version_info)


def link_tree(source, target):
    subprocess.run(["cp", "-al", source, target], check=True)


def put(path, text, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.write_text(text)
    path.chmod(mode)


class Machine:
    def __init__(self, top):
        self.top, self.lab, self.flags = top, lab_folder(), ""
        self.root = top / "opt/ComfyUI"
        self.python = self.root / "venv/bin/python"
        self.site = self.root / "venv" / SITE
        self.bin, self.headers = top / "usr/bin", top / "usr/include" / _VERSION
        for folder in (self.bin, self.headers.parent, top / "usr/local", top / "tmp", top / "home/you"):
            folder.mkdir(parents=True)
        self.set_release(RELEASE)
        for program in (Path(__file__).parent / "programs").glob("[a-z]*.py"):
            put(top / "home/you" / program.name, program.read_text())
        self._make_python()
        self.set_cuda("13.0")
        self.add_programs(*_PROGRAMS)
        self.env = {
            "PATH": f"{self.python.parent}:{self.bin}",
            "HOME": str(top / "home/you"),
            "USER": "you",
            "TMPDIR": str(top / "tmp"),
            "LANG": "C.UTF-8",
            "CUDA_VISIBLE_DEVICES": "",
            "LAB_CUDA": str(top / "usr/local/cuda"),
            "LIBRARY_PATH": str(self.lab / "python/stubs"),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_NO_INDEX": "1",
            "PIP_COMPILE": "0",
            "PIP_FIND_LINKS": str(self.lab / "wheels"),
            "LD_LIBRARY_PATH": sysconfig.get_config_var("LIBDIR"),
        }

    def _make_python(self):
        """A venv on a base Python of its own, whose headers can then be taken away."""
        link_tree(self.lab / "python", self.root / "venv")
        shutil.copy(Path(sys.executable).resolve(), self.bin / "python3")
        (self.top / "usr/lib").mkdir()
        (self.top / "usr/lib" / _VERSION).symlink_to(sysconfig.get_path("stdlib"))
        self.add_headers()
        for link in (*self.python.parent.glob("python*"), *self.python.parent.glob("[Aa]ctivate*")):
            link.unlink()
        self.python.symlink_to(self.bin / "python3")
        put(self.root / "venv/pyvenv.cfg", f"home = {self.bin}\ninclude-system-site-packages = false\n")

    def program(self, name, *words):
        """The command for one of the files in programs/."""
        return self.python, self.top / "home/you" / f"{name}.py", *words

    def add_headers(self):
        self.headers.symlink_to(sysconfig.get_config_var("INCLUDEPY"))

    def add_programs(self, *names):
        for name in names:
            (self.bin / name).symlink_to(shutil.which(name))

    def remove_programs(self, *names):
        for name in names:
            (self.bin / name).unlink()

    def set_release(self, release):
        shutil.rmtree(self.root / "comfy", ignore_errors=True)
        make_comfyui(self.root, release, requirements=["comfy-kitchen", "comfy-aimdo"])

    def set_cuda(self, cuda):
        """Plant the CUDA version that torch says it was built with."""
        version = f"{metadata.version('torch').partition('+')[0]}+cu{cuda.replace('.', '')}"
        file = self.site / "torch/version.py"
        text = re.sub(r"(?m)^__version__ = .*", f"__version__ = {version!r}", file.read_text())
        put(file, re.sub(r"(?m)^cuda\b.*", f"cuda = {cuda!r}", text))
        about = f"Metadata-Version: 2.1\nName: torch\nVersion: {version}\n"
        for earlier in self.site.glob("torch-*.dist-info"):
            shutil.rmtree(earlier)
        put(
            self.site / f"torch-{version}.dist-info/METADATA",
            f"{about}Requires-Dist: sympy\nRequires-Dist: triton=={metadata.version('triton')}\n",
        )

    def add_toolkit(self, version="13.0", name=None):
        home = self.top / "usr/local" / (name or f"cuda-{version}")
        link_tree(self.lab / f"cuda-{version}", home)
        return home

    def install_old(self, requirement):
        self.works(
            self.python, "-m", "pip", "install", "--no-deps", "-f", self.lab / "wheels/old", requirement
        )

    def run(self, *command):
        """A real program, with empty caches."""
        shutil.rmtree(self.top / "home/you/.triton", ignore_errors=True)
        return subprocess.run(
            list(map(str, command)),
            env=self.env,
            cwd=self.root,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
            check=False,
        )

    def works(self, *command):
        done = self.run(*command)
        assert done.returncode == 0, done.stdout
        return done.stdout

    def fails(self, *command, saying, problem, record=None):
        """The program fails in these words, and the log reader names the problem from all it printed.

        `problem` is None for words that no signature covers.
        """
        done = self.run(*command)
        assert done.returncode != 0
        assert saying in " ".join(done.stdout.split()), done.stdout
        if problem:
            hits = read_log(io.BytesIO(done.stdout.encode())).hits
            assert [hit.problem for hit in hits[:1]] == [problem], done.stdout
        if record:
            lines = last_lines(self._neutral(done.stdout), 500)
            end = max(n for n, line in enumerate(lines) if saying in " ".join(line.split())) + 1
            self._record(f"{problem}.{record}.txt", "\n".join(lines[max(0, end - 4) : end]) + "\n")

    def doctor(self, record=None, **options):
        with (
            mock.patch.dict(os.environ, self.env, clear=True),
            mock.patch.object(toolchain, "_PREFIXES", (self.top / "usr/local",)),
            mock.patch("tempfile.tempdir", None),
        ):
            report = diagnose(self.root, args=self.flags, lang="en", **options)
        if record:
            report._snapshot.program = ["comfy-checks"]
            saved = self._neutral(store.dumps(report._snapshot))
            self._record(f"{record}.json", recordings.from_saved(record, saved))
        return report.to_dict()

    def names(self, check, problem, *, record=False, **options):
        return assert_names(self.doctor(record and f"{check}.failing", **options), check, problem)

    def is_healthy(self, *checks, **options):
        assert_healthy(self.doctor(**options), *checks)

    def is_repaired(self, command, check):
        self.works(*command)
        self.is_healthy(check)

    def apply(self, finding):
        """Run the first printed command in a shell, and keep the variables that it leaves."""
        printed = self.works("sh", "-ec", f"{finding['commands'][0]}\necho; echo @; export -p")
        words = shlex.split(printed.rpartition("\n@\n")[2])
        self.env = dict(word.split("=", 1) for word in words if "=" in word)

    def _neutral(self, text):
        text = text.replace(str(self.top), "").replace(str(self.lab), "/opt/lab")
        return re.sub(r"/tmp/comfy-checks-\w+", "/tmp/comfy-checks", text)

    def _record(self, name, text):
        assert sys.prefix not in text
        if os.environ.get("HANDBOOK_RECORD") == "1":
            (recordings.FOLDER / name).write_bytes(text.encode())
