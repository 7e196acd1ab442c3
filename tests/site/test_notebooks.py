"""Every notebook under nbclient shows what the doctor finds."""

import itertools
import re
import sys
from importlib.machinery import PathFinder

import nbformat
import pytest

from comfy_checks import diagnose
from comfy_checks.core.articles import ARTICLES
from comfy_checks.core.i18n import LANGUAGES
from comfy_checks.evidence import store
from comfy_checks.knowledge.releases import DOCUMENTED
from comfy_checks.notebook import examine
from comfy_checks.topics.examples import set_release, set_torch
from handbook import notebooks
from handbook.examples.machines import portable
from handbook.kernel import NotebookError
from handbook.portable.archive import zipped
from tests.probes.interpreters import needs
from tests.standin import make_comfyui


def has_plot(slug):
    return "plot" in notebooks.notebook_path(slug).read_text("utf-8")


# Every English notebook runs on the newest release. All come from one template, so the older releases
# share them out, and a translation runs the notebooks that have cells of their own: those with a plot.
NEWEST, OLDER = DOCUMENTED[-1], DOCUMENTED[:-1]
RUNS = [
    *((slug, "en", NEWEST) for slug in ARTICLES),
    *((slug, "en", release) for slug, release in zip(ARTICLES, itertools.cycle(OLDER))),
    *((slug, code, NEWEST) for slug, code in notebooks.editions() if code != "en" and has_plot(slug)),
]


def statuses(slug, **options):
    return {finding.check: finding.status for finding in diagnose(only=slug, **options).findings}


@pytest.mark.parametrize(("slug", "code", "release"), RUNS)
def test_on_recorded_facts(slug, code, release, kernel, tmp_path, monkeypatch):
    snapshot = portable()
    set_release(snapshot, release)
    set_torch(snapshot, "2.9.1+cu128", "12.8")
    store.save(snapshot, tmp_path / "machine.json")
    monkeypatch.setenv("COMFY_CHECKS_SNAPSHOT", str(tmp_path / "machine.json"))
    assert kernel(notebooks.notebook_path(slug, code), tmp_path) == statuses(slug)


def changed(slug, folder, *, code="en", old="", new="", then=None):
    """A copy of a notebook, with other settings or a further cell."""
    notebook = nbformat.read(notebooks.notebook_path(slug, code), as_version=4)
    nbformat.validate(notebook)
    assert old in notebook.cells[1].source
    notebook.cells[1].source = notebook.cells[1].source.replace(old, new)
    notebook.cells += [nbformat.v4.new_code_cell(then)] if then else []
    nbformat.write(notebook, folder / "copy.ipynb")
    return folder / "copy.ipynb"


@needs("torch", "comfy_kitchen")
def test_on_a_real_interpreter(kernel, tmp_path, monkeypatch):
    monkeypatch.setenv("COMFY_CHECKS_COMFYUI", str(make_comfyui(tmp_path / "ComfyUI")))
    monkeypatch.setenv("COMFY_CHECKS_PYTHON", sys.executable)
    shown = kernel(changed("comfy-kitchen", tmp_path, then="report.save('seen.json')"), tmp_path)
    seen = store.load(tmp_path / "seen.json")
    assert (seen.depth, seen.python.path) == ("live", sys.executable)
    assert shown == statuses("comfy-kitchen", snapshot=tmp_path / "seen.json")
    assert shown["kitchen.imports"] == "pass"


@pytest.mark.parametrize(
    ("code", "new", "said"),
    [("en", 'r"."', "is not a ComfyUI folder"), ("zh", 'r"."', "设置"), ("en", "5", "COMFYUI as text")],
)
def test_a_wrong_setting_is_one_line_in_the_notebooks_terms(kernel, tmp_path, code, new, said):
    with pytest.raises(NotebookError, match=said) as error:
        kernel(
            changed("torch-gpu", tmp_path, code=code, old='COMFYUI = r""', new=f"COMFYUI = {new}"), tmp_path
        )
    (line,) = str(error.value).strip().splitlines()
    assert not re.search(r"\s--\w", line)


@pytest.mark.parametrize("code", LANGUAGES)
def test_findings_name_settings_and_not_options(code, tmp_path):
    snapshot = portable()
    snapshot.install = None
    store.save(snapshot, tmp_path / "machine.json")
    report = examine("", snapshot=tmp_path / "machine.json", lang=code)
    assert "START = True" in report["start.packs"].summary
    assert "COMFYUI" in report._repr_html_() and "--comfyui" not in report._repr_html_()


def test_a_notebook_uses_the_one_file_doctor_that_is_there(tmp_path, monkeypatch):
    cell = nbformat.read(notebooks.notebook_path("torch-gpu"), as_version=4).cells[2].source
    (unpacked := tmp_path / "comfy-handbook/notebooks").mkdir(parents=True)

    def search_path(folder):
        monkeypatch.chdir(folder)
        with monkeypatch.context() as patch:
            patch.setattr(sys, "path", [])
            patch.delitem(sys.modules, "comfy_checks")
            patch.setattr(sys, "meta_path", [PathFinder])
            exec(cell.replace("%xmode", "#"), {})
            return sys.path

    with pytest.raises(ImportError, match=r"Put comfy-checks\.pyz beside"):
        search_path(tmp_path)
    (tmp_path / "comfy-checks.pyz").write_bytes(zipped({"comfy_checks/__init__.py": b""}))
    assert search_path(tmp_path) == search_path(unpacked) == [str(tmp_path / "comfy-checks.pyz")]


def test_no_notebook_inherits_from_the_one_before(kernel, tmp_path, monkeypatch):
    def run(code):
        nbformat.write(
            nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)]), tmp_path / "n.ipynb"
        )
        kernel(tmp_path / "n.ipynb", tmp_path)

    monkeypatch.setenv("COMFY_CHECKS_SNAPSHOT", "first")
    run("import os; report = os.environ['COMFY_CHECKS_SNAPSHOT']")
    monkeypatch.delenv("COMFY_CHECKS_SNAPSHOT")
    with pytest.raises(NotebookError, match="name 'report' is not defined"):
        run("report")
    with pytest.raises(NotebookError, match="KeyError"):
        run("import os; os.environ['COMFY_CHECKS_SNAPSHOT']")
