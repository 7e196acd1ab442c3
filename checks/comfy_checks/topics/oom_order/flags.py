"""Whether a command line is accepted, and what each memory or backend flag really does."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ...advice.shell import where_flags_are
from ...analysis import kernels
from ...core.i18n import N_, _
from ...core.makers import download
from ...core.skip import NotApplicable
from ...core.status import STATUSES, Status
from ...core.versions import numbers
from ...evidence import required
from ...evidence.facts import Parser
from ...evidence.redact import secret_remover, shown_args
from ...evidence.snapshot import Snapshot
from ...knowledge.releases import flag_history
from ..registry import Result, check
from .predict import dynamic_vram, reserved, switches_off, vendor_has_it

# With such a flag, ComfyUI imports the package at its start and stops if it is missing.
_NEEDED_AT_START = {"--use-flash-attention": "flash-attn", "--directml": "torch-directml"}
# Flags whose effect does not depend on the rest of the command line.
_PLAIN = {
    "--cpu": N_("runs everything on the CPU, and switches dynamic VRAM off."),
    "--cache-lru": N_("keeps node results, which uses more RAM and VRAM."),
    "--cache-none": N_("keeps no results: less memory, but every node runs every time."),
    "--cache-classic": N_("keeps node results even when RAM runs short."),
    "--high-ram": N_("keeps node results even when RAM runs short, and relies on the page file."),
    "--disable-comfy-compiler": N_("turns off ComfyUI's own compiler, which can use more VRAM."),
    "--disable-pinned-memory": N_("pins no RAM. Moving weights to the GPU is slower."),
    "--disable-async-offload": N_("moves weights without overlapping the computation, which is slower."),
    "--disable-smart-memory": N_("moves models out of VRAM after each use."),
    "--disable-triton-backend": N_("keeps comfy-kitchen's Triton backend off, as it is by default."),
    "--enable-dynamic-vram": N_("asks for dynamic VRAM whatever the card, the system and torch."),
    "--disable-dynamic-vram": N_("goes back to loading models by estimate."),
    "--vram-headroom": N_("keeps this much more VRAM free, on top of the reserve."),
    "--disable-nvml-pressure": N_("lets dynamic VRAM read memory use from CUDA, not NVML."),
    "--highvram": N_("keeps models in VRAM, which makes running out more likely."),
    "--gpu-only": N_("keeps models and results in VRAM, which makes running out more likely."),
    "--novram": N_("keeps almost no weights in VRAM, which is very slow."),
    "--normalvram": N_("does not switch to low-VRAM mode by itself."),
}


@dataclass(frozen=True)
class Effect:
    flag: str
    status: Status
    text: str


def _unknown_flag(s: Snapshot, name: str) -> str:
    version = required.facts(s).version
    history = flag_history()
    if (span := history["flags"].get(name)) and version != "unknown":
        if numbers(version) < numbers(span["first"]):
            return _(
                "{flag} is not there yet: it arrives in ComfyUI {first}.", flag=name, first=span["first"]
            )
        if numbers(version) > numbers(span["last"]) and span["last"] != history["versions"][-1]:
            return _(
                "{flag} was removed: ComfyUI {last} is the last release with it.",
                flag=name,
                last=span["last"],
            )
        if numbers(version) > numbers(span["last"]):
            return _("{flag} was removed after ComfyUI {last}.", flag=name, last=span["last"])
    import difflib

    parser = required.facts(s).parser
    known = [flag.name for flag in parser.flags] if isinstance(parser, Parser) else []
    if close := difflib.get_close_matches(name, known, 1, 0.8):
        return _("{flag} is not a flag of this ComfyUI. Did you mean {other}?", flag=name, other=close[0])
    return _("{flag} is not a flag of this ComfyUI.", flag=name)


@check(
    "flags.accepted",
    N_("ComfyUI accepts the launch flags"),
    "launch-flags",
    section="launch-flags",
    needs=("flags",),
    stops_start=True,
    settles=("flag-unknown", "flag-invalid"),
)
def accepted(s: Snapshot) -> Result:
    """Gives the command line to this install's own parser."""
    flags = required.flags(s)
    if flags.accepted:
        return Result(
            "pass", _("The launch flags are accepted."), [" ".join(shown_args(s))] if s.launch.args else []
        )
    error = secret_remover(s.launch.args, {})(flags.error or "")
    names = re.findall(r"--[\w-]+", error)
    if error.startswith("unrecognized arguments:"):
        names = [word.partition("=")[0] for word in error.split()[2:] if re.match("[-\u2010-\u2015]", word)]
        notes = [_unknown_flag(s, name) for name in names]
        fix = _("Remove what the message names. Each flag needs two plain hyphens, and a space before them.")
    elif "not allowed with" in error:
        notes, fix = [], _("These flags conflict. Keep at most one of them.")
    else:
        notes, fix = [], _("Correct or remove the flag that the message names.")
    summary = _("ComfyUI rejects the launch flags: {error}", error=error)
    return Result(
        "fail",
        summary,
        notes,
        _("ComfyUI cannot start."),
        [fix, *where_flags_are(s)],
        subjects=names,
        repair="launch-flags",
    )


def _packages_asked_for(s: Snapshot) -> dict[str, str]:
    """Each given flag that needs a package, unless that package has a check of its own."""
    given = required.flags(s).given
    asked = {flag: package for flag, package in _NEEDED_AT_START.items() if flag in given}
    # A bare --fast takes whichever features there are.
    return asked | ({"--fast cublas_ops": "cublas-ops"} if "cublas_ops" in given.get("--fast", []) else {})


@check(
    "flags.packages",
    N_("The packages that launch flags ask for are installed"),
    "launch-flags",
    section="launch-flags",
    needs=("python", "flags"),
    requires=("flags.accepted",),
    stops_start=True,
    explains=("flag-needs-package", "core-import"),
    same=("module",),
)
def packages(s: Snapshot) -> Result:
    """Covers FlashAttention, DirectML and cublas_ops. SageAttention, Triton and the Manager have their own checks."""
    if not (asked := _packages_asked_for(s)):
        raise NotApplicable(_("No launch flag asks for FlashAttention, DirectML or cublas_ops."))
    required.python(s)
    missing = {flag: package for flag, package in asked.items() if not s.version_of(package)}
    if not missing:
        found = [f"{package} {s.version_of(package)}" for package in asked.values()]
        return Result("pass", _("The packages that the launch flags ask for are installed."), found)
    lines = [
        _("{flag} is set, but {package} is not installed.", flag=flag, package=package)
        for flag, package in missing.items()
    ]
    # The other features after --fast may stay.
    words = ", ".join(flag.split()[-1] for flag in missing)
    fix = [_("Remove {flag} from the launch flags.", flag=words), *where_flags_are(s)]
    if "--fast cublas_ops" in missing and set(s.given["--fast"]) == {"cublas_ops"}:
        fix.insert(1, _("Remove --fast too: by itself it turns on every experimental feature."))
    if "--directml" in missing:
        fix += [
            _(
                "If your card is supported, unpack ComfyUI's portable build for AMD or Intel into a new folder."
            ),
            download("comfyui"),
        ]
    subjects = [*(flag.split()[0] for flag in missing), *missing.values()]
    if missing.keys() & _NEEDED_AT_START:
        return Result("fail", lines[0], lines[1:], _("ComfyUI cannot start."), fix, subjects=subjects)
    impact = _("ComfyUI starts, and ignores that feature without a word.")
    return Result("warn", lines[0], lines[1:], impact, fix, subjects=subjects)


def _reserve_effect(s: Snapshot) -> tuple[Status, str]:
    vram = reserved(s)
    if vram is None or vram.asked is None:
        return "info", _("replaces the default reserve.")
    seen = {"mb": vram.asked, "default": vram.default}
    if vram.lowered:
        return "warn", _("lowers the reserve to {mb:.0f} MB, below the default of {default} MB.", **seen)
    return "info", _("replaces the default reserve of {default} MB with {mb:.0f} MB.", **seen)


def _triton_effect(s: Snapshot) -> tuple[Status, str]:
    if kernels.triton_flag_crashes(s):
        return "warn", _("crashes fp8 models with this card and this Triton.")
    if s.may_use_cuda and not kernels.cuda_backend_allowed(s) and kernels.crashing_here(s) != []:
        return "info", _(
            "turns comfy-kitchen's Triton backend on. Below cu130, that can crash fp8 models on cards before RTX 40."
        )
    return "info", _("turns comfy-kitchen's Triton backend on, if Triton works.")


def _effect(s: Snapshot, flag: str) -> tuple[Status, str] | None:
    dynamic = dynamic_vram(s)
    requested = required.flags(s).dynamic_vram_requested
    if flag == "--lowvram":
        if dynamic.on:
            return "warn", _("does nothing, because dynamic VRAM is on.")
        if dynamic.on is None and requested:
            return "warn", _("does nothing while dynamic VRAM is on, and these flags ask for it.")
        return "info", _("runs the text encoders on the CPU, because dynamic VRAM is not in use.")
    if flag == "--reserve-vram":
        return _reserve_effect(s)
    if flag in ("--vram-headroom", "--disable-nvml-pressure") and dynamic.on is False:
        return "warn", _("does nothing, because dynamic VRAM is off.")
    if flag == "--disable-dynamic-vram" and requested:
        return "warn", _("does nothing, because --enable-dynamic-vram overrides it.")
    if flag == "--enable-triton-backend" and "--disable-triton-backend" in s.given:
        return "warn", _("does nothing, because --disable-triton-backend overrides it.")
    if flag == kernels.TRITON_FLAG:
        return _triton_effect(s)
    if flag == "--async-offload" and "--disable-async-offload" in s.given:
        return "warn", _("does nothing, because --disable-async-offload overrides it.")
    if flag in switches_off(s) and flag not in ("--cpu", "--disable-dynamic-vram"):
        # On other vendors' cards it was off anyway.
        return "warn" if vendor_has_it(s) else "info", _("silently switches dynamic VRAM off.")
    if flag == "--cpu" and flag not in switches_off(s):
        return "info", _("runs everything on the CPU.")
    return ("info", _(_PLAIN[flag])) if flag in _PLAIN else None


def effects(s: Snapshot) -> list[Effect]:
    """One for each given flag that bears on memory or backends, the worst first."""
    found = [Effect(flag, *effect) for flag in s.given if (effect := _effect(s, flag))]
    return sorted(found, key=lambda effect: STATUSES.index(effect.status))


@check(
    "flags.effects",
    N_("Each memory flag does what it seems to"),
    "launch-flags",
    section="launch-flags",
    needs=("flags",),
    uses=("gpu",),
    requires=("flags.accepted",),
)
def flag_effects(s: Snapshot) -> Result:
    """Finds flags that do nothing, override each other, or switch dynamic VRAM off on the side."""
    required.flags(s)
    # These have checks of their own.
    others = ["--reserve-vram", "--cache-lru"]
    if kernels.triton_flag_crashes(s):
        others.append(kernels.TRITON_FLAG)
    found = [effect for effect in effects(s) if effect.flag not in others]
    listing = [f"{effect.flag} {effect.text}" for effect in found]
    misleading = [effect.flag for effect in found if effect.status == "warn"]
    if not misleading:
        return Result("pass", _("No memory flag is idle or has a hidden effect."), listing)
    return Result(
        "warn",
        listing[0],
        listing[1:],
        _("What you see when you test is not the effect that you meant to test."),
        [
            _(
                "Remove {flags}, restart ComfyUI, and run the same workflow once.",
                flags=", ".join(misleading),
            ),
            *where_flags_are(s),
        ],
        subjects=misleading,
        repair="launch-flags",
    )
