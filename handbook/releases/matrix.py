"""Test the handbook against real ComfyUI source checkouts."""

from __future__ import annotations

import argparse
import functools
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from comfy_checks.core.errors import InputError
from comfy_checks.evidence.facts import Parser
from comfy_checks.knowledge.releases import DOCUMENTED, recorded
from comfy_checks.probes.install import locate
from comfy_checks.probes.install.folders import is_comfyui

from ..site.build import build_site
from .command_lines import disagreements
from .extract import record
from .families import compare_families
from .frontend import compare_frontends
from .nodes import unlisted_nodes, unread_nodes
from .pages import run_pages
from .startup import compare_startup
from .statements import compare
from .templates import PATIENCE, compare_templates, serving
from .trial import trial_faults


def _report(title: str, faults: list[str]) -> bool:
    print(
        f"  {'FAIL' if faults else 'ok  '}  {title}",
        *(f"        {fault}" for fault in faults),
        sep="\n",
        flush=True,
    )
    return not faults


def _test_checkout(checkout: Path, newest: bool, site: Callable[[], Path]) -> tuple[str, bool]:
    """Its version, and whether it passed."""
    facts = record(checkout)
    print(f"ComfyUI {facts.version} in {checkout}", flush=True)
    if facts.version not in DOCUMENTED and not newest:
        return facts.version, _report("release", ["not a documented release: record it, or use --newest"])
    known = recorded(DOCUMENTED[-1] if newest else facts.version)
    changes = compare(known, facts)
    stale = [str(change) for change in changes if not (newest and change.routine)]
    if not newest and facts.commit not in ("unknown", known.commit):
        stale.append(f"the checkout is at {facts.commit}, not at {known.commit}")
    for change in changes:
        if newest and change.routine:
            print(f"  note  {change}")
    if unlisted := ", ".join(unlisted_nodes(checkout)):
        if newest:
            print(f"  note  new nodes: {unlisted}")
        else:
            stale.append(f"nodes that core-nodes.json lacks: {unlisted}")
    parser = facts.parser if newest else known.parser
    if not _report(f"facts, against {known.version}", stale) or not isinstance(parser, Parser):
        return facts.version, False

    wrong, accepted = disagreements(parser, checkout, count := 600)
    agreed = _report(f"{count} command lines, {accepted} of them accepted", wrong[:10])
    with tempfile.TemporaryDirectory() as scratch:
        faults, ran = run_pages(checkout, facts, site(), Path(scratch))
    return facts.version, _report(ran, faults) and agreed


def _test_node_reader(install: Path) -> bool:
    """The list of nodes is made and checked by one reader of the source, so the server has to confirm it."""
    with tempfile.TemporaryDirectory() as base, serving(install, Path(base)) as server:
        listed = server.get("/object_info", PATIENCE)
    root = locate(install).root or install
    faults = [f"handbook/releases/nodes.py does not find {name}" for name in unread_nodes(root, listed)]
    return _report(f"{len(listed)} nodes of its server, against its source", faults)


def _test_install(install: Path) -> bool:
    print(f"Starting {install} on the CPU", flush=True)
    wrong, compared = compare_startup(install)
    passed = _report(f"{compared} predictions against its log", wrong)
    passed &= _report("trial starts with planted node packs", trial_faults(install))
    passed &= _test_node_reader(install)
    wrong, compared = compare_templates(install)
    passed &= _report(f"{compared} templates against its page", wrong)
    wrong, compared = compare_families(install)
    passed &= _report(f"templates with true headers, and {compared} wrong parts in them", wrong)
    return passed


def _run(folder: Path, running: list[Path], newest: bool) -> bool:
    inside = sorted(folder.iterdir()) if folder.is_dir() else []
    checkouts = [folder] if is_comfyui(folder) else [path for path in inside if is_comfyui(path)]
    if not checkouts:
        raise InputError(f"{folder} holds no ComfyUI checkout.")
    with tempfile.TemporaryDirectory() as scratch:
        site = functools.cache(lambda: build_site(Path(scratch)))
        results = [_test_checkout(checkout, newest, site) for checkout in checkouts]
    passed = all(ok for _version, ok in results)
    if not newest:
        print("The frontends that the documented releases pin", flush=True)
        faults, compared_words = compare_frontends()
        passed &= _report(compared_words, faults)
    for install in running:
        passed &= _test_install(install)
    if not newest and (missing := [release for release in DOCUMENTED if release not in dict(results)]):
        print(f"Not run, for lack of a checkout: {', '.join(missing)}")
    print(
        f"The matrix {'passed' if passed else 'FAILED'} on {', '.join(version for version, _ok in results)}."
    )
    return passed


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="nox -s matrix --", description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of checkouts, or one checkout")
    parser.add_argument(
        "--running", type=Path, action="append", default=[], help="an install that starts; may be repeated"
    )
    parser.add_argument("--newest", action="store_true", help="compare with the last documented release")
    options = parser.parse_args(argv)
    try:
        return int(
            not _run(options.folder.resolve(), [path.resolve() for path in options.running], options.newest)
        )
    except InputError as error:
        print(error, file=sys.stderr)
        return 2


if __name__ == "__main__":
    raise SystemExit(main())
