"""Which files are the user's to edit."""

import os

from tfwrap.fix.source import Source
from tfwrap.terraform.terragrunt import cache_around
from tfwrap.terraform.workdir import Workdir, repository_of


def why_not_editable(source: Source, workdir: Workdir) -> str | None:
    if source.path is None:
        return "it is not set in a file"
    folders, root = source.path.parents, workdir.path.resolve()
    if cache_around(source.path.parent):
        return "the file is a copy in Terragrunt's cache"
    if (workdir.data_dir / "modules").resolve() in folders or any(folder.name == ".terraform" for folder in folders):
        return "the file belongs to a downloaded module"
    if repository := repository_of(root):
        if repository_of(source.path.parent) != repository:
            return "the file is outside this repository"
    elif root not in folders:
        return "the file is outside the working directory, which is in no Git repository"
    if not all(os.access(path, os.W_OK) for path in (source.path, source.path.parent)):
        return "the file is read-only"
    return None
