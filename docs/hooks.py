"""Pages that MkDocs makes while it builds the site: the changelog, and one per public name."""

import inspect
from pathlib import Path

from mkdocs.structure.files import File

import circumflex
import rbridge

ROOT = Path(__file__).parents[1]
TOPICS = {
    "training": "Tuning and loading a model",
    "models": "Writing a grid or a method",
    "assessment": "Reading a fit, and honest estimates",
    "inference": "Metrics, curves, intervals and tests",
    "selection": "Selecting features",
    "preprocess": "Preprocessing",
    "resampling": "Splitting rows",
    "data": "Data",
    "protocols": "The two studies",
    "estimators": "Classes for scikit-learn",
    "rcompat": "R's random numbers",
    "errors": "Errors and warnings",
    "rbridge": "Checking in R",
}


def public_names():
    for package in (circumflex, rbridge):
        for name in sorted(package.__all__, key=str.lower):
            yield f"{package.__name__}.{name}", getattr(package, name)


def page_of(name):
    """Classes have their own folder, since some file systems cannot tell Rfe from rfe."""
    return f"{name}.md" if name.islower() else f"classes/{name}.md"


def topic_of(name, value):
    if name.startswith("rbridge."):
        return TOPICS["rbridge"]
    return TOPICS.get(value.__module__.split(".")[1], "Other")


def index_page():
    rows = {topic: [] for topic in [*TOPICS.values(), "Other"]}
    for name, value in public_names():
        summary = (inspect.getdoc(value) or "") if callable(value) else "A constant."
        summary = " ".join(summary.split("\n\n")[0].split()).replace("|", r"\|")
        link = f"[`{name.removeprefix('circumflex.')}`]({page_of(name)})"
        rows[topic_of(name, value)].append(f"| {link} | {summary} |\n")
    tables = [
        f"## {topic}\n\n| Name | Purpose |\n|---|---|\n{''.join(lines)}"
        for topic, lines in rows.items()
        if lines
    ]
    opening = "After `import circumflex as cx`, write `cx.` before a name, as in `cx.train`.\n"
    opening += "The [types of the arguments](types.md) have a page of their own.\n"
    return "\n".join(["# Python reference\n", opening, *tables])


def on_files(files, config):
    changes = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8").replace("](docs/", "](")
    pages = {"changelog.md": changes, "api/index.md": index_page()}
    pages["api/types.md"] = "::: circumflex.types\n"
    pages |= {f"api/{page_of(name)}": f"::: {name}\n" for name, _ in public_names()}
    for path, content in pages.items():
        files.append(File.generated(config, path, content=content))
    return files
