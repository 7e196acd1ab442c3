"""A constructed, healthy Windows portable install, and the parts to vary it with."""

from __future__ import annotations

import dataclasses
import functools
import io
import pickle
from typing import TypeVar

from comfy_checks.diagnosis.log_reading import read_log
from comfy_checks.evidence import contents as c
from comfy_checks.evidence import downloads as d
from comfy_checks.evidence import install as i
from comfy_checks.evidence import machine as m
from comfy_checks.evidence import page as p
from comfy_checks.evidence.facts import Parser
from comfy_checks.evidence.snapshot import Snapshot
from comfy_checks.evidence.trial import Trial, WorkflowRun
from comfy_checks.knowledge.published import PYPI, record
from comfy_checks.knowledge.releases import recorded
from comfy_checks.probes import recorded_parser

T = TypeVar("T")
GIB = 2**30
OUTER = r"D:\ComfyUI_windows_portable"
HOME = OUTER + r"\python_embeded"
SITE = HOME + r"\Lib\site-packages"
PTXAS = SITE + r"\triton\backends\nvidia\bin\ptxas.exe"
TOOLKITS = r"C:\Program Files\NVIDIA GPU Computing Toolkit\CUDA"
_USER = r"C:\Users\you"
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
        io.BytesIO("\n".join([*_STARTUP, *lines, ""]).encode()), OUTER + r"\ComfyUI\user\comfyui.log"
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


def portable() -> Snapshot:
    """A fresh copy. Building it is slow, and the tests ask for thousands."""
    copy: Snapshot = pickle.loads(_pickled_portable())
    return copy


@functools.cache
def _pickled_portable() -> bytes:
    return pickle.dumps(_build_portable())


def _build_portable() -> Snapshot:
    packages = {
        "pip": "25.2",
        "triton-windows": "3.5.1.post24",
    }
    python = i.Interpreter(HOME + r"\python.exe", "3.13.9", HOME, SITE, HOME + r"\Include", embedded=True)
    python.packages = {name: i.Package(version) for name, version in packages.items()}
    python.headers, python.import_library = "3.13", HOME + r"\libs\python313.lib"
    python.vc_runtime = {rf"{HOME}\{name}.dll": "14.44.35211" for name in ("vcruntime140", "vcruntime140_1")}
    operations = ["apply_rope", "dequantize_per_tensor_fp8", "quantize_per_tensor_fp8"]
    s = Snapshot(
        m.Host("windows", "cmd", code_page=1252, adapters=["nvidia"]),
        origin="constructed",
        driver=m.Driver("581.57", "13.0"),
        memory=m.Memory(32 * GIB, 16 * GIB, page_file="managed"),
        stale_env=[],
        switches={},
        frontend=p.Frontend(SITE + r"\comfyui_frontend_package\static", examined=480),
        scripts=[],
        manager=p.Manager("none"),
        settings=[],
        network=d.Network(token_file=_USER + r"\.cache\huggingface\token"),
        disks=[
            d.Disk("models", OUTER + r"\ComfyUI\models", 500 * GIB),
            d.Disk("hub", _USER + r"\.cache\huggingface\hub", 200 * GIB),
        ],
        programs=d.Programs(r"C:\Program Files\Git\cmd\git.exe"),
        folders=[
            m.Folder("temp", _USER + r"\AppData\Local\Temp", free=200 * GIB),
            m.Folder("triton", _USER + r"\.triton\cache"),
            m.Folder("inductor", _USER + r"\AppData\Local\Temp\torchinductor_you"),
            m.Folder("extensions", _USER + r"\AppData\Local\torch_extensions\torch_extensions\Cache"),
        ],
        toolchain=m.Toolchain(ptxas=[tool(PTXAS, "12.8")], compiler_name="cl"),
        install=i.Install(OUTER + r"\ComfyUI", "portable", OUTER + r"\ComfyUI"),
        launch=i.Launch(["--windows-standalone-build"], OUTER + r"\run_nvidia_gpu.bat"),
        python=python,
        torch=i.TorchImport("", ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120"]),
        triton=i.Triton(
            "3.5.1",
            arch_known=True,
            lookup=i.PtxasLookup(PTXAS, PTXAS, [PTXAS], ["TRITON_PTXAS.EXE_PATH"]),
            candidates=[tool(PTXAS, "12.8")],
            assembled=m.Run(PTXAS, 0),
            c_build=i.CBuild(SITE + r"\triton\runtime\tcc\tcc.exe"),
        ),
        kitchen=i.Kitchen(
            {
                name: i.Backend(True, name == "triton", None, operations)
                for name in ("cuda", "eager", "triton")
            },
            set_by_comfyui=True,
            layouts={"TensorCoreFP8Layout": 89, "TensorCoreNVFP4Layout": 100, "TensorWiseINT8Layout": 75},
        ),
        kitchen_edits=[],
        unfinished_repairs=[],
        pip_leftovers=[],
        cuda_nodes=[],
        ports=[c.Port("127.0.0.1", 8188, "free")],
        database=c.Database("sound", OUTER + r"\ComfyUI\user\comfyui.db"),
        checkout=c.Checkout(),
        unwritable={},
        trial=Trial(14.0, packs_watched=True, run=WorkflowRun("done")),
        package_files=c.PackageFiles(96),
        package_imports={},
        wheels={"torchvision": c.WheelImport(), "torchaudio": c.WheelImport()},
        paths=c.SearchPaths([OUTER + r"\ComfyUI\models"], [OUTER + r"\ComfyUI\custom_nodes"]),
        nodes=[
            c.NodePack("example-node", ["numpy", "torch"], identity=c.PackIdentity("example-node", "1.2.0"))
        ],
        models=c.Models(42, misplaced=[]),
    )
    set_release(s, "0.31.0")
    set_torch(s, "2.9.1+cu130", "13.0")
    set_gpu(s, "NVIDIA GeForce RTX 4070", 89)
    set_log(s)
    return s
