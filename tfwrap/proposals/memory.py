"""What is kept of the last plan, so that `allow` needs no argument: field names, never a value."""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import platformdirs

from tfwrap.errors import TfwrapError, warn
from tfwrap.judge.judgement import Judgement
from tfwrap.proposals.files import write_atomically
from tfwrap.proposals.model import Doubt, Proposal
from tfwrap.proposals.propose import propose_all
from tfwrap.terraform.unit import find_unit
from tfwrap.terraform.workdir import Workdir

VERSION = 1


def remember_plan(workdir: Workdir, judgement: Judgement) -> None:
    try:
        proposals = propose_all(judgement, with_values=False)
        if not proposals:
            forget_plan(workdir)
            return
        path = _file(workdir)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(path, json.dumps({"version": VERSION, "proposals": list(map(asdict, proposals))}), mode=0o600)
    except Exception as error:  # The plan has been shown, and its exit code must stand.
        forget_plan(workdir)
        cause = f"{error.strerror}: {_file(workdir).parent}" if isinstance(error, OSError) else type(error).__name__
        warn(f"cannot keep this plan's noise for `tfwrap allow` ({cause}); use `allow --plan FILE`")


def forget_plan(workdir: Workdir) -> None:
    with suppress(OSError):
        _file(workdir).unlink()


def recall_plan(workdir: Workdir) -> list[Proposal]:
    try:
        record = json.loads(_file(workdir).read_bytes())
        if record["version"] != VERSION:
            raise ValueError
        return [
            Proposal(**{**fields, "doubts": [Doubt(**doubt) for doubt in fields["doubts"]]})
            for fields in record["proposals"]
        ]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except (OSError, ValueError, KeyError, TypeError):
        raise TfwrapError("the record of the last plan cannot be read: plan again, or give --plan FILE") from None


def _file(workdir: Workdir) -> Path:
    name = hashlib.sha256(os.fsencode(find_unit(workdir.path).folder)).hexdigest()[:32]
    return platformdirs.user_state_path("tfwrap") / f"{name}.json"
