"""Makes `pytest checks` the doctor: one item per check, with advice in place of tracebacks."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Generator
from typing import Any

import pytest

from .core.errors import InputError
from .core.findings import Finding, Notice
from .core.i18n import LANGUAGES, choose_language, language
from .core.text import one_line
from .frontends.cli.options import add_options, chosen_options
from .frontends.cli.streams import complain
from .frontends.output import terminal
from .service.checks import LOG_CHECK, articles_with, check_ids
from .service.doctor import Report, diagnose

_REPORT = pytest.StashKey[Report]()
_CHOSEN = pytest.StashKey[list[str]]()
_SHOWN = pytest.StashKey[list[Finding]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("comfy-checks", "ComfyUI doctor")
    add_options(group.addoption)
    group.addoption("--lang", dest="comfy_lang", choices=LANGUAGES, help="the language of the messages")
    group.addoption("--json", dest="comfy_json", action="store_true", help="print only the doctor's JSON")


def _language(config: pytest.Config) -> contextlib.AbstractContextManager[None]:
    return language(choose_language(config.option.comfy_lang))


@pytest.hookimpl(trylast=True)
def pytest_configure(config: pytest.Config) -> None:
    if config.option.comfy_json:
        config.pluginmanager.unregister(name="terminalreporter")
        config.pluginmanager.unregister(name="terminalprogress")


def _check_of(item: pytest.Item) -> str | None:
    ours = "finding" in getattr(item, "fixturenames", ())
    return item.callspec.params["check_id"] if ours else None  # type: ignore[attr-defined]


def pytest_itemcollected(item: pytest.Item) -> None:
    """Let `-k` select by article too."""
    if check_id := _check_of(item):
        item.extra_keyword_matches.update(articles_with(check_id))


def pytest_collection_finish(session: pytest.Session) -> None:
    """Examine the machine once, before the first item, so that bad input is one line and not fifty errors."""
    config = session.config
    chosen = list(filter(None, map(_check_of, session.items)))
    if config.option.collectonly or not chosen:
        return
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    say = reporter.write_line if reporter else lambda text: None
    try:
        report = diagnose(
            **chosen_options(config.option),
            only=chosen if len(chosen) < len(check_ids()) else (),
            lang=config.option.comfy_lang,
            progress=lambda text: say(text if isinstance(text, Notice) else f"{text} ..."),
        )
    except InputError as error:
        if not reporter:
            complain(str(error))
        pytest.exit(one_line(str(error)), returncode=2)
    config.stash[_REPORT], config.stash[_CHOSEN], config.stash[_SHOWN] = report, chosen, []
    with _language(config):
        say("\n" + terminal.as_text(lambda console: terminal.show_rows(console, report.rows)).rstrip())


@pytest.fixture
def finding(request: pytest.FixtureRequest, check_id: str) -> Finding:
    """The finding of the check that the item is named after."""
    found = request.config.stash[_REPORT][check_id]
    request.config.stash[_SHOWN].append(found)
    request.node.user_properties.append(("status", found.status))
    return found


@pytest.mark.parametrize("check_id", check_ids())
def test(finding: Finding, pytestconfig: pytest.Config) -> None:
    if finding.status == "skip":
        pytest.skip(one_line(finding.summary))
    if finding.status == "fail":
        with _language(pytestconfig):
            details = terminal.as_text(lambda console: terminal.show_details(console, finding, indent=0))
        pytest.fail(f"{one_line(finding.summary)}\n{details.rstrip()}", pytrace=False)


@pytest.hookimpl(wrapper=True)
def pytest_report_teststatus(report: pytest.TestReport) -> Generator[None, Any, Any]:
    outcome = yield
    status = dict(getattr(report, "user_properties", ())).get("status")
    if report.when == "call" and report.passed and status in ("warn", "info"):
        return "passed", "!" if status == "warn" else ".", (str(status).upper(), {"yellow": status == "warn"})
    return outcome


def _shown(config: pytest.Config) -> list[Finding]:
    """The findings of the items that ran, and those that came along with them."""
    ran = config.stash.get(_SHOWN, [])
    if not ran:
        return []
    # A fault that blocks the chosen checks has no item of its own, nor have the log's further errors.
    chosen = config.stash[_CHOSEN]
    with_log = any(found.check == LOG_CHECK for found in ran)
    return [
        found
        for found in config.stash[_REPORT].findings
        if found in ran or (found.check not in chosen and (with_log or found.check in check_ids()))
    ]


def pytest_sessionfinish(session: pytest.Session) -> None:
    if session.exitstatus == pytest.ExitCode.OK and any(
        found.status == "fail" for found in _shown(session.config)
    ):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter, config: pytest.Config) -> None:
    """Show the findings that pytest has not shown as failures, such as warnings with their advice."""
    if findings := _shown(config):
        rest = [
            found for found in findings if found.status != "fail" or found.check not in config.stash[_CHOSEN]
        ]
        chosen = bool(config.option.keyword)
        terminalreporter.section("ComfyUI doctor")
        with _language(config):
            terminalreporter.write(
                terminal.as_text(
                    lambda console: terminal.show_findings(console, rest, everything=chosen, counted=findings)
                )
            )


def pytest_unconfigure(config: pytest.Config) -> None:
    if config.option.comfy_json and _REPORT in config.stash:
        findings = [found.to_dict() for found in _shown(config)]
        print(json.dumps({**config.stash[_REPORT].to_dict(), "findings": findings}, indent=2))
