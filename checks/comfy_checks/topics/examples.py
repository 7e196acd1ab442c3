"""Declare the example on which a check fails, and the changes to a healthy machine that examples share.

The site shows each example, and the tests run each check on it. No figure in one was measured.
"""

from __future__ import annotations

import dataclasses
import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from ..core.status import Status
from ..evidence import install as i
from ..evidence import machine as m
from ..evidence.facts import Parser
from ..evidence.live import Live, Operation, Overflow, Pinning, Work
from ..evidence.snapshot import Snapshot
from ..evidence.trial import PackLoad, Trial, WorkflowRun
from ..knowledge.published import PYPI, record
from ..knowledge.releases import recorded
from ..logs import read_log
from ..probes.engine import recorded_parser
from .signatures import rule_set

T = TypeVar("T")
Change = Callable[[Snapshot], None]


GIB = 2**30


OUTER = r"D:\ComfyUI_windows_portable"


HOME = OUTER + r"\python_embeded"


SITE = HOME + r"\Lib\site-packages"


PTXAS = SITE + r"\triton\backends\nvidia\bin\ptxas.exe"


TOOLKITS = r"C:\Program Files\NVIDIA GPU Computing Toolkit\CUDA"


_STARTUP = (
    "Total VRAM 12282 MB, total RAM 32768 MB",
    "pytorch version: 2.9.1+cu130",
    "Set vram state to: NORMAL_VRAM",
    "Device: cuda:0 NVIDIA GeForce RTX 4070 : cudaMallocAsync",
    "Using async weight offloading with 2 streams",
    "Enabled pinned memory 13107.0",
    "DynamicVRAM support detected and enabled",
    "ComfyUI version: 0.31.0",
    "Starting server",
)


@dataclass(frozen=True)
class Fault:
    fault: Change
    status: Status
    # What the healthy machine needs for this check to pass and not skip.
    setup: Change | None = None


FAULTS: dict[str, Fault] = {}


def fault(check: str, status: Status = "fail", setup: Change | None = None) -> Callable[[Change], Change]:
    """Declare the change to a healthy machine that gives a check this status."""

    def declare(change: Change) -> Change:
        FAULTS[check] = Fault(change, status, setup)
        return change

    return declare


def there(part: T | None) -> T:
    assert part is not None
    return part


def tool(path: str, version: str, *, on_path: bool = False) -> m.Tool:
    return m.Tool(path, version=version, run=m.Run(path, 0), on_path=on_path)


def set_flags(s: Snapshot, flags: str) -> None:
    parser = there(s.facts).parser
    assert isinstance(parser, Parser)
    s.launch.args = flags.split()
    s.flags = recorded_parser.parse(parser, s.launch.args)


def set_release(s: Snapshot, release: str) -> None:
    """Another ComfyUI, with the packages that it pins."""
    s.facts = dataclasses.replace(recorded(release))
    assert isinstance(s.facts.pins, dict)
    for name, pin in s.facts.pins.items():
        if not name.startswith("torch") or name == "torchsde":
            there(s.python).packages[name] = i.Package(pin.split(",")[0].lstrip("=<>~") or "1.0")
    set_flags(s, " ".join(s.launch.args))


def set_torch(s: Snapshot, version: str, cuda: str | None) -> None:
    there(s.python).torch = i.TorchBuild(version, cuda)
    there(s.python).packages["torch"] = i.Package(version)
    there(s.torch).version = version
    release, plus, build = version.partition("+")
    for name in ("torchvision", "torchaudio"):
        # The oldest that accepts this torch is the one that came out with it.
        known = record().releases(PYPI, name)
        if number := next((number for number in reversed(known) if known[number].fits(release)), None):
            there(s.python).packages[name] = i.Package(number + plus + build, [f"torch{known[number].torch}"])
    there(s.kitchen).backends["cuda"].disabled = cuda is None or float(cuda) < 13


def set_gpu(s: Snapshot, name: str, arch: int, vram: int = 12) -> None:
    there(s.driver).gpus = [
        m.Gpu(name, arch, vram * GIB, GIB // 2, processes=[m.GpuProcess(1480, "dwm.exe")])
    ]
    s.torch_gpus = i.TorchGpus([m.Gpu(name, arch, vram * GIB)])
    there(s.triton).arch = arch


def set_log(s: Snapshot, *lines: str) -> None:
    """The usual startup, then these lines, read by the real log reader."""
    s.log = read_log(
        rule_set(),
        io.BytesIO("\n".join([*_STARTUP, *lines, ""]).encode()),
        OUTER + r"\ComfyUI\user\comfyui.log",
    )


def add_toolkit(s: Snapshot, version: str = "13.0") -> None:
    """A whole Toolkit and compiler, and a node that uses them."""
    home = rf"{TOOLKITS}\v{version}"
    nvcc, ptxas = (tool(rf"{home}\bin\{name}.exe", version, on_path=True) for name in ("nvcc", "ptxas"))
    assembled = {str(there(s.gpu).arch): m.Run(ptxas.path, 0)}
    kit = m.Toolkit(home, "CUDA_PATH", True, nvcc, ptxas, True, assembled, m.Run(nvcc.path, 0))
    compiler = r"C:\BuildTools\VC\Tools\MSVC\14.44.35207\bin\Hostx64\x64\cl.exe"
    s.toolchain = m.Toolchain(kit, [nvcc], [ptxas], "cl", compiler, ninja=HOME + r"\Scripts\ninja.exe")
    s.host.env["CUDA_PATH"] = home
    s.cuda_nodes = [i.CudaNode("example-node", OUTER + r"\ComfyUI\custom_nodes\example-node\ops.py", True)]


_OPERATIONS = ("quantize_per_tensor_fp8", "dequantize_per_tensor_fp8", "apply_rope1")


def ran_live(s: Snapshot) -> None:
    s.depth = "live"
    s.live = Live(
        "cuda",
        there(s.gpu).name,
        11 * GIB,
        operation=Work("match", 0.0),
        triton=Work("match", 0.0),
        compiled=Work("match", 0.0),
        backends={
            backend: [Operation(name, "match", 0.0, time) for name in _OPERATIONS]
            for backend, time in (("eager", 0.2), ("cuda", 0.1), ("triton", 0.1))
        },
        pinning=Pinning(64 * 2**20, 0, True, 3.125, 6.25),
        overflow=Overflow("OutOfMemoryError: CUDA out of memory. Tried to allocate 514.00 MiB.", True),
    )


def built_an_extension(s: Snapshot) -> None:
    add_toolkit(s)
    ran_live(s)
    there(s.live).extension = Work("match", 0.0)


PACK = "example-node"


def started(s: Snapshot) -> None:
    s.start_asked = True
    s.trial = Trial(21.0, [PackLoad(PACK, "loaded", 0.4)], packs_watched=True, run=WorkflowRun("done"))
