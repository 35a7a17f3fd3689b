import subprocess
import sys
import tempfile

import pytest

from tests.support.project import ROOT
from tests.support.provider.control import Provider


@pytest.fixture(scope="session")
def provider_process():
    """One process serves all the tests of a worker. Its folder has a short path, as a socket needs."""
    with tempfile.TemporaryDirectory(prefix="p") as folder:
        command = [sys.executable, "-m", "tests.support.provider.server", folder]
        with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            assert process.stdout.readline() == b"ready\n"
            yield folder, process.pid
            process.kill()


@pytest.fixture
def provider(provider_process, monkeypatch):
    """The test provider as it is at first, attached to every Terraform that the test runs."""
    folder, pid = provider_process
    provider = Provider(folder)
    provider.reset()
    monkeypatch.setenv("TF_REATTACH_PROVIDERS", provider.reattach(pid))
    return provider
