"""The settings of huggingface_hub, through which most node packs fetch their models."""

from __future__ import annotations

from ...advice.variables import add_variables, remove_variables
from ...core.i18n import N_, _
from ...core.skip import need
from ...evidence.snapshot import Snapshot
from ..registry import Result, check
from ..symptoms import if_logged
from .connection import network

_OFFLINE = ("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE")


def _on(value: str) -> bool:
    return value.upper() in ("1", "ON", "YES", "TRUE")


@check(
    "downloads.mirror",
    N_("The mirror variables can work"),
    "download-failed",
    section="mirror",
    needs=("network", "switches"),
    background=True,
    explains=(
        "download-unfinished",
        "download-unreachable",
    ),
    decided_by=("HF_ENDPOINT", "GITHUB_ENDPOINT", "HF_HUB_DISABLE_XET"),
)
def mirror(s: Snapshot) -> Result:
    """Checks the form of HF_ENDPOINT and GITHUB_ENDPOINT, and whether large files would go round the mirror."""
    mirrors = network(s).mirrors
    if wrong := [name for name, sound in mirrors.items() if not sound]:
        return Result(
            "warn",
            _("This is not a web address: {names}.", names=", ".join(wrong)),
            impact=_("Every download that is sent to the mirror fails."),
            fix=[_("Begin it with https://, with no quotes and no space at its end.")],
            subjects=wrong,
        )
    if not mirrors:
        return Result("pass", _("No mirror is set, so downloads go to the original sites."))
    switches = need(s.switches, _("The environment was not examined."))
    if (
        "HF_ENDPOINT" in mirrors
        and s.version_of("hf-xet")
        and not _on(switches.get("HF_HUB_DISABLE_XET", ""))
    ):
        return Result(
            "info",
            _("A mirror is set, and hf_xet can go round it."),
            impact=_("Small files arrive, while large ones may stall at a host under xethub.hf.co."),
            fix=[_("If they do:"), *add_variables(s, {"HF_HUB_DISABLE_XET": "1"})],
        )
    return Result("pass", _("The mirror's address is well formed. No connection was tried."), list(mirrors))


@check(
    "downloads.token",
    N_("ComfyUI can find a Hugging Face token"),
    "download-failed",
    section="gated",
    needs=("network",),
    background=True,
    explains=("download-refused",),
    decided_by=("HF_TOKEN", "HF_TOKEN_PATH", "HUGGING_FACE_HUB_TOKEN", "HF_HOME", "HF_ENDPOINT"),
)
def token(s: Snapshot) -> Result:
    """Looks where huggingface_hub does, with the launcher's variables. The token is not kept or tried."""
    found = network(s)
    if found.has_token:
        return Result("pass", _("A token is there. Whether it is valid was not tried."))
    steps = [
        _("For a gated model, accept its terms on its page and create a read token in your account."),
        _("Save the token, and nothing else, as {path}.", path=found.token_file),
    ]
    if "HF_ENDPOINT" in found.mirrors:
        steps = [
            _(
                "For a gated model, accept its terms on its page and download it in your browser. "
                "A token would be sent to the mirror that HF_ENDPOINT names."
            )
        ]
    return Result(
        if_logged(s, "download-refused", ["gated"]),
        _("ComfyUI has no Hugging Face token."),
        [_("HF_TOKEN is not set, and {path} does not exist.", path=found.token_file)],
        _("Public models download. Gated ones are refused."),
        steps,
    )


@check(
    "downloads.offline",
    N_("Hugging Face downloads are not turned off"),
    "download-failed",
    section="offline",
    needs=("switches",),
    background=True,
    explains=("download-unreachable", "download-unfinished"),
    decided_by=("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"),
)
def offline(s: Snapshot) -> Result:
    """Reads the two variables as huggingface_hub does: the first one that is set decides."""
    switches = need(s.switches, _("The environment was not examined."))
    names = [name for name in _OFFLINE if name in switches]
    if not names or not _on(switches[names[0]]):
        return Result("pass", _("Offline mode is off."))
    return Result(
        "info",
        _("Offline mode is on."),
        [f"{name}={switches[name]}" for name in names],
        _("Nodes use the models that they have, and cannot fetch a new one from Hugging Face."),
        remove_variables(s, *names),
        subjects=names,
    )
