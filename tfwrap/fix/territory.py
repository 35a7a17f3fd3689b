"""Which files are the user's to edit."""

import os
from pathlib import Path

from tfwrap.fix.source import Source
from tfwrap.terraform.terragrunt import cache_around
from tfwrap.terraform.workdir import Workdir


def why_not_editable(source: Source, workdir: Workdir) -> str | None:
    if source.path is None:
        return "it is not set in a file"
    folders, root = source.path.parents, workdir.path.resolve()
    if cache_around(source.path.parent):
        return "the file is a copy in Terragrunt's cache"
    if (workdir.data_dir / "modules").resolve() in folders or any(folder.name == ".terraform" for folder in folders):
        return "the file belongs to a downloaded module"
    if repository := _repository(root):
        if _repository(source.path.parent) != repository:
            return "the file is outside this repository"
    elif root not in folders:
        return "the file is outside the working directory, which is in no Git repository"
    if not all(os.access(path, os.W_OK) for path in (source.path, source.path.parent)):
        return "the file is read-only"
    return None


def _repository(folder: Path) -> Path | None:
    return next((above for above in (folder, *folder.parents) if os.path.exists(above / ".git")), None)
