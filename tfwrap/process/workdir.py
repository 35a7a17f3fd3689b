"""What the working directory says about the backend, the workspace, the modules and the providers."""

import os
import re
from functools import cached_property
from pathlib import Path

REMOTE_BACKENDS = ("cloud", "remote")
_LOCKED = r'(?m)^provider\s+"([^"]+)"\s*\{[^}]*?^\s*version\s*=\s*"([^"]+)"'


class Workdir:
    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def data_dir(self) -> Path:
        return self.path / (os.environ.get("TF_DATA_DIR") or ".terraform")

    @property
    def workspace(self) -> str:
        return os.environ.get("TF_WORKSPACE") or _read(self.data_dir / "environment").strip() or "default"

    @cached_property
    def backend(self) -> str | None:
        """The initialised backend's type; None if its record cannot be read."""
        try:
            record = (self.data_dir / "terraform.tfstate").read_bytes()
            import json  # not needed where the backend is implicit

            backend = json.loads(record).get("backend")
            return str(backend["type"]) if backend else "local"
        except (FileNotFoundError, NotADirectoryError):
            return "local"
        except (OSError, ValueError, AttributeError, KeyError, TypeError, RecursionError):
            return None

    @property
    def uses_server(self) -> bool:
        """Whether the backend can run plans on a server of its own."""
        return self.backend in REMOTE_BACKENDS

    @property
    def backend_obstacle(self) -> str | None:
        """Why no plan file may be asked for: the backend might turn it into a run that can be applied."""
        return f"the backend's record in {self.data_dir} cannot be read" if self.backend is None else None

    @cached_property
    def installed_modules(self) -> dict[str, Path]:
        """Each module's folder as `init` recorded it, by the dotted names of the calls that lead to it."""
        import json

        try:
            manifest = json.loads((self.data_dir / "modules" / "modules.json").read_bytes())
            return {entry["Key"]: self.path / entry["Dir"] for entry in manifest["Modules"]}
        except (OSError, ValueError, KeyError, TypeError, RecursionError):
            return {}

    def locked_version(self, provider: str) -> str | None:
        """For a source address, whatever its registry, or for a bare provider name."""
        wanted = provider.lower().split("/")[-2:]
        return next((version for source, version in self._locked if source[-len(wanted) :] == wanted), None)

    @cached_property
    def _locked(self) -> list[tuple[list[str], str]]:
        locked = re.findall(_LOCKED, _read(self.path / ".terraform.lock.hcl"))
        return [(source.lower().split("/"), version) for source, version in locked]


def repository_of(folder: Path) -> Path | None:
    """The root of the nearest Git repository that holds this absolute folder."""
    return next((above for above in (folder, *folder.parents) if os.path.exists(above / ".git")), None)


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""
