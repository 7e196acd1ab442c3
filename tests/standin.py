"""A tiny stand-in for a ComfyUI folder, written from a release's recorded facts.

It has the flags, figures and gate of that release in the shapes that the doctor reads, and the server in trial/program.
"""

from pathlib import Path

from comfy_checks.evidence.facts import DynamicVram, Gate, Pinning
from comfy_checks.knowledge.releases import recorded

PROGRAM = Path(__file__).parent / "trial/program"
# Run by hand, it ends at once, unless `serving.running` starts it.
_SERVES_IN_A_TRIAL = [
    "import os",
    "if {'COMFY_CHECKS_TRIAL', 'STAND_IN_SERVES'} & set(os.environ):",
    "    import server",
    "    server.start()",
]
_TYPES = {"int": "int", "float": "float"}


def _cli_args(parser):
    lines = ["import argparse", "import os", "import comfy.options", "parser = argparse.ArgumentParser()"]
    lines += ["ROOT = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))", "groups = {}"]
    for group in dict.fromkeys(flag.group for flag in parser.flags if flag.group):
        lines.append(f"groups[{group!r}] = parser.add_mutually_exclusive_group()")
    for flag in parser.flags:
        options = f"type={_TYPES.get(flag.type, 'str')}, " + ", ".join(
            f"{name}={getattr(flag, name)!r}" for name in ("nargs", "default", "const", "choices")
        )
        options = options.replace("'sqlite:///<ComfyUI>", "f'sqlite:///{ROOT}")
        owner = f"groups[{flag.group!r}]" if flag.group else "parser"
        lines.append(
            f"{owner}.add_argument({flag.name!r}, {'action=' + repr('store_true') if flag.type == 'switch' else options})"
        )
    lines.append("args = parser.parse_args(None if comfy.options.args_parsing else [])")
    if parser.dynamic_by_default:
        forced, off = (
            " or ".join(f"args.{name[2:].replace('-', '_')}" for name in names)
            for names in (parser.dynamic_forced_by, parser.dynamic_off_by)
        )
        lines += ["def enables_dynamic_vram():", f"    return {forced} or not ({off})"]
    return lines


def _main(facts):
    lines = ["import comfy.options", "comfy.options.enable_args_parsing()", "from comfy.cli_args import args"]
    lines.append(f"print('ComfyUI version: {facts.version}')")
    rule = facts.dynamic_vram
    if isinstance(rule, DynamicVram):
        wants = "enables_dynamic_vram() and is_nvidia()" + " and not is_wsl()" * rule.refuses_wsl
        lines += [
            "from comfy.cli_args import enables_dynamic_vram",
            "is_nvidia = is_wsl = bool",
            "torch_version_numeric = (0, 0)",
            *["simple_vram_headroom = args.reserve_vram"] * rule.reserve_is_headroom,
            f"if args.enable_dynamic_vram or ({wants}):",
            f"    if not args.enable_dynamic_vram and torch_version_numeric < ({rule.min_torch.replace('.', ', ')}):",
            "        aimdo_enabled = False",
        ]
    return lines


def _memory(facts):
    reserve, pinning = facts.reserve, facts.pinning
    lines = [
        f"EXTRA_RESERVED_VRAM = {reserve.default_mb} * 2**20",
        "if WINDOWS:",
        f"    EXTRA_RESERVED_VRAM = {reserve.windows_mb} * 2**20",
        f"    if total_vram > {reserve.large_card_over_mb}:",
        f"        EXTRA_RESERVED_VRAM += {reserve.large_card_extra_mb} * 2**20",
        "if args.reserve_vram is not None:",
        "    EXTRA_RESERVED_VRAM = args.reserve_vram * 2**30",
    ]
    if isinstance(pinning, Pinning):
        linux = f"ram * {pinning.linux_share}"
        if pinning.linux_floor_share:
            margins = f"ram - {pinning.ram_margin_gib} * 1024**3, ram + get_disk_swap_total() - {pinning.swap_margin_gib} * 1024**3"
            linux = f"max(ram * {pinning.linux_floor_share}, min({linux}, {margins}))"
        lines += [
            "MAX_PINNED_MEMORY = -1",
            "if not args.disable_pinned_memory:",
            "    if is_nvidia() or is_amd():",
            "        ram = get_total_memory(torch.device('cpu'))",
            "        if WINDOWS:",
            f"            MAX_PINNED_MEMORY = ram * {pinning.windows_share}",
            "        else:",
            f"            MAX_PINNED_MEMORY = {linux}",
        ]
    return lines


def _quant_ops(gate):
    return [
        "import comfy_kitchen as ck",
        "import torch",
        "from comfy.cli_args import args",
        "cuda_version = tuple(int(part) for part in (torch.version.cuda or '0').split('.'))",
        f"if cuda_version < ({gate.min_cuda},):",
        "    ck.registry.disable('cuda')",
        "if getattr(args, 'disable_triton_backend', False) or not args.enable_triton_backend:",
        "    ck.registry.disable('triton')",
    ]


def make_comfyui(folder, release="0.31.0", *, requirements=None):
    """Write the stand-in and give its folder. `requirements` names the pins to keep; by default, all."""
    facts, folder = recorded(release), Path(folder)
    pins = [name + pin for name, pin in facts.pins.items() if requirements is None or name in requirements]
    files = {
        "main.py": [*_main(facts), *_SERVES_IN_A_TRIAL],
        **{source.name: source.read_text("utf-8").splitlines() for source in PROGRAM.glob("*.py")},
        "comfyui_version.py": [f'__version__ = "{release}"'],
        "requirements.txt": pins,
        "comfy/options.py": [
            "args_parsing = False",
            "def enable_args_parsing():",
            "    globals().update(args_parsing=True)",
        ],
        "comfy/cli_args.py": _cli_args(facts.parser),
        "comfy/model_management.py": _memory(facts),
    }
    if isinstance(facts.kitchen_gate, Gate):
        files["comfy/quant_ops.py"] = _quant_ops(facts.kitchen_gate)
    for name in ("comfy", "custom_nodes", "models", "user"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for name, lines in files.items():
        (folder / name).write_bytes(("\n".join(lines) + "\n").encode())
    return folder
