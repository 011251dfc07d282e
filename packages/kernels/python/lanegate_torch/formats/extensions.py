"""Where a solution that compiles itself, as with `load_inline`, does so."""

import os
import sys
from pathlib import Path


def build_folder(digest: str) -> Path:
    """
    One for each solution. Many give their extension the same name, and in one folder they would rebuild one another,
    or wait for ever on the lock of one that was killed.
    """
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = Path(os.environ.get("TORCH_EXTENSIONS_DIR") or cache / "lanegate" / "solutions") / digest[:24]
    # PyTorch keeps builds for other versions of itself apart only in its default folder.
    os.environ["TORCH_EXTENSIONS_DIR"] = str(folder / Path(sys.prefix).name)
    # Ninja is mostly installed beside the interpreter, whose environment need not be active.
    os.environ["PATH"] = f"{os.environ.get('PATH', '')}{os.pathsep}{Path(sys.executable).parent}"
    return folder
