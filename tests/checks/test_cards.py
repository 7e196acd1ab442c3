"""Advice that depends on the card, its Triton and who holds its memory, on constructed snapshots."""

import dataclasses
import io

import pytest

from comfy_checks.analysis import kernels
from comfy_checks.diagnosis.log_reading import read_log
from comfy_checks.evidence.install import Backend, Failure, Package
from comfy_checks.evidence.live import Operation
from comfy_checks.evidence.machine import Gpu, GpuProcess, Host
from comfy_checks.knowledge.kernels import trials
from comfy_checks.probes.machine.host import probe_host
from comfy_checks.probes.python.live import KitchenComparison
from comfy_checks.repairs.refusal import Refused
from comfy_checks.service.doctor import judge
from comfy_checks.service.flags import flag_findings, for_release
from comfy_checks.topics.comfy_kitchen import cublas, triton_backend, unlock
from comfy_checks.topics.examples import GIB, SITE, ran_live, set_flags, set_gpu, set_log, set_torch
from comfy_checks.topics.oom_order.launch_flags import corrections
from handbook.examples.machines import portable

FLAG, TRITON, LIVE = "--enable-triton-backend", "kitchen.triton-backend", "live.kitchen-backends"
FP8 = ["quantize_per_tensor_fp8", "dequantize_per_tensor_fp8"]


def machine(arch=86, triton="triton==3.5.1", cuda="12.8", flags=FLAG):
    s = portable()
    set_torch(s, f"2.9.1+cu{cuda.replace('.', '')}", cuda)
    set_gpu(s, "NVIDIA GeForce RTX", arch)
    set_flags(s, flags)
    s.kitchen.backends["triton"].disabled = FLAG not in flags
    package, _, version = triton.partition("==")
    del s.python.packages["triton-windows"]
    s.python.packages[package] = Package(version)
    if package == "triton":
        s.host = Host("linux", "posix", adapters=["nvidia"])
    return s


@pytest.mark.parametrize(
    ("triton", "crashes_on"),
    [
        ("triton==3.5.1", [75, 80, 86, 87]),
        ("triton==3.7.1", [75, 80, 86, 87]),
        ("triton-windows==3.2.0.post19", [75, 80, 86, 87]),
        ("triton-windows==3.4.0.post20", [75, 80, 86, 87]),
        ("triton-windows==3.4.0.post21", []),
        ("triton-windows==3.6.0.post26", []),
    ],
)
@pytest.mark.parametrize("arch", [75, 80, 86, 87, 89, 90, 100, 120])
def test_the_flag_is_warned_of_and_not_offered_exactly_where_it_crashes(arch, triton, crashes_on):
    s, crashes = machine(arch, triton), arch in crashes_on
    assert kernels.crashing_here(s) == (FP8 if crashes else [])
    report = judge(s)
    assert (report[TRITON].status, report["flags.effects"].status) == ("warn" if crashes else "pass", "pass")
    assert [f.status for f in flag_findings(s) if FLAG in f.subjects] == ["warn" if crashes else "info"]
    assert corrections(s) == [([FLAG], [] if crashes else [FLAG])]
    set_flags(s, "")
    # These releases of Triton compile for RTX 20, but no longer support it.
    expected = ["Do not add"] if crashes else [] if arch == 75 else ["With a wor"]
    assert [way[:10] for way in triton_backend.as_an_alternative(s)] == expected


def test_a_gtx_10_is_neither_offered_the_flag_nor_passed():
    assert judge(machine(61))[TRITON].status == "skip"
    assert triton_backend.as_an_alternative(machine(61, flags="")) == []


def test_an_unknown_card_hears_the_condition():
    (finding,) = (f for f in flag_findings(for_release("0.33.0", [FLAG])) if FLAG in f.subjects)
    assert "crash fp8 models on cards before RTX 40" in finding.summary


def test_with_cu130_the_flag_is_harmless_while_the_cuda_backend_loads():
    s = machine(cuda="13.0")
    assert judge(s)[TRITON].status == "pass"
    s.kitchen.backends["cuda"] = Backend(False, False, "no driver")
    assert judge(s)[TRITON].status == "warn"


def test_windows_is_offered_a_later_build_of_the_same_triton():
    (command,) = judge(machine(triton="triton-windows==3.4.0.post20"))[TRITON].commands
    assert command.endswith('install --upgrade "triton-windows==3.4.*"')
    assert judge(machine())[TRITON].commands == ()


CRASH = """\
got prompt
!!! Exception during processing !!! at 1:0:
def {kernel}(
^
ValueError("type fp8e4nv not supported in this architecture. The supported fp8 dtypes are ('fp8e4b15', 'fp8e5')")
Traceback (most recent call last):
  File "/opt/ComfyUI/execution.py", line 1, in execute
  File "/opt/venv/site-packages/{module}", line 1, in run
  File "/opt/venv/site-packages/triton/compiler/compiler.py", line 1, in make_ir
triton.compiler.errors.CompilationError: at 1:0:
def {kernel}(
^
ValueError("type fp8e4nv not supported in this architecture. The supported fp8 dtypes are ('fp8e4b15', 'fp8e5')")
"""
IN_KITCHEN = CRASH.format(
    kernel="dequantize_fp8_kernel_tl", module="comfy_kitchen/backends/triton/quantization.py"
)
IN_INDUCTOR = CRASH.format(kernel="triton_poi_fused__to_copy_0", module="torch/_inductor/codecache.py")


@pytest.mark.parametrize(
    ("log", "signature"),
    [
        (IN_KITCHEN, "kitchen-triton-compile"),
        (IN_KITCHEN.partition("Traceback")[0], "kitchen-triton-compile"),
        (IN_INDUCTOR, "fp8-compile"),
    ],
    ids=["whole", "without its traceback", "compile node"],
)
def test_only_a_compile_node_is_blamed_on_a_compile_node(log, signature):
    assert [hit.signature for hit in read_log(io.BytesIO(log.encode())).hits] == [signature]


def test_the_crash_in_a_log_is_one_finding():
    s = machine()
    set_log(s, *IN_KITCHEN.splitlines())
    raised = [f for f in judge(s).findings if f.status == "fail" or f.check == TRITON]
    assert [f.check for f in raised] == [TRITON]
    assert "fix launch-flags" in raised[0].repair
    assert "compile node" not in raised[0].fix


def with_live(s, backend, *operations):
    ran_live(s)
    names = {operation.name for operation in operations}
    s.live.backends[backend] = [*(op for op in s.live.backends[backend] if op.name not in names), *operations]
    return judge(s)


@pytest.mark.parametrize(("arch", "status"), [(89, "pass"), (90, "pass"), (120, "warn")])
def test_fp4_quantising_is_no_alarm_where_comfyui_never_asks_for_it(arch, status):
    report = with_live(machine(arch, cuda="13.0"), "triton", Operation("quantize_nvfp4", "error"))
    assert report[LIVE].status == status


def test_the_live_check_leaves_out_all_that_only_fp4_cards_compile():
    refused = {
        name
        for trial in trials().values()
        for arch, outcome in trial.targets.items()
        for name, reason in outcome.refused.items()
        if reason == "fp4" or int(arch) >= 89
    }
    assert refused == {"quantize_nvfp4"} <= set(kernels.FP4_ONLY)


def test_the_live_check_neither_repeats_the_crash_nor_reports_it_behind_the_cuda_backend():
    errors = [Operation(name, "error") for name in FP8]
    report = with_live(machine(), "triton", *errors)
    assert (report[TRITON].status, report[LIVE].status) == ("warn", "skip")
    assert with_live(machine(cuda="13.0"), "triton", *errors)[LIVE].status == "pass"


def test_a_run_on_the_card_beats_the_record():
    assert with_live(machine(), "triton")[TRITON].status == "pass"


def test_backends_of_other_vendors_are_not_listed_and_tilelang_is_tried():
    s = machine(cuda="13.0", flags="")
    s.kitchen.backends |= {name: Backend(False, False, "absent") for name in ("ascend", "hip", "tilelang")}
    assert [line.split(":")[0] for line in judge(s)["kitchen.backends"].evidence] == [
        "cuda",
        "eager",
        "triton",
    ]
    s.kitchen.backends["tilelang"] = Backend(True, False)
    ran_live(s)
    s.live.backends["tilelang"] = [Operation("int8_linear", "mismatch")]
    assert (judge(s)[LIVE].status, "tilelang" in judge(s)[LIVE].summary) == ("fail", True)


@pytest.mark.parametrize(
    ("name", "arch", "torch", "converted"),
    [
        ("RTX 5080", 120, "2.10.0", []),
        ("RTX 5080", 120, "2.9.1", ["MXFP8"]),
        ("RTX 2060", 75, "2.10.0", ["FP8", "NVFP4", "MXFP8"]),
        ("GTX 1660 SUPER", 75, "2.10.0", ["FP8", "NVFP4", "INT8", "MXFP8"]),
    ],
)
def test_formats_in_hardware(name, arch, torch, converted):
    s = portable()
    set_torch(s, f"{torch}+cu130", "13.0")
    set_gpu(s, f"NVIDIA GeForce {name}", arch)
    s.kitchen.layouts["TensorCoreMXFP8Layout"] = 100
    lines = judge(s)["kitchen.formats"].evidence
    assert [line.split(":")[0] for line in lines if not line.endswith("in hardware")] == converted


PATH_LINE = rf'set "PATH=%PATH%;{SITE}\nvidia\cu13\bin\x86_64"'


@pytest.mark.parametrize(
    ("triton", "installed", "commands"),
    [
        ("triton-windows==3.5.1.post24", False, ['"nvidia-cublas==13.*"', PATH_LINE]),
        ("triton-windows==3.5.1.post24", True, [PATH_LINE]),
        ("triton==3.5.1", False, ["'nvidia-cublas==13.*'"]),
    ],
)
def test_a_cuda_backend_without_cublaslt_is_not_all_well(triton, installed, commands):
    s = machine(triton=triton, flags="")
    s.kitchen.backends["cuda"].disabled, s.kitchen.cublaslt = False, False
    if installed:
        s.python.packages["nvidia-cublas"] = Package("13.1.0.3")
    finding = judge(s)["kitchen.backends"]
    assert finding.status == "warn"
    assert [c.rpartition("--no-deps ")[2] for c in finding.commands] == commands
    s.kitchen.cublaslt = True
    assert (judge(s)["kitchen.backends"].status, cublas.missing(s)) == ("pass", False)


def test_the_unlock_is_not_verified_while_the_products_stay_on_eager(monkeypatch):
    rope, product = Operation("apply_rope1", "match"), Operation("int8_linear", "match")
    absent = dataclasses.replace(product, outcome="unsupported")
    assert KitchenComparison("cuda", backends={"eager": [rope, product], "cuda": [rope, product]}).verified(
        "cuda"
    )
    # A comfy-kitchen from before int8 has no such product anywhere.
    assert KitchenComparison("cuda", backends={"eager": [rope, absent], "cuda": [rope, absent]}).verified(
        "cuda"
    )
    comparison = KitchenComparison("cuda", backends={"eager": [rope, product], "cuda": [rope, absent]})
    monkeypatch.setattr(unlock, "compare_kitchen", lambda target, runner: comparison)
    with pytest.raises(Refused, match="leaves these to eager: int8_linear") as refusal:
        unlock._compare_with_eager(machine(triton="triton-windows==3.5.1.post24"), None, None)
    assert refusal.value.evidence[-1] == PATH_LINE


OLLAMA = GpuProcess(7, "ollama", 9 * GIB)


@pytest.mark.parametrize(
    ("processes", "running", "status"),
    [
        pytest.param([GpuProcess(90210, "?", 11 * GIB)], True, "skip", id="container: the host's number"),
        pytest.param([], True, "skip", id="container or WSL: nobody listed"),
        pytest.param(None, True, "skip", id="no list"),
        pytest.param([], None, "skip", id="unknown whether ComfyUI runs"),
        pytest.param([GpuProcess(23, "Xwayland")], True, "skip", id="WSL: only the display"),
        pytest.param([GpuProcess(5, "python3", None, True)], True, "skip", id="WSL: no sizes"),
        pytest.param([GpuProcess(90210, "?", 11 * GIB)], False, "warn", id="container: ComfyUI is closed"),
        pytest.param([], False, "warn", id="WSL: ComfyUI is closed"),
        pytest.param([OLLAMA, GpuProcess(90210, "?", 2 * GIB)], True, "warn", id="another program is named"),
        pytest.param([GpuProcess(5, "python", 11 * GIB, True)], True, "pass", id="ComfyUI is named"),
    ],
)
def test_comfyuis_own_vram_is_not_blamed_on_others(processes, running, status):
    s = machine(flags="")
    ran_live(s)
    s.gpu.used, s.gpu.processes, s.driver.comfyui_running = 11 * GIB, processes, running
    report = judge(s)
    assert report["oom.other-processes"].status == status
    assert (report["live.vram"].status == "warn") == (status == "warn" and not running)


@pytest.mark.parametrize(("running", "status"), [(False, "warn"), (True, "skip")])
def test_another_python_on_windows_is_blamed_while_comfyui_is_closed(running, status):
    s = machine(flags="")
    s.gpu.used, s.gpu.processes, s.driver.comfyui_running = 11 * GIB, [GpuProcess(5, "python.exe")], running
    assert judge(s)["oom.other-processes"].status == status


@pytest.mark.parametrize(
    ("skips", "integrated", "status"), [(True, True, "skip"), (True, False, "pass"), (False, True, "pass")]
)
def test_no_pinning_is_predicted_where_an_integrated_gpu_turns_it_off(skips, integrated, status):
    s = machine(flags="")
    s.facts = dataclasses.replace(
        s.facts, pinning=dataclasses.replace(s.facts.pinning, skips_integrated=skips)
    )
    s.torch_gpus.gpus[0].integrated = integrated
    assert judge(s)["oom.pinning"].status == status


OLD, NEW = Gpu("GTX 1080", 61, uuid="GPU-aa11-0"), Gpu("RTX 5080", 120, uuid="GPU-bb22-0")


@pytest.mark.parametrize(
    ("env", "flags", "card"),
    [
        ({}, "", NEW),
        ({"CUDA_VISIBLE_DEVICES": "1"}, "", OLD),
        ({"CUDA_VISIBLE_DEVICES": "GPU-aa11-0"}, "", OLD),
        ({"CUDA_VISIBLE_DEVICES": "GPU-aa,GPU-bb"}, "", OLD),
        ({"CUDA_VISIBLE_DEVICES": "GPU-aa11-0"}, "--cuda-device 0", NEW),
        ({}, "--cuda-device GPU-aa11-0", OLD),
        ({}, "--cuda-device all --default-device 1", OLD),
        ({"CUDA_DEVICE_ORDER": "PCI_BUS_ID"}, "", OLD),
        ({"CUDA_DEVICE_ORDER": "PCI_BUS_ID", "CUDA_VISIBLE_DEVICES": "1, 0"}, "", NEW),
        ({"CUDA_DEVICE_ORDER": "FASTEST_FIRST"}, "--default-device 1", OLD),
    ],
)
def test_the_card_that_comfyui_would_use_when_torch_cannot_say(env, flags, card):
    s = machine(flags=flags)
    s.driver.gpus, s.torch_gpus, s.host.env = [OLD, NEW], None, probe_host(env).env
    assert s.gpu == card


@pytest.mark.parametrize("job", ["live_memory.overflow", "live_torch.operation"])
@pytest.mark.parametrize(("allocator", "advised"), [("cudaMallocAsync", True), ("native", False)])
def test_a_failure_under_comfyuis_allocator_names_the_flag_that_changes_it(job, allocator, advised):
    s = portable()
    ran_live(s)
    s.live.allocator, s.failures[job] = allocator, Failure("error", ["CUDA error: operation not supported"])
    (finding,) = (f for f in judge(s).findings if f.status == "fail")
    assert ("--disable-cuda-malloc" in finding.by_hand[0]) == advised
    assert allocator in finding.evidence[-1]
