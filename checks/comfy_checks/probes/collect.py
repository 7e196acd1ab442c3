"""Run the probes that provide the wanted evidence, each as soon as what it needs is there."""

from __future__ import annotations

import contextlib
import traceback
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from graphlib import TopologicalSorter
from typing import TYPE_CHECKING

from ..core.errors import InputError
from ..core.text import last_lines
from ..core.threads import with_pool
from ..evidence.install import Failure
from ..evidence.log import LogDigest
from ..evidence.parts import BASIC, LIVE, PARTS, Part
from ..evidence.snapshot import Depth, Snapshot
from .catalogue import PROBES
from .engine.probe import LogReader, Probe, Visit
from .engine.runner import open_runner
from .install import Target
from .machine.host import own_command, probe_host
from .machine.nvml import probe_driver

if TYPE_CHECKING:
    from .engine.workflow_request import WorkflowRequest

_WORKERS = 4


def _direct(s: Snapshot, parts: Iterable[Part]) -> set[Part]:
    """No probe provides "gpu". The driver tells it, unless it lists several cards, or none of those there are."""
    found = set(parts)
    if "gpu" in found:
        cards = len(s.driver.gpus) if s.driver else 0
        found |= {"python", "flags"}
        if cards > 1 or (cards == 0 and s.vendor is not None):
            found.add("torch_gpus")
    return found - {"gpu"}


def plan(s: Snapshot, wanted: Iterable[Part]) -> tuple[set[Part], dict[Probe, set[Probe]]]:
    """The parts to gather, and each probe to run with those that must end before it."""
    provider = {part: probe for probe in PROBES for part in probe.provides}
    parts: set[Part] = set()
    graph: dict[Probe, set[Probe]] = {}
    waiting = _direct(s, (*BASIC, *(part for part in wanted if s.depth == "live" or part not in LIVE)))
    while waiting:
        parts.add(part := waiting.pop())
        if (probe := provider.get(part)) and probe not in graph:
            needs = _direct(s, probe.needs)
            graph[probe] = {provider[need] for need in needs if need in provider}
            waiting |= needs - parts
    for probe in graph:
        graph[probe] |= {provider[part] for part in probe.after} & graph.keys()
        # A probe that runs alone, and so last, must not share the machine with the others.
        if probe.alone:
            graph[probe] = set(graph) - {probe}
    return parts, graph


def _run(probe: Probe, visit: Visit) -> None:
    try:
        probe.run(visit)
    except InputError:
        raise
    except Exception:
        failure = Failure("error", last_lines(traceback.format_exc(), 3))
        visit.s.failures.update(dict.fromkeys(probe.provides, failure))


def _run_all(
    graph: dict[Probe, set[Probe]], visit: Visit, pool: Executor, meanwhile: Callable[[], object]
) -> None:
    order = TopologicalSorter(graph)
    order.prepare()

    def start_ready() -> dict[Future[None], Probe]:
        ready = sorted(order.get_ready(), key=PROBES.index)
        return {pool.submit(_run, probe, visit): probe for probe in ready}

    running = start_ready()
    # Nearly all the rest waits for the first child process, so that is the time to import it.
    visit.runner.give_way()
    meanwhile()
    for probe in graph:
        if probe.applies is None:
            # If it cannot be imported, running it records that.
            with contextlib.suppress(Exception):
                probe.load()
    while running:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            future.result()
            order.done(running.pop(future))
        if not visit.runner.stopped.is_set():
            running |= start_ready()


def collect(
    target: Target,
    depth: Depth,
    timeout: float,
    progress: Callable[[str], None],
    wanted: Iterable[Part] | None = None,
    meanwhile: Callable[[], object] = lambda: None,
    log: LogDigest | None = None,
    workflow: WorkflowRequest | None = None,
    read_log: LogReader = lambda printed: LogDigest(""),
    start: bool = False,
) -> Snapshot:
    """Gather the wanted parts, or all. Only with `start` does a trial start load node packs.

    `meanwhile` runs once the first probes are under way.
    """
    s = Snapshot(probe_host(target.env), depth=depth, install=target.install, launch=target.launch, log=log)
    s.program, s.start_asked = own_command(), start
    # Before our own children can appear among the GPU's processes.
    s.driver = probe_driver(target.root, target.python)
    parts, graph = plan(s, PARTS if wanted is None else wanted)
    with open_runner(target.env, timeout) as runner:
        visit = Visit(s, target, runner, progress, frozenset(parts), read_log, workflow)
        with_pool(_WORKERS, lambda pool: _run_all(graph, visit, pool, meanwhile), runner.stopped.set)
    s.failures = dict(sorted(s.failures.items()))
    return s
