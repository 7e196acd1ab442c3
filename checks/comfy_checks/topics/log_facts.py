"""The facts of the banner, which ComfyUI prints as it starts and an Error Report repeats."""

from __future__ import annotations

from ..core.i18n import N_
from ..logs.patterns import comfyui, text
from ..logs.rules import Fact

BANNER_LABELS = {
    "comfyui": N_("ComfyUI"),
    "python": N_("Python"),
    "torch": N_("torch"),
    "os": N_("System"),
    "device": N_("Device"),
    "total_vram": N_("VRAM (MB)"),
    "total_ram": N_("RAM (MB)"),
    "vram_state": N_("VRAM state"),
    "dynamic_vram": N_("Dynamic VRAM"),
    "dynamic_vram_flag": N_("Dynamic VRAM by flag"),
    "pinned": N_("Pinned memory limit (MB)"),
    "async_streams": N_("Offload streams"),
    "flags": N_("Launch flags"),
    "custom_nodes": N_("Custom nodes"),
    "last_model": N_("Last model requested"),
    "started": N_("Server started"),
}

MEMORY_LINE = "Total VRAM 12282 MB, total RAM 32607 MB"
PORTABLE_COMMAND = r"D:\AI>.\python_embeded\python.exe -s ComfyUI\main.py --windows-standalone-build"
# A device's name ends where " : " and its allocator follow.
_DEVICE = r"(?:cuda|xpu|npu|mlu|privateuseone):\d+(?:(?! : ).){0,200}|cpu$|mps$"

FACTS = (
    Fact(
        "comfyui",
        comfyui("^ComfyUI version: {version}")
        + text("**ComfyUI Version:** {version}", "^### ComfyUI Version: {version}"),
        {
            "ComfyUI version: 0.31.0": "0.31.0",
            "- **ComfyUI Version:** 0.30.0": "0.30.0",
            "### ComfyUI Version: v0.3.64 | Released on '2025-10-08'": "v0.3.64",
        },
    ),
    Fact(
        "python",
        comfyui("^Python version: {version}")
        + text("** Python version: {version}", "**Python Version:** {version}"),
        {
            "Python version: 3.12.10 (main)": "3.12.10",
            "** Python version: 3.13.6 (main)": "3.13.6",
            "- **Python Version:** 3.11.9 (main)": "3.11.9",
        },
    ),
    Fact(
        "torch",
        comfyui("^pytorch version: {version}") + text("**PyTorch Version:** {version}"),
        {"pytorch version: 2.9.1+cu130": "2.9.1+cu130", "- **PyTorch Version:** 2.8.0": "2.8.0"},
    ),
    Fact(
        "device",
        comfyui("^Device: {text}", text=_DEVICE) + text("**Name:** {text}", text=_DEVICE),
        {
            "Device: cuda:0 NVIDIA GeForce RTX 4070 : cudaMallocAsync": "cuda:0 NVIDIA GeForce RTX 4070",
            "- **Name:** mps": "mps",
        },
        # With several GPUs, the first is the one in use.
        keep_first=True,
    ),
    Fact("total_vram", comfyui("Total VRAM {number} MB, total RAM"), {MEMORY_LINE: "12282"}),
    Fact(
        "total_vram",
        text("- **VRAM Total:** {number}", number=r"\d{8,15}"),
        {"  - **VRAM Total:** 12884377600": "12288"},
        in_bytes=True,
    ),
    Fact("total_ram", comfyui("MB, total RAM {number} MB"), {MEMORY_LINE: "32607"}),
    Fact(
        "vram_state",
        comfyui("Set vram state to: {text}", text=r"\w+"),
        {"Set vram state to: NORMAL_VRAM": "NORMAL_VRAM"},
    ),
    Fact("pinned", comfyui("Enabled pinned memory {number}"), {"Enabled pinned memory 14673.0": "14673"}),
    Fact(
        "async_streams",
        comfyui("Using async weight offloading with {number} streams"),
        {"Using async weight offloading with 2 streams": "2"},
    ),
    Fact(
        "dynamic_vram",
        comfyui("DynamicVRAM support detected and enabled"),
        {"DynamicVRAM support detected and enabled": "on"},
        value="on",
    ),
    Fact(
        "dynamic_vram",
        comfyui("Falling back to legacy ModelPatcher", "Dynamic vram disabled with argument"),
        {
            "DynamicVRAM support disabled. Falling back to legacy ModelPatcher.": "off",
            "Dynamic vram disabled with argument.": "off",
        },
        value="off",
    ),
    Fact(
        "dynamic_vram_flag",
        comfyui("Dynamic vram disabled with argument"),
        {"Dynamic vram disabled with argument.": "off"},
        value="off",
    ),
    Fact(
        "flags",
        text(
            "**Arguments:** {}main.py{quote} {text}",
            "{python|python3|python.exe}{quote} {}main.py{quote} {text}",
            quote='"?',
            text="--.{1,600}$",
        ),
        {
            r"- **Arguments:** ComfyUI\main.py --lowvram": "--lowvram",
            "$ python main.py --cpu": "--cpu",
            "$ python3 main.py --listen --port 8189": "--listen --port 8189",
            PORTABLE_COMMAND: "--windows-standalone-build",
        },
    ),
    Fact(
        "custom_nodes",
        comfyui("Skipping loading of custom nodes", "due to disable_all_custom_nodes"),
        {
            "Skipping loading of custom nodes": "off",
            "Skipping example due to disable_all_custom_nodes": "off",
        },
        value="off",
        article="workflows",
    ),
    Fact("os", text("** Platform: {text}", text=r"\w+"), {"** Platform: Linux": "Linux"}),
    Fact(
        "os",
        text("**OS:** {nt|win32}", "[MSC v.{n}", "--windows-standalone-build$"),
        dict.fromkeys(
            (
                "- **OS:** nt",
                "- **OS:** win32",
                "Python version: 3.12.10 [MSC v.1943 64 bit (AMD64)]",
                PORTABLE_COMMAND,
            ),
            "Windows",
        ),
        value="Windows",
    ),
    Fact("os", text("**OS:** linux"), {"- **OS:** linux": "Linux"}, value="Linux"),
    Fact(
        "os",
        text("**OS:** darwin") + comfyui("^Mac Version {word}"),
        {"- **OS:** darwin": "Darwin", "Mac Version (15, 5)": "Darwin"},
        value="Darwin",
    ),
)
