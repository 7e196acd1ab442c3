"""Build the Linux lab under $HANDBOOK_LAB/linux, with pip alone. What is already there is kept.

Triton, comfy-kitchen, nvcc and ptxas are real. torch is the running interpreter's, linked and not
downloaded, with a CUDA version planted in it: see `link_torch`.
"""

import contextlib
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import venv
from importlib import metadata
from pathlib import Path

from comfy_checks.knowledge.releases import recorded

RELEASE = "0.31.0"
TOOLKITS = {
    "13.0": [
        "nvidia-cuda-nvcc==13.0.88",
        "nvidia-cuda-crt==13.0.88",
        "nvidia-nvvm==13.0.88",
        "nvidia-cuda-runtime==13.0.96",
        "nvidia-cuda-cccl==13.0.85",
    ],
    # This wheel has ptxas and no nvcc.
    "12.4": ["nvidia-cuda-nvcc-cu12==12.4.131"],
}
OLD_TRITON = "triton==3.2.0"
OLD_KITCHEN = "comfy-kitchen==0.2.10"
SITE = "lib/python{}.{}/site-packages".format(*sys.version_info)


def lab_folder():
    return Path(os.environ["HANDBOOK_LAB"]).absolute() / "linux"


def pip(*words):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *map(str, words)], check=True)


def packages():
    facts = recorded(RELEASE)
    ours = [name + facts.pin(name) for name in ("comfy-kitchen", "comfy-aimdo")]
    torch_needs = ["filelock", "fsspec", "jinja2", "markupsafe", "mpmath", "networkx", "numpy", "setuptools"]
    same = [
        f"{name}=={metadata.version(name)}"
        for name in (*torch_needs, "packaging", "sympy", "typing-extensions", "triton")
    ]
    return [*ours, *same, "ninja", "pip"]


def make_wheels(folder):
    """Download the wheels that the repairs install, so that no scenario needs the network."""
    pip("download", "--no-deps", "--dest", folder, *packages(), "sageattention==1.0.6")
    pip("download", "--no-deps", "--dest", folder / "old", OLD_TRITON, OLD_KITCHEN)


def make_toolkit(folder, wheels):
    pip("install", "--no-deps", "--no-compile", "--target", folder, *wheels)
    for part in next(folder.glob("nvidia/*/bin")).parent.iterdir():
        part.rename(folder / part.name)
    # NVIDIA's installer makes this link, and a wheel cannot hold one.
    for library in folder.glob("lib/libcudart.so.*"):
        library.with_name("libcudart.so").symlink_to(library.name)
    for program in folder.glob("bin/*"):
        program.chmod(0o755)


def link_torch(folder):
    """Links to this interpreter's torch, except for two files.

    version.py is each scenario's own. cpp_extension.py looks for a Toolkit even in a CPU build, and takes its
    default from $LAB_CUDA, so that a Toolkit of this machine plays no part.
    """
    real = Path(importlib.util.find_spec("torch").origin).parent
    own = {"__pycache__", "utils", "version.py", "cpp_extension.py"}
    for source, target in ((real, folder / "torch"), (real / "utils", folder / "torch/utils")):
        target.mkdir()
        for entry in source.iterdir():
            if entry.name not in own:
                (target / entry.name).symlink_to(entry)
    shutil.copyfile(real / "version.py", folder / "torch/version.py")
    builder = (real / "utils/cpp_extension.py").read_text("utf-8")
    builder = builder.replace("'/usr/local/cuda'", "os.environ['LAB_CUDA']")
    builder = re.sub(r"(?m)^CUDA_HOME = .*", "CUDA_HOME = _find_cuda_home()", builder)
    (folder / "torch/utils/cpp_extension.py").write_text(builder, "utf-8")
    for name in ("torchgen", "functorch", "nvidia", "cuda"):
        if (real.parent / name).exists():
            (folder / name).symlink_to(real.parent / name)


def make_python(folder, wheels):
    venv.create(folder, symlinks=True)
    pip("--python", folder / "bin/python", "install", "--no-deps", "--no-index", "-f", wheels, *packages())
    link_torch(folder / SITE)
    subprocess.run(
        [sys.executable, "-m", "compileall", "-ql", folder / SITE / "torch", folder / SITE / "torch/utils"],
        check=True,
    )
    # A CPU torch lacks the two libraries that every extension links to. An empty linker script stands in.
    (folder / "stubs").mkdir()
    for name in ("c10_cuda", "torch_cuda"):
        (folder / f"stubs/lib{name}.so").write_text("/* empty */\n")


def once(folder, recipe, make, *args):
    """Build a folder, unless it was finished from the same recipe."""
    stamp = folder / ".recipe"
    with contextlib.suppress(OSError):
        if stamp.read_text() == repr(recipe):
            return
    print(f"Building {folder}", flush=True)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    make(folder, *args)
    stamp.write_text(repr(recipe))


def main():
    if sys.platform != "linux" or not os.environ.get("HANDBOOK_LAB"):
        raise SystemExit("This needs Linux, and HANDBOOK_LAB set to a folder for the lab's files.")
    missing = [name for name in ("torch", "triton", "numpy") if importlib.util.find_spec(name) is None]
    missing += [name for name in ("gcc", "g++") if shutil.which(name) is None]
    if missing:
        raise SystemExit(f"Install these first: {', '.join(missing)}")
    lab = lab_folder()
    for version, wheels in TOOLKITS.items():
        once(lab / f"cuda-{version}", wheels, make_toolkit, wheels)
    once(lab / "wheels", [packages(), OLD_TRITON, OLD_KITCHEN, SITE], make_wheels)
    torch = [importlib.util.find_spec("torch").origin, metadata.version("torch")]
    once(lab / "python", [packages(), torch], make_python, lab / "wheels")


if __name__ == "__main__":
    main()
