import json
from dataclasses import dataclass

import pytest

from comfy_checks.evidence import store
from comfy_checks.frontends.cli import main
from handbook.examples import examples
from handbook.site.plain_text import write_into_checkout


@pytest.fixture(scope="session", autouse=True)
def handbook_text():
    write_into_checkout()


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def assert_refused(self, *words):
        assert (self.status, self.out) == (2, "")
        assert len(self.err.splitlines()) == 1
        assert all(word in self.err for word in words), self.err


@pytest.fixture
def cli(capsys):
    def run(*words):
        status = main([str(word) for word in words])
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def saved(tmp_path):
    """Save a check's failing example, or any snapshot, and give the file."""

    def save(snapshot):
        s = examples()[snapshot].failing() if isinstance(snapshot, str) else snapshot
        return store.save(s, tmp_path / "saved.json")

    return save
