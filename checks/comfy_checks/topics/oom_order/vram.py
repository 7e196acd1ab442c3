"""The GPU's side: what the log says, how VRAM is managed, and who else holds it."""

from __future__ import annotations

from ...advice.shell import where_flags_are
from ...advice.torch_builds import install_pinned, install_torch, torch_from_readme
from ...core.i18n import N_, _
from ...core.sizes import GIB, gib
from ...core.skip import Blocked, NotApplicable, Skip, need
from ...core.versions import numbers
from ...evidence import required
from ...evidence.cards import visible_devices
from ...evidence.facts import DynamicVram
from ...evidence.snapshot import Snapshot
from ...knowledge.releases import DOCUMENTED
from ..registry import NVIDIA, Result, check
from .holders import holders
from .predict import dynamic_vram, reserved

_STATE_BY_FLAG = {
    "--cpu": "DISABLED",
    "--novram": "NO_VRAM",
    "--lowvram": "LOW_VRAM",
    "--highvram": "HIGH_VRAM",
    "--gpu-only": "HIGH_VRAM",
}
# A desktop with a browser holds less than this.
_MUCH_VRAM = 2 * GIB
# From this release on, Windows starts only the first card unless told otherwise.
_ONE_CARD_FROM = "0.34"


def expected_state(s: Snapshot) -> str:
    return next((state for flag, state in _STATE_BY_FLAG.items() if flag in s.given), "NORMAL_VRAM")


@check(
    "oom.startup",
    N_("The startup lines agree with the flags and the card"),
    "launch-flags",
    section="cuda-oom",
    needs=("log", "flags"),
    requires=("flags.accepted",),
    background=True,
)
def startup(s: Snapshot) -> Result:
    """Reads what ComfyUI itself printed. A flag that never arrived leaves these lines unchanged."""
    banner = required.log(s).banner
    state = need(banner.get("vram_state"), _("The log has no startup lines. Copy it from the very top."))
    labels = {
        "device": _("Device: {value}"),
        "total_vram": _("VRAM: {value} MB"),
        "total_ram": _("RAM: {value} MB"),
        "vram_state": _("VRAM state: {value}"),
        "pinned": _("Pinned memory limit: {value} MB"),
        "async_streams": _("Offload streams: {value}"),
    }
    listing = [label.format(value=banner[key]) for key, label in labels.items() if key in banner]
    if s.launch.source is None or s.flags is None or not s.may_use_cuda:
        return Result("info", _("ComfyUI started in state {state}.", state=state), listing)
    differences = []
    if state != expected_state(s):
        differences.append(
            _(
                "The flags would give {expected}, but the log says {state}.",
                expected=expected_state(s),
                state=state,
            )
        )
    if "pinned" in banner and "--disable-pinned-memory" in s.given:
        differences.append(_("--disable-pinned-memory is set, but the log shows pinned memory."))
    if not differences:
        return Result("pass", _("ComfyUI started in state {state}.", state=state), listing)
    return Result(
        "info" if s.log_found else "warn",
        _("The log comes from a start with other flags."),
        [*differences, *listing],
        _("You may be editing one launcher and starting another."),
        [_("Restart ComfyUI from the launcher you edited. Check desktop shortcuts for flags of their own.")],
    )


@check(
    "oom.phase",
    N_("The log shows no out-of-memory error"),
    "cuda-oom",
    section="cuda-oom",
    needs=("log",),
    explains=("cuda-oom", "oom-unloaded", "dynamic-vram"),
)
def phase(s: Snapshot) -> Result:
    """Loading and sampling run out of memory for different reasons, and need different changes."""
    hits = [hit for hit in required.log(s).about("cuda-oom") if hit.fatal]
    if not hits:
        return Result("pass", _("The log shows no out-of-memory error on the GPU."))
    if hits[0].signature == "hostbuffer":
        raise Blocked(
            _("The log shows a known regression, not a job that is too large; see oom.regressions."),
            "oom.regressions",
        )
    advice = {
        "loading": (
            _("The GPU ran out of memory while loading a model."),
            _(
                "Close other programs that use the GPU, remove memory flags, then try a smaller or quantised model."
            ),
        ),
        "sampling": (
            _("The GPU ran out of memory while sampling."),
            _("Lower the batch size first, then the resolution or the number of frames."),
        ),
        "decoding": (
            _("The GPU ran out of memory in the VAE."),
            _("Use the tiled VAE nodes, with smaller tiles if you already do."),
        ),
    }
    unclear = (
        _("The GPU ran out of memory; the log does not show in which phase."),
        _(
            "Close other programs that use the GPU, then lower the batch size, the resolution or the number of frames."
        ),
    )
    summary, fix = advice.get(hits[0].values.get("phase", ""), unclear)
    model = (
        [_("Last model requested: {model}", model=hits[0].values["model"])]
        if "model" in hits[0].values
        else []
    )
    return Result(
        "warn" if s.log_found else "fail",
        summary,
        [*hits[0].lines, *model],
        _("That run was stopped."),
        [
            fix,
            _(
                "Change one thing at a time, and restart ComfyUI before each test: a second run skips cached nodes."
            ),
        ],
    )


@check(
    "oom.dynamic-vram",
    N_("Dynamic VRAM is really on"),
    "cuda-oom",
    section="dynamic-vram",
    needs=("install",),
    uses=("gpu",),
    vendors=("nvidia", "amd"),
    requires=("flags.accepted", "torch.build"),
    background=True,
)
def dynamic(s: Snapshot) -> Result:
    """The flags only ask for it. The card, torch and comfy-aimdo decide, and one log line settles it."""
    required.facts(s)
    state = dynamic_vram(s)
    impact = _("ComfyUI loads models by estimate, and a wrong estimate runs out of memory.")
    if state.cause == "logged":
        return Result("pass", _("Dynamic VRAM is on; the log confirms it."))
    if state.cause == "absent" or (state.cause == "machine" and s.vendor == "amd"):
        raise NotApplicable(state.reason)
    if state.cause == "aimdo":
        raise Blocked(state.reason, "requirements.installed")
    if state.cause == "fell-back":
        fix = [
            _("Close ComfyUI and install the pinned version:"),
            install_pinned(s, "comfy-aimdo", again=True),
        ]
        return Result("warn", _("Dynamic VRAM is off."), [state.reason], impact, fix)
    if state.cause == "torch":
        fix = install_torch(s, newest=True) if s.may_use_cuda else torch_from_readme()
        return Result("warn", _("Dynamic VRAM is off."), [state.reason], impact, fix)
    if state.on is False:
        return Result("info", _("Dynamic VRAM is off."), [state.reason])
    required.flags(s)
    need(state.on, state.reason)
    settle = _('The log line "DynamicVRAM support detected and enabled" would confirm it.')
    return Result("pass", _("Dynamic VRAM should be on."), [state.reason, settle])


@check(
    "oom.reserve",
    N_("The VRAM reserve is not below the default"),
    "launch-flags",
    section="reserve",
    needs=("facts", "flags"),
    uses=("gpu",),
    requires=("flags.accepted",),
)
def reserve(s: Snapshot) -> Result:
    """--reserve-vram replaces the default and counts in GB. --vram-headroom adds to it."""
    facts = required.facts(s)
    required.not_on_cpu(s)
    required.flags(s)
    vram = need(reserved(s), _("This release's reserve was not recognised."))
    total = s.gpu.total if s.gpu else None
    listing = [
        _("Default here: {mb} MB", mb=vram.default),
        _("Extra headroom: {mb:.0f} MB", mb=vram.headroom),
    ]
    if (
        vram.asked is not None
        and isinstance(facts.dynamic_vram, DynamicVram)
        and facts.dynamic_vram.reserve_is_headroom
    ):
        listing.append(_("Dynamic VRAM also takes --reserve-vram as its own headroom."))
    if vram.lowered:
        summary = _(
            "--reserve-vram lowers the reserve to {mb:.0f} MB, below the default of {default} MB.",
            mb=vram.reserve,
            default=vram.default,
        )
        impact = _("The desktop and other programs get less room, so memory runs out sooner.")
        return Result(
            "warn",
            summary,
            listing,
            impact,
            [_("Remove --reserve-vram, or give it 1 or more."), *where_flags_are(s)],
            subjects=["--reserve-vram"],
            repair="launch-flags",
        )
    if total and (vram.reserve + vram.headroom) * 2**20 >= total:
        summary = _(
            "The reserve and headroom, {mb:.0f} MB, take all of the card's {total}.",
            mb=vram.reserve + vram.headroom,
            total=gib(total),
        )
        return Result(
            "warn",
            summary,
            listing,
            _("No room is left for models."),
            [_("Both flags count in GB, not MB. Try 1.")],
        )
    return Result("pass", _("ComfyUI reserves {mb:.0f} MB for other programs.", mb=vram.reserve), listing)


@check(
    "oom.other-processes",
    N_("Other programs hold little VRAM"),
    "cuda-oom",
    section="other-programs",
    needs=("gpu",),
    vendors=NVIDIA,
    explains=("cuda-oom", "oom-unloaded", "dynamic-vram"),
)
def other_processes(s: Snapshot) -> Result:
    """Under Windows or WSL, or in a container, the driver gives only the total. Close ComfyUI first."""
    held = holders(s)
    listing = [f"{p.name} ({p.pid})" + (f": {gib(p.used)}" if p.used else "") for p in held.programs[:8]]
    much = max(_MUCH_VRAM, 0.15 * held.total)
    if held.others < much <= held.others + held.unclear:
        raise Skip(
            _(
                "{used} is in use, but a running Python's share cannot be told apart. Close ComfyUI and run this again.",
                used=gib(held.comfyui + held.others + held.unclear),
            )
        )
    seen = {"used": gib(held.others), "total": gib(held.total)}
    if held.others < much and held.unclear:
        seen["used"] = gib(held.others + held.unclear)
        return Result("pass", _("Other programs hold at most {used} of {total}.", **seen), listing)
    summary = _("Other programs hold {used} of {total}.", **seen)
    if held.others < much:
        return Result("pass", summary, listing)
    if not s.windows and sum(p.used or 0 for p in held.programs if p.name != "?") < much:
        listing.append(_("The driver does not name them. From a container or WSL, look on the host."))
    fix = [_("Close what you do not need. If it must stay and its use varies, raise --reserve-vram.")]
    return Result("warn", summary, listing, _("ComfyUI has that much less for models and images."), fix)


@check(
    "oom.regressions",
    N_("No known regression fits this install"),
    "cuda-oom",
    section="regressions",
    needs=("facts",),
    uses=("gpu",),
    vendors=NVIDIA,
    background=True,
    explains=("hostbuffer",),
)
def regressions(s: Snapshot) -> Result:
    """Matches the version, the machine and the log against faults that users have reported upstream."""
    version = required.facts(s).version
    if version == "unknown":
        raise Skip(_("This install's version is unknown."))
    hits = s.log.about("cuda-oom") if s.log else []
    host_buffer = next((hit for hit in hits if hit.signature == "hostbuffer"), None)
    by_default = ["0"] if numbers(version) >= numbers(_ONE_CARD_FROM) else ["all"]
    visible = visible_devices(s.given, s.host.env) or by_default
    several = (
        s.windows
        and s.driver is not None
        and len(s.driver.gpus) > 1
        and (len(visible) > 1 or "all" in visible)
    )
    report = "https://github.com/Comfy-Org/ComfyUI/issues/"
    one_card = _(
        "Start ComfyUI with --cuda-device {card}, so that only one card is started.",
        card="0" if visible[0] == "all" else visible[0],
    )
    if host_buffer:
        fix = [
            *([one_card] if several else []),
            _("Users also got by with --disable-pinned-memory. Try one change at a time."),
        ]
        summary = _("The log shows the HostBuffer failure that users have reported upstream.")
        return Result(
            "warn" if s.log_found else "fail",
            summary,
            [*host_buffer.lines[-1:], report + "15255"],
            _("A smaller job will not help."),
            fix,
        )
    if dynamic_vram(s).on is not False:
        if several and numbers(version) >= numbers("0.23"):
            summary = _(
                "With several NVIDIA cards on Windows, users of this release report HostBuffer failures."
            )
            return Result(
                "info", summary, [report + "15255"], _("Act only if you see that error."), [one_card]
            )
        if s.host.system == "linux" and any(hit.fatal for hit in hits):
            summary = _("Users report that one large allocation can fail on Linux although it should fit.")
            fix = [_("If the other steps found nothing, compare one run with --disable-dynamic-vram.")]
            return Result("info", summary, [report + "14340"], _("The cause is not confirmed."), fix)
    if numbers(version) > numbers(DOCUMENTED[-1]):
        raise Skip(_("ComfyUI {version} is newer than the reports this handbook knows.", version=version))
    return Result(
        "pass", _("No regression that this handbook knows fits ComfyUI {version} here.", version=version)
    )
