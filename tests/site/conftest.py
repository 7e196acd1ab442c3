import os
import shutil

import pytest
from filelock import FileLock

from handbook.kernel import open_kernel
from handbook.notebooks import ROOT
from handbook.site.build import build_site
from handbook.site.plain_text import write_into_checkout


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The site, built with --strict. The first worker to ask builds it for all."""
    top = tmp_path_factory.getbasetemp()
    top = top.parent if "PYTEST_XDIST_WORKER" in os.environ else top
    with FileLock(top / "site.lock"):
        if not (top / "site").exists():
            build_site(top / "unfinished-site").rename(top / "site")
    return top / "site"


@pytest.fixture
def project_copy(tmp_path):
    """The sources of the site, free to be changed."""
    for name in ("checks", "docs", "handbook", "notebooks", "tests"):
        shutil.copytree(
            ROOT / name, tmp_path / "project" / name, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("mkdocs.yml", "pyproject.toml", "README.md"):
        shutil.copyfile(ROOT / name, tmp_path / "project" / name)
    return tmp_path / "project"


@pytest.fixture(scope="module")
def kernel():
    """A function that runs a notebook in a folder."""
    with open_kernel() as run:
        yield run


@pytest.fixture(scope="session", autouse=True)
def handbook_text():
    write_into_checkout()
