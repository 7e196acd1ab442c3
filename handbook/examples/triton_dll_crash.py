"""Constructed faults for the triton-dll-crash article."""

from __future__ import annotations

from comfy_checks.evidence import install as i
from comfy_checks.evidence import machine as m
from comfy_checks.evidence.snapshot import Snapshot
from comfy_checks.topics.examples import HOME, PTXAS, TOOLKITS, fault, set_flags, set_gpu, there, tool


def _use_sage(s: Snapshot) -> None:
    set_flags(s, "--use-sage-attention")
    there(s.python).packages["sageattention"] = i.Package("1.0.6")


def _lose_ptxas(s: Snapshot, state: m.Tool) -> None:
    triton = there(s.triton)
    lookup = there(triton.lookup)
    lookup.chosen, lookup.error = None, "RuntimeError: Cannot find ptxas.exe"
    triton.candidates, triton.assembled = [state], None


@fault("triton.package")
def both_packages(s: Snapshot) -> None:
    there(s.python).packages["triton"] = i.Package("3.0.0")


@fault("triton.sageattention", setup=_use_sage)
def flag_without_package(s: Snapshot) -> None:
    del there(s.python).packages["sageattention"]


@fault("triton.matches-torch")
def triton_too_new(s: Snapshot) -> None:
    there(s.python).packages["triton-windows"] = i.Package("3.6.0.post25")


@fault("triton.pinned-by", "warn")
def vllm_pins_it(s: Snapshot) -> None:
    there(s.python).packages["vllm"] = i.Package("0.11.0", ["triton-windows==3.2.0.post19"])


@fault("triton.supports-gpu", "warn", _use_sage)
def turing(s: Snapshot) -> None:
    set_gpu(s, "NVIDIA GeForce RTX 2060", 75, 6)


@fault("triton.imports")
def import_fails(s: Snapshot) -> None:
    s.triton = None
    s.failures["triton_probe.load"] = i.Failure(
        "error", ["ImportError: DLL load failed while importing libtriton"]
    )


@fault("triton.vc-runtime")
def old_runtime(s: Snapshot) -> None:
    import_fails(s)
    there(s.python).vc_runtime[HOME + r"\vcruntime140.dll"] = "14.29.30133"


@fault("triton.ptxas-found")
def ptxas_gone(s: Snapshot) -> None:
    _lose_ptxas(s, m.Tool(PTXAS, exists=False))


@fault("triton.ptxas-starts")
def ptxas_crashes(s: Snapshot) -> None:
    _lose_ptxas(s, m.Tool(PTXAS, run=m.Run(PTXAS, 0xC0000142)))


@fault("triton.override", "warn")
def override_ignored(s: Snapshot) -> None:
    s.host.env["TRITON_PTXAS_PATH"] = TOOLKITS + r"\v13.0\bin\ptxas.exe"


@fault("triton.assembles")
def override_too_old(s: Snapshot) -> None:
    set_gpu(s, "NVIDIA GeForce RTX 5080", 120, 16)
    path = s.host.env["TRITON_PTXAS.EXE_PATH"] = TOOLKITS + r"\v12.4\bin\ptxas.exe"
    triton = there(s.triton)
    there(triton.lookup).chosen = path
    triton.candidates.insert(0, tool(path, "12.4"))
    triton.assembled = m.Run(
        path, 0xFFFFFFFF, ["ptxas fatal   : Value 'sm_120' is not defined for option 'gpu-name'"]
    )


@fault("triton.python-headers")
def no_headers(s: Snapshot) -> None:
    there(s.python).headers = there(s.python).import_library = None


@fault("triton.c-compiler")
def cc_has_a_semicolon(s: Snapshot) -> None:
    s.host.env["CC"] = "cl.exe;"
    there(s.triton).c_build = i.CBuild("cl.exe;", ["FileNotFoundError: [WinError 2]"])
