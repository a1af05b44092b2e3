"""R's data frames, from saveRDS or save. Nothing in the file is evaluated."""

from pathlib import Path

import pandas as pd

from circumflex.data.files.choice import chosen
from circumflex.data.files.declared import as_declared
from circumflex.data.files.r_columns import read_column
from circumflex.data.files.r_format import read_r_file
from circumflex.data.files.r_values import Kind, Node
from circumflex.data.frames import require_distinct_names
from circumflex.data.limits import require_size
from circumflex.errors import InputError, listing


def read(path: Path, sheet: str | None) -> pd.DataFrame:
    return as_declared(_frame(find_table(path, sheet)))


def find_table(path: Path, sheet: str | None) -> Node:
    """The data frame in a file, or in the named list that an .rds file holds."""
    objects, is_workspace = read_r_file(path)
    if not is_workspace and not _is_table(root := objects[path.stem]):
        objects |= {name: each for name, each in root.items() if not root.classes}
    tables = {name: each for name, each in objects.items() if _is_table(each)}
    if sheet in objects and sheet not in tables:
        objects, tables = {str(sheet): objects[str(sheet)]}, {}
    if not tables:
        found = listing([f"{name} ({_description(each)})" for name, each in objects.items()])
        raise InputError(
            f"{path} holds {found or 'nothing'}, and no table. In R, save a data frame: "
            "saveRDS(as.data.frame(x), file)."
        )
    return tables[chosen(list(tables), sheet, path)]


def _is_table(node: Node) -> bool:
    return node.kind == Kind.LIST and "data.frame" in node.classes


def _description(node: Node) -> str:
    if node.classes:
        return f"an object of class {node.classes[0]}"
    if node.attribute("dim"):
        return "a matrix"
    kinds: dict[int, str] = {
        Kind.LIST: "a list",
        Kind.CLOSURE: "a function",
        Kind.ENVIRONMENT: "an environment",
    }
    return kinds.get(node.kind, "a plain value")


def _frame(table: Node) -> pd.DataFrame:
    names = pd.Index([str(name) for name, _ in table.items()])
    require_distinct_names(names)
    first = table.parts[0] if table.parts else table
    require_size(len(first.texts or first.numbers), len(names))
    columns = {str(name): read_column(each, name) for name, each in table.items()}
    if len({len(cells) for cells in columns.values()}) > 1:
        raise InputError("The data frame is damaged: its columns differ in length. Save it again.")
    return pd.DataFrame(columns)
