"""Sees to it that the bytes that were hashed are the bytes that run."""

import hashlib
import linecache
import sys
from collections.abc import Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import decode_source, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import TypedDict

from .errors import UsageError
from .locate import is_installed


class PinnedFile(TypedDict):
    path: str
    sha256: str
    code: list[int] | None


def _stamp(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_ctime_ns


class PinnedFiles:
    """Python source comes with the request. A library must stay where its own dependencies are, so it is watched."""

    def __init__(self, files: dict[str, PinnedFile], code: bytes) -> None:
        self.hashes: dict[str, str] = {}
        self.sources: dict[Path, bytes] = {}
        self.watched: dict[Path, tuple[int, int, int]] = {}
        for name, file in files.items():
            path = Path(file["path"]).resolve()
            if file["code"] is None:
                self.watched[path] = _stamp(path)
                content = path.read_bytes()
            else:
                content = self.sources[path] = code[slice(*file["code"])]
            self.hashes[name] = hashlib.sha256(content).hexdigest()
            if self.hashes[name] != file["sha256"]:
                raise UsageError(f"{path} has changed since it was hashed")

    def require_unchanged(self) -> None:
        for path, stamp in self.watched.items():
            if not path.exists() or _stamp(path) != stamp:
                raise UsageError(f"{path} was changed while the arm was using it")


class _PinnedLoader(SourceFileLoader):
    """Compiles the hashed bytes, and never a cached .pyc."""

    def __init__(self, name: str, path: Path, source: bytes) -> None:
        super().__init__(name, str(path))
        self._source = source

    def get_code(self, fullname: str) -> CodeType:
        # Triton compiles what `inspect` finds in this cache. An entry with no time is never refreshed from the disk.
        lines = [f"{line}\n" for line in decode_source(self._source).split("\n")]
        linecache.cache[self.path] = (len(self._source), None, lines, self.path)
        return compile(self._source, self.path, "exec", dont_inherit=True)


class PinnedFinder(MetaPathFinder):
    """Serves the arm's modules from their hashed bytes, and refuses one of the user's that was not hashed."""

    def __init__(self, files: PinnedFiles, root: Path, entry_name: str, entry_path: Path) -> None:
        self._files = files
        self._root = root
        self._entry = spec_from_file_location(entry_name, entry_path)

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        finders = (finder for finder in sys.meta_path if not isinstance(finder, PinnedFinder))
        others = (finder.find_spec(fullname, path, target) for finder in finders)
        spec = self._entry if self._entry and fullname == self._entry.name else next(filter(None, others), None)
        if spec is None or spec.origin is None or not spec.has_location:
            return spec
        file = Path(spec.origin).resolve()
        if file in self._files.sources:
            spec.loader = _PinnedLoader(fullname, file, self._files.sources[file])
        elif file.is_relative_to(self._root) and file not in self._files.watched and not is_installed(fullname, file):
            raise UsageError(f"no import statement names {file}, so it was not hashed: list it in the arm's `sources`")
        return spec
