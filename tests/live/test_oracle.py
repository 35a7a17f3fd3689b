"""A few of the applying oracle's programs. docs/testing.md has the command that runs any number."""

import pytest

from tests.oracle.trial import try_program
from tests.oracle.twin import Tools, binary_for


@pytest.mark.parametrize("seed", [3, 4, 8])
def test_whatever_apply_changes_was_in_view(seed, tmp_path, provider_process):
    trial = try_program(seed, tmp_path, Tools(provider_process, binary_for(seed)))

    assert not trial.findings, str(trial)
    assert trial.tally["real changes"]
    assert trial.tally["hidden updates"]
