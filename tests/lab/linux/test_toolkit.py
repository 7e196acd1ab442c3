"""A custom node that builds a CUDA extension, with real nvcc and ptxas."""

import os
import shutil

import pytest

from tests.lab.verdicts import finding

from .machine import DIES, put

CHECKS = ["needed", "complete", "shadowing", "matches-torch", "supports-gpu", "host-compiler", "ninja"]
CHECKS += ["temp-folder", "caches", "compiles"]


def add_node(m):
    """Add a custom node that builds a CUDA extension, and give the command that imports it."""
    folder = m.root / "custom_nodes/example-node"
    put(folder / "__init__.py", m.program("node")[1].read_text())
    put(folder / "kernel.cu", "__global__ void twice(float* x) { *x *= 2; }\n")
    m.env["TORCH_CUDA_ARCH_LIST"] = "8.6"
    return m.python, folder / "__init__.py"


@pytest.fixture
def node(m):
    return add_node(m)


@pytest.fixture
def home(m):
    m.env["CUDA_HOME"] = str(home := m.add_toolkit())
    return home


def assemble(m, ptxas, arch):
    put(m.root / "kernel.ptx", ".version 7.0\n.target sm_50\n.address_size 64\n.entry kernel() { ret; }\n")
    return ptxas, f"--gpu-name=sm_{arch}", "kernel.ptx"


@pytest.mark.proves("toolkit.needed")
def test_no_toolkit(m, node):
    m.fails(
        *node, saying="CUDA_HOME environment variable is not set", problem="ptxas-missing", record="cuda-home"
    )
    assert "Toolkit 13.0" in m.names("toolkit.needed", "ptxas-missing", record=True)["fix"]
    m.add_toolkit(name="cuda")
    m.is_repaired(node, "toolkit.needed")


@pytest.mark.proves("toolkit.complete")
def test_a_toolkit_without_ptxas(m, node, home):
    (home / "bin/ptxas").unlink()
    m.add_toolkit(name="cuda-13")
    m.works(home / "bin/nvcc", "-ptx", node[1].with_name("kernel.cu"))
    m.fails(*node, saying="ptxas: not found", problem="ptxas-missing")
    m.apply(m.names("toolkit.complete", "ptxas-missing", record=True))
    m.is_repaired(node, "toolkit.complete")


@pytest.mark.proves("toolkit.complete")
def test_cuda_home_names_no_folder_and_no_node_needs_it(m):
    m.env["CUDA_HOME"] = str(m.top / "usr/local/cuda-12.1")
    command = add_node(m)
    m.fails(*command, saying="nvcc: not found", problem="ptxas-missing")
    shutil.rmtree(command[1].parent)
    m.apply(m.names("toolkit.complete", "ptxas-missing", quick=True))
    m.is_healthy("toolkit.needed", quick=True)


@pytest.mark.proves("toolkit.complete")
def test_a_ptxas_that_dies(m, node, home):
    put(home / "bin/ptxas", DIES, 0o755)
    m.add_toolkit(name="cuda-13")
    m.fails(*node, saying="Segmentation fault", problem="ptxas-crash")
    found = m.names("toolkit.complete", "ptxas-crash")
    assert "SIGSEGV" in found["summary"]
    m.apply(found)
    m.is_repaired(node, "toolkit.complete")


@pytest.mark.proves("toolkit.shadowing")
def test_two_toolkits(m, node, home):
    old, path = m.add_toolkit("12.4") / "bin", m.env["PATH"]
    m.env["PATH"] = f"{old}:{home}/bin:{path}"
    by_name = assemble(m, "ptxas", 120)
    m.fails(*by_name, saying="'sm_120' is not defined", problem="gpu-arch-unsupported")
    assert f"Move {home}/bin above {old}" in m.names("toolkit.shadowing", "ptxas-missing", record=True)["fix"]
    m.env["PATH"] = f"{home}/bin:{old}:{path}"
    m.is_repaired(by_name, "toolkit.shadowing")


@pytest.mark.proves("toolkit.supports-gpu")
def test_ptxas_12_4_is_too_old_for_sm_120(m, node, home):
    """pip has no nvcc 12, so only the Toolkit's ptxas is old."""
    (m.add_toolkit("12.4") / "bin/ptxas").replace(home / "bin/ptxas")
    m.env["TORCH_CUDA_ARCH_LIST"] = "12.0"
    m.fails(
        *assemble(m, home / "bin/ptxas", 120),
        saying="ptxas fatal : Value 'sm_120' is not defined for option 'gpu-name'",
        problem="gpu-arch-unsupported",
        record="too-old",
    )
    found = m.names("toolkit.supports-gpu", "gpu-arch-unsupported", record=True)
    assert "too old" in found["summary"]
    assert "Toolkit 13.0" in found["fix"]
    shutil.rmtree(home)
    m.add_toolkit()
    m.is_repaired(node, "toolkit.supports-gpu")


@pytest.mark.proves("toolkit.supports-gpu")
def test_toolkit_13_is_too_new_for_sm_61(m, node, home):
    m.env["TORCH_CUDA_ARCH_LIST"] = "6.1"
    rejected = {"saying": "nvcc fatal : Unsupported gpu architecture", "problem": "gpu-arch-unsupported"}
    m.fails(*node, **rejected)
    m.fails(
        home / "bin/nvcc",
        "-cubin",
        "-arch=sm_61",
        node[1].with_name("kernel.cu"),
        **rejected,
        record="too-new",
    )
    found = m.names("toolkit.supports-gpu", "gpu-arch-unsupported")
    assert "too new" in found["summary"]
    assert "Toolkit 12.6" in found["fix"]
    m.works(*assemble(m, m.lab / "cuda-12.4/bin/ptxas", 61))
    m.env["TORCH_CUDA_ARCH_LIST"] = "8.6"
    m.is_repaired(node, "toolkit.supports-gpu")


@pytest.mark.proves("toolkit.matches-torch")
def test_toolkit_and_torch_of_different_majors(m, node, home):
    """pip has no nvcc 12 to install, so the two are matched from torch's side."""
    m.set_release("0.3.64")
    m.set_cuda("12.6")
    m.fails(
        *m.program("package"),
        saying="mismatches the version that was used to compile",
        problem="ptxas-missing",
    )
    assert "Toolkit 12.6" in m.names("toolkit.matches-torch", "ptxas-missing", record=True)["fix"]
    m.set_cuda("13.0")
    m.is_repaired(m.program("package"), "toolkit.matches-torch")


@pytest.mark.proves("toolkit.host-compiler")
def test_no_host_compiler(m, node, home):
    m.remove_programs("gcc", "g++", "c++")
    m.fails(
        *(home / "bin/nvcc", "-cubin", node[1].with_name("kernel.cu")),
        saying="Failed to preprocess host compiler properties",
        problem="host-compiler",
        record="nvcc",
    )
    m.fails(*node, saying="c++", problem="host-compiler")
    found = m.names("toolkit.host-compiler", "host-compiler", record=True)
    assert found["commands"] == ["sudo apt install build-essential"]
    m.add_programs("gcc", "g++", "c++")
    m.is_repaired(node, "toolkit.host-compiler")


@pytest.mark.proves("toolkit.ninja")
def test_no_ninja(m, node, home):
    m.works(m.python, "-m", "pip", "uninstall", "-y", "ninja")
    m.fails(*node, saying="Ninja is required to load C++ extensions", problem="host-compiler")
    m.apply(m.names("toolkit.ninja", "host-compiler", record=True))
    m.is_repaired(node, "toolkit.ninja")


@pytest.mark.proves("toolkit.temp-folder")
def test_a_temporary_folder_that_is_gone(m, node, home):
    m.env["TMPDIR"] = str(m.top / "mnt/old-disk/tmp")
    m.fails(*node, saying="Could not open output file", problem="host-compiler")
    found = m.names("toolkit.temp-folder", "host-compiler", record=True)
    # The folder that the fix suggests is made inside this machine.
    found["commands"][0] = found["commands"][0].replace("/var/tmp", str(m.top / "tmp"))
    (m.top / "tmp/comfy-temp").mkdir()
    m.apply(found)
    m.is_repaired(node, "toolkit.temp-folder")


@pytest.mark.proves("toolkit.caches")
def test_the_lock_of_an_interrupted_build(m, node, home):
    m.env["TORCH_EXTENSIONS_DIR"] = str(cache := m.top / "home/you/extensions")
    put(cache / "example/lock", "")
    os.utime(cache / "example/lock", (0, 0))
    impatient = (
        f"import runpy, sys, time; time.sleep = lambda s: sys.exit('waits'); runpy.run_path({str(node[1])!r})"
    )
    m.fails(m.python, "-c", impatient, saying="waits", problem=None)
    m.apply(m.names("toolkit.caches", "host-compiler", record=True))
    m.is_repaired(node, "toolkit.caches")


@pytest.mark.proves("toolkit.compiles")
def test_a_compiler_newer_than_the_toolkit_allows(m, node, home):
    """The real gcc, told to give another version."""
    put(m.bin / "gcc", f'#!/bin/sh\nexec {shutil.which("gcc")} -U__GNUC__ -D__GNUC__=99 "$@"\n', 0o755)
    m.fails(*node, saying="unsupported GNU version", problem="host-compiler")
    assert "newer than this Toolkit" in m.names("toolkit.compiles", "host-compiler", record=True)["fix"]
    m.remove_programs("gcc")
    m.add_programs("gcc")
    m.is_repaired(node, "toolkit.compiles")


@pytest.mark.proves("live.cuda-extension")
def test_a_toolkit_without_its_runtime_library(m, node, home):
    (home / "lib/libcudart.so").unlink()
    m.fails(*node, saying="cannot find -lcudart", problem="ptxas-missing")
    live = {"live": True, "only": "ptxas-toolkit"}
    assert "Toolkit 13.0" in m.names("live.cuda-extension", "ptxas-missing", record=True, **live)["fix"]
    shutil.rmtree(home)
    m.add_toolkit()
    assert "was not launched" in finding(m.doctor(**live), "live.cuda-extension")["summary"]
