"""One build of the site in each place where it is read, and one browser tab for all of them."""

import subprocess
import zipfile

import pytest

from comfy_checks.core.about import __version__
from comfy_checks.core.i18n import LANGUAGES
from handbook.site.publish import BRANCH, publish
from tests.browser import chromium, serve

from .reader import OLD, PHONE, Reader


@pytest.fixture(scope="package")
def host(tmp_path_factory):
    """A folder, and the address at which it is served."""
    folder = tmp_path_factory.mktemp("host")
    with serve(folder) as address:
        yield folder, address


@pytest.fixture(scope="package")
def served(site):
    with serve(site) as address:
        yield address


@pytest.fixture(scope="package")
def published(site, host, tmp_path_factory):
    """The address of two editions below a host's root. The old one was published before the new one, and again after."""
    folder, address = host[0] / "handbook", f"{host[1]}handbook/"
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("repository"))
        patch.setenv("GIT_COMMITTER_NAME", "test")
        patch.setenv("GIT_COMMITTER_EMAIL", "test@example.invalid")
        subprocess.run(["git", "init", "-q"], check=True)
        assert [publish(site, version, address) for version in (OLD, __version__, OLD)] == [True, True, False]
        subprocess.run(["git", "worktree", "add", "-q", folder, BRANCH], check=True)
    return address


@pytest.fixture(scope="package")
def unpacked(site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("离线 copy")
    with zipfile.ZipFile(site / "comfy-handbook.zip") as archive:
        archive.extractall(folder)
    return folder


@pytest.fixture(scope="package")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="package")
def tab(browser):
    return browser.new_page(viewport=PHONE, reduced_motion="reduce")


@pytest.fixture
def page(tab):
    """The tab, as narrow as a phone. Its scripts may not throw, and what they store is forgotten afterwards."""
    errors = []

    def note(error):
        errors.append(error)

    tab.on("pageerror", note)
    yield tab
    tab.remove_listener("pageerror", note)
    tab.evaluate("try { localStorage.clear(); sessionStorage.clear() } catch {}")
    tab.goto("about:blank")
    tab.set_viewport_size(PHONE)
    assert errors == []


@pytest.fixture(params=LANGUAGES)
def code(request):
    return request.param


@pytest.fixture
def reader(page, served):
    """A reader of the served site, in English."""
    return Reader(page, served, "en")
