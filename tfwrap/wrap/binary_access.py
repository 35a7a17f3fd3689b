"""The real binary, for tfwrap's own commands."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from tfwrap.errors import TfwrapError
from tfwrap.terraform.arguments import NotWrappableError
from tfwrap.terraform.binary import behind_ci_wrapper, find_binary
from tfwrap.terraform.process import Terraform
from tfwrap.terraform.signals import Signals
from tfwrap.terraform.workdir import Workdir


@contextmanager
def terraform_in(workdir: Workdir) -> Iterator[Terraform]:
    binary = behind_ci_wrapper(find_binary([]))
    with Signals() as signals:
        try:
            yield Terraform(binary, None if workdir.path == Path() else str(workdir.path), signals)
        except NotWrappableError as error:
            raise TfwrapError(error.reason) from None
        finally:
            if signals.received:
                raise click.Abort
