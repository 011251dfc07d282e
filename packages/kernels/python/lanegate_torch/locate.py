"""Finds the files and package versions that make up an arm, and imports none of them."""

import ast
import codecs
import importlib.metadata
import importlib.util
import platform
import re
import site
import symtable
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from .errors import UsageError, did_you_mean
from .signatures import Call, require_fit

FRAMEWORKS = ("torch", "triton")
FRAMEWORK_DISTRIBUTIONS = (*FRAMEWORKS, "pytorch-triton", "pytorch-triton-xpu", "triton-xpu")
_INSTALLED = [
    Path(folder).resolve()
    for folder in (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
]


def is_installed(module: str, path: Path) -> bool:
    """Installed code is bound by its version, and the user's own by its bytes."""
    in_environment = any(path.is_relative_to(folder) for folder in _INSTALLED) or "site-packages" in path.parts
    return in_environment or module.partition(".")[0] in FRAMEWORKS


@cache
def _find(name: str) -> ModuleSpec | None:
    """Like importlib.util.find_spec, which would import the parents."""
    parent, _, last = name.rpartition(".")
    if not parent:
        with suppress(ImportError, ValueError):
            return importlib.util.find_spec(name)
        return None
    package = _find(parent)
    folders = package and package.submodule_search_locations
    return PathFinder.find_spec(last, list(folders)) if folders else None


def _path_of(name: str) -> Path | None:
    spec = _find(name)
    return Path(spec.origin).resolve() if spec and spec.origin and spec.has_location else None


def _with_parents(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[:count]) for count in range(1, len(parts) + 1)]


def _imports(module: str, path: Path) -> Iterator[str]:
    """Every name that the file might import as a module, wherever the statement stands."""
    source = path.read_bytes()
    if source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise UsageError(f"{path} is in UTF-16, which Python cannot read: save it as UTF-8")
    try:
        tree = ast.parse(source, str(path))
    except (SyntaxError, ValueError) as error:
        raise UsageError(f"{path}:{getattr(error, 'lineno', None) or 1}: {getattr(error, 'msg', error)}") from error
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{base}.{alias.name}" for alias in node.names)


def _follow(module: str, path: Path) -> tuple[dict[str, Path], set[str]]:
    """The user's modules that this one leads to, and the installed packages that they use."""
    files, installed = {module: path}, set[str]()
    pending = [module]
    while pending:
        current = pending.pop()
        imports = _imports(current, files[current]) if files[current].suffix == ".py" else ()
        for name in (name for imported in (current, *imports) for name in _with_parents(imported)):
            found = _path_of(name)
            if found is not None and is_installed(name, found):
                installed.add(name.partition(".")[0])
            elif found is not None and name not in files:
                files[name] = found
                pending.append(name)
    return files, installed


def _require_name(path: Path, function: str) -> None:
    """A misspelt name would otherwise show only when the candidate is loaded, and the packet spent."""
    source = path.read_bytes()
    # Names that are made at run time cannot be seen.
    if re.search(rb"import\s*\*|__getattr__|globals\(\)|setattr\(|exec\(", source):
        return
    names = symtable.symtable(importlib.util.decode_source(source), str(path), "exec").get_identifiers()
    name = function.partition(".")[0]
    if name not in names:
        raise UsageError(f"{path} has no `{name}`{did_you_mean(name, names)}")


def _versions(packages: set[str]) -> dict[str, str]:
    names = set(FRAMEWORK_DISTRIBUTIONS)
    # Reading every distribution's list of files takes a second, so it is done only when it can add something.
    if others := packages - {*FRAMEWORKS, *sys.stdlib_module_names}:
        owners = importlib.metadata.packages_distributions()
        names.update(name for package in others for name in owners.get(package, []))
    versions = {"python": platform.python_version()}
    for name in sorted(names):
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return versions


def _module_of(file: Path) -> tuple[Path, str]:
    """The folder to import from, and the file's name as a module: it may lie in a package."""
    root, parts = file.parent, [file.stem]
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        root, parts = root.parent, [root.name, *parts]
    name = ".".join(parts).removesuffix(".__init__")
    # A file such as `my-kernel.py` or `copy.py` cannot be imported under its own name.
    return root, name if file.stem.isidentifier() and name not in sys.stdlib_module_names else "lanegate_arm"


def locate(
    base_dir: str, file: str | None, module: str | None, function: str | None, call: Call | None
) -> dict[str, object]:
    root, name = _module_of(Path(file).resolve()) if file else (Path(base_dir).resolve(), module)
    if name is None:
        return {"root": str(root), "module": None, "files": {}, "versions": _versions(set())}
    sys.path.insert(0, str(root))
    path = Path(file).resolve() if file else _path_of(name)
    if path is None:
        raise UsageError(f"there is no module `{name}` in {root}, nor among the packages of {sys.executable}")
    files, installed = _follow(name, path)
    if path.suffix == ".py" and function is not None:
        _require_name(path, function)
        if call is not None:
            require_fit(path, function, call)
    paths = {imported: str(found) for imported, found in files.items()}
    return {"root": str(root), "module": name, "files": paths, "versions": _versions(installed)}
