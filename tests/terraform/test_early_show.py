import subprocess
import zipfile

from tfwrap.terraform.early_show import EarlyShow
from tfwrap.terraform.process import POLL_SECONDS, Terraform
from tfwrap.terraform.signals import Signals


def test_the_json_is_kept_when_show_ends_between_two_reads(tmp_path, monkeypatch):
    binary = tmp_path / "terraform"
    binary.write_text(f"#!/bin/sh\nsleep {POLL_SECONDS * 3}\necho '{{}}'\n")
    binary.chmod(0o755)
    zipfile.ZipFile(tmp_path / "saved", "w").close()
    # The child now ends just as it is asked whether it has.
    monkeypatch.setattr(subprocess.Popen, "poll", subprocess.Popen.wait)

    early = EarlyShow(Terraform(str(binary), str(tmp_path), Signals()), "saved", lambda: True, is_written=True)
    early.look()
    early.finish()
    assert early.printed == b"{}\n"
