"""Put the end of a bisection into words."""

from __future__ import annotations

from dataclasses import replace

from ..advice import shell
from ..core.addresses import Section
from ..core.findings import Finding
from ..core.i18n import N_, _
from ..core.steps import Step, steps_of
from ..evidence.snapshot import Snapshot
from ..evidence.trial import Trial
from ..topics.trial import (
    PACKAGES_CHECK,
    advice_for,
    held_back,
    packs_running,
    run_lines,
    section_for,
    stop_lines,
)
from .bisect import Bisection
from .ranking import offer_repair
from .run import run_checks

_ID, _SECTION = "bisect.packs", Section("custom-nodes", "bisect")
_IMPACT = {
    "start": N_("ComfyUI cannot start."),
    "run": N_("The workflow fails."),
    "seen": N_("You saw the fault in these rounds."),
}


def _lines(trial: Trial) -> tuple[str, ...]:
    return tuple(
        stop_lines(trial.stop) if trial.stop else run_lines(trial.run) if trial.run else trial.page_error
    )


def _culprits(s: Snapshot, b: Bisection) -> Finding:
    off = [group[0] for group in b.groups]
    sentences = [
        _("The node pack {name} causes the fault.", name=group[0])
        if len(group) == 1
        else _("These node packs cause the fault only together: {names}.", names=", ".join(group))
        for group in b.groups
    ]
    proof = _("With all node packs but {names}, the fault was gone.", names=", ".join(off))
    steps = [_("Update what is named here, or turn off {names}.", names=", ".join(off))]
    finding = Finding(
        _ID,
        "start-incomplete" if b.kind == "start" else "pack-error",
        "fail",
        " ".join(sentences),
        (*_lines(b.shown), proof),
        _("The page does not finish loading.") if b.shown.page_error else _(_IMPACT[b.kind]),
        steps_of(steps),
        subjects=tuple(dict.fromkeys(name for group in b.groups for name in group)),
        repair_id="disable-node",
        repair_options=tuple(("node", name) for name in off),
        section=_SECTION,
    )
    return offer_repair(s, finding)


def _other_cause(s: Snapshot, b: Bisection, trial: Trial, id: str, summary: str) -> Finding:
    hits = trial.log.hits if trial.log else []
    hit = next((hit for hit in hits if hit.outcome == "stopped" and hit.problem), None)
    usual = "start-incomplete" if trial.stop else None
    if trial.run and trial.run.state == "rejected":
        usual = "workflow-invalid"
    problem = hit.problem if hit else usual
    steps = (
        *advice_for([hit] if hit else []),
        _("The doctor looks for other causes:"),
        shell.again(s, "doctor", "--start"),
    )
    impact = _(_IMPACT["start" if trial.stop else b.kind])
    section = section_for(hit) if problem else _SECTION
    return Finding(id, problem, "fail", summary, _lines(trial), impact, steps_of(steps), section=section)


def _not_packs(s: Snapshot, b: Bisection) -> Finding:
    if not b.needed:
        return _other_cause(
            s, b, b.shown, _ID, _("The fault also occurs with no node pack, so none is the cause.")
        )
    summary = _(
        "The fault also occurs with only the node packs that the workflow needs: {names}.",
        names=", ".join(b.needed),
    )
    finding, run = _other_cause(s, b, b.shown, _ID, summary), b.shown.run
    suspects = packs_running(run) if run else []
    if not suspects:
        return finding
    return replace(
        finding,
        problem=finding.problem or "pack-error",
        evidence=(
            *finding.evidence,
            _("Node packs whose code was running: {names}", names=", ".join(suspects)),
        ),
        subjects=tuple(suspects),
    )


def bisect_findings(s: Snapshot, b: Bisection) -> list[Finding]:
    if b.end == "found":
        summary = _("Without those node packs, the workflow fails in another way.")
        further = [_other_cause(s, b, b.remaining, "bisect.remaining", summary)] if b.remaining else []
        return [_culprits(s, b), *further]
    if b.end == "not-packs":
        return [_not_packs(s, b)]
    if b.end == "inconclusive" and (b.shown.removed or b.shown.added):
        return [run_checks(replace(s, trial=b.shown), [PACKAGES_CHECK])[PACKAGES_CHECK]]
    if b.end == "inconclusive" and b.shown.held_back:
        return [
            Finding(_ID, None, "skip", held_back(b.shown.held_back), skip_reason="unknown", section=_SECTION)
        ]
    if b.end == "inconclusive":
        summary = _(
            "ComfyUI starts with all node packs but not with some of them, so the search could not go on."
        )
        return [_other_cause(s, b, b.shown, _ID, summary)]
    if b.end == "missing-nodes":
        summary = _(
            "The workflow uses nodes that this ComfyUI has not loaded: {names}.", names=", ".join(b.missing)
        )
        steps = (_("This shows which node packs fail to load:"), shell.again(s, "doctor", "--start"))
        return [
            Finding(
                _ID,
                "missing-node",
                "fail",
                summary,
                (),
                _(_IMPACT["run"]),
                steps_of(steps),
                subjects=tuple(b.missing),
            )
        ]
    summary = _("The fault did not occur with all node packs, so there is nothing to narrow down.")
    advice = _(
        "For a workflow that fails, give it with --workflow. For a fault that only you can see, use --ask."
    )
    return [Finding(_ID, None, "info", summary, steps=(Step(advice),), section=_SECTION)]
