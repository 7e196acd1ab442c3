"""Whether --enable-triton-backend is safe on this card, with this Triton."""

from __future__ import annotations

from ...advice import shell
from ...analysis import builds, kernels
from ...core.i18n import N_, _
from ...core.skip import NotApplicable, need
from ...core.versions import series
from ...evidence import required
from ...evidence.snapshot import Snapshot
from ..registry import NVIDIA, Result, check

CHECK = "kitchen.triton-backend"


def _cuda_goes_first(s: Snapshot) -> bool | None:
    if s.kitchen and s.kitchen.set_by_comfyui and (cuda := s.kitchen.backends.get("cuda")):
        return cuda.available and not cuda.disabled
    return kernels.cuda_backend_allowed(s)


def _seen_working(s: Snapshot, operations: list[str]) -> bool:
    ran = s.live.backends.get("triton", []) if s.live and s.live.on_gpu else []
    return set(operations) <= {operation.name for operation in ran if operation.outcome == "match"}


def _newer_build(s: Snapshot) -> list[str]:
    """The same Triton in a later build, so that it still fits torch."""
    version = s.version_of("triton-windows")
    post = kernels.first_good_post(required.cuda_arch(s))
    # No such build of Triton 3.1 was published.
    if not (version and post) or series(version) == "3.1":
        return []
    return [
        _("Or keep the flag, and update triton-windows to build post{post} or later:", post=post),
        shell.pip(s, "install", "--upgrade", f"triton-windows=={series(version)}.*"),
    ]


def as_a_way(s: Snapshot) -> list[str]:
    """What to tell a reader who is looking for a faster backend without cu130."""
    if not required.facts(s).has_flag(kernels.TRITON_FLAG) or kernels.TRITON_FLAG in s.given:
        return []
    if s.cuda_arch is None:
        return [
            _(
                "With a working Triton and an RTX 40 card or newer, the launch flag --enable-triton-backend needs no "
                "edit. On older cards it can crash fp8 models."
            )
        ]
    if (crashing := kernels.crashing_here(s)) is None:
        return []
    if crashing:
        return [_("Do not add --enable-triton-backend: with this card and Triton it crashes fp8 models.")]
    version = s.version_of(builds.triton_package(s)) or builds.triton_series(s)
    if version and not builds.triton_runs_on(version, s.cuda_arch):
        return []
    return [_("With a working Triton, the launch flag --enable-triton-backend needs no edit.")]


@check(
    CHECK,
    N_("The Triton backend's kernels compile for this card"),
    "kitchen-backends",
    section="triton-backend",
    needs=("flags", "python", "gpu"),
    uses=("kitchen", "live.backends"),
    vendors=NVIDIA,
    requires=("flags.accepted",),
    explains=("kitchen-triton-compile",),
)
def triton_backend(s: Snapshot) -> Result:
    """Looks up this card and this Triton among the results of compiling every kernel of that backend."""
    required.flags(s)
    if not kernels.triton_backend_asked(s):
        raise NotApplicable(_("The Triton backend is not asked for."))
    required.not_on_cpu(s)
    required.python(s)
    need(kernels.has_triton(s) or None, _("Triton is not installed."), NotApplicable)
    seen = {"name": required.gpu(s).name, "arch": required.cuda_arch(s)}
    crashing = need(
        kernels.crashing_here(s), _("No kernel was compiled for a card as old as {name}.", **seen)
    )
    if not crashing or _seen_working(s, crashing):
        return Result("pass", _("The kernels that ComfyUI uses on {name} compile with this Triton.", **seen))
    listing = [_("These do not compile for sm_{arch}: {operations}.", operations=", ".join(crashing), **seen)]
    if need(_cuda_goes_first(s), _("It is unknown whether the CUDA backend is on.")):
        summary = _(
            "Triton cannot compile fp8 for {name}, but the CUDA backend takes that work first.", **seen
        )
        return Result("pass", summary, listing)
    return Result(
        "warn",
        _("--enable-triton-backend crashes fp8 models on {name}.", **seen),
        listing,
        _("A workflow with a scaled fp8 e4m3fn model stops with an error. Without the flag it runs."),
        [_("Remove {flag} from the launch flags.", flag=kernels.TRITON_FLAG), *_newer_build(s)],
        subjects=[kernels.TRITON_FLAG],
        repair="launch-flags" if kernels.triton_flag_crashes(s) else None,
    )
