"""The private folder does not outlive tfwrap."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from tests.support.project import ROOT

ENTER_AND_DIE = """
import os, signal, time
from tfwrap.process.scratch import Scratch
os.register_at_fork(after_in_child=lambda: time.sleep(0.2))  # as on a busy machine
with Scratch() as scratch:
    print(scratch.path, end="", flush=True)
    os.killpg(0, signal.SIGKILL)
"""


def test_the_folder_goes_when_the_whole_group_is_killed_at_once(tmp_path):
    env = os.environ | {"PYTHONPATH": str(ROOT), "TMPDIR": str(tmp_path)}
    command = [sys.executable, "-c", ENTER_AND_DIE]
    done = subprocess.run(command, env=env, capture_output=True, text=True, start_new_session=True)
    assert (done.returncode, Path(done.stdout).parent) == (-signal.SIGKILL, tmp_path)
    assert not Path(done.stdout).exists()
