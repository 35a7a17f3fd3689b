"""Running `allow` on a plan, and seeing what the rules then hide."""

import json
import sys

import pytest
import tomli

from tests.support.corpus import CORPUS


class Allow:
    """A plan is a corpus case's name, a file, or a document as `tests.support.plans` builds it."""

    def __init__(self, cli, folder):
        self._cli = cli
        self._folder = folder
        self.file = folder / ".tfwrap.toml"

    def __call__(self, plan, *args, stdin=""):
        done = self._cli("allow", "--plan", self._path(plan), *args, stdin=stdin)
        done.hidden = self.hidden(plan)
        return done

    def hidden(self, plan):
        report = json.loads(self._cli("review", self._path(plan), "--format", "json").stdout)
        return [entry["address"] for entry in report["resources"] if entry["hidden"]]

    def exit_code(self, plan):
        return self._cli("review", self._path(plan), "--detailed-exitcode").returncode

    @property
    def rules(self):
        return tomli.loads(self.file.read_text())["allow"] if self.file.exists() else []

    def _path(self, plan):
        if isinstance(plan, dict):
            (self._folder / "plan.json").write_text(json.dumps(plan))
            return self._folder / "plan.json"
        return CORPUS / plan / "plan.json" if isinstance(plan, str) else plan


@pytest.fixture
def allow(cli, tmp_path):
    return Allow(cli, tmp_path)


@pytest.fixture
def at_terminal(monkeypatch):
    """Makes the `stdin` that `cli` is given pass for a terminal."""

    class Terminal(type(sys.__stdin__)):
        def isatty(self):
            return True

    monkeypatch.setattr("io.TextIOWrapper", Terminal)
