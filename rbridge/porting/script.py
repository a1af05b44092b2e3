"""The Python script of a ported analysis."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rbridge.porting.source import Call


@dataclass(frozen=True, eq=False)
class PythonScript:
    call: Call
    saved: Path
    data: Path | None
    """The file of rows, if one was given."""
    row_options: dict[str, Any]
    undefined: tuple[str, ...]
    """What was passed to port as a Python value, and so cannot be written out."""

    def text(self, folder: Path | None = None) -> str:
        """Its paths start from the script's own `folder`, or else from the working folder."""
        arguments = [_path_text(self.data, folder)] if self.data else []
        if "table" in self.undefined:
            arguments = ["table"]
        arguments += [f"{name}={value!r}" for name, value in self.row_options.items() if value]
        lines = ["import circumflex as cx", "import rbridge", ""]
        if folder is not None:
            lines = [
                "from pathlib import Path",
                "",
                *lines,
                "here = Path(__file__).resolve().parent",
            ]
        lines += [
            *(f"# Define `{name}` here, as it was passed to port." for name in self.undefined),
            f"saved = rbridge.read_caret({_path_text(self.saved, folder)})",
            f"data = saved.rows({', '.join(arguments)})",
            f"result = {self.call.text()}",
            "print(result)",
        ]
        return "\n".join(lines) + "\n"


def _path_text(path: Path, folder: Path | None) -> str:
    try:
        relative = Path(os.path.relpath(path, (folder or Path.cwd()).resolve())).as_posix()
    except ValueError:  # On Windows, no relative path leads to another drive.
        return repr(str(path))
    return repr(relative) if folder is None else f"here / {relative!r}"
