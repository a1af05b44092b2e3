"""Run the examples of the docs, and write what they give into the pages.

`python -m validation.pages [PAGE ...]` renews the outputs and the pictures. The picture of the
report needs Chromium. tests/test_docs.py fails when a page shows another output than it gives.

The blocks of a page run in order, in an empty folder. A block is treated by its opening line:

    python             It is run. What it prints replaces the `text` block after it.
    sh                 The same, if a `text` block follows. Otherwise it is only shown.
    csv title="NAME"   It is saved as the file NAME. So is any other block with a title.

The rest, such as `py`, are only shown. A picture that a page shows from docs/pictures is
taken from the PNG file of the same name that its code wrote, or from the HTML file.
"""

import contextlib
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

from PIL import Image

from circumflex import CircumflexWarning

ROOT = Path(__file__).parents[1]
PICTURES = ROOT / "docs" / "pictures"
BLOCK = re.compile(
    r'^```(?P<language>\w+)(?: title="(?P<file>[^"]+)")?\n(?P<code>.*?)^```\n'
    r"(?:\n```text\n(?P<output>.*?)^```\n)?",
    re.DOTALL | re.MULTILINE,
)
WINDOW = "900,1110"


def pages_with_examples():
    pages = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    return [page for page in pages if "```python\n" in page.read_text(encoding="utf-8")]


def run_python(code, names):
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed), warnings.catch_warnings():
        warnings.simplefilter("always", CircumflexWarning)
        show_warning = warnings.showwarning

        def print_ours(message, category, *place):
            if issubclass(category, CircumflexWarning):
                print(f"CircumflexWarning: {message}")
            else:
                show_warning(message, category, *place)

        warnings.showwarning = print_ours
        exec(code, names)
    return printed.getvalue()


def run_commands(code):
    """The standard output of each line, which must be a `circumflex` command that succeeds."""
    printed = ""
    for line in code.replace("\\\n", " ").splitlines():
        program, *arguments = shlex.split(line, comments=True)
        command = [Path(sys.executable).with_name(program), *arguments]
        printed += subprocess.check_output(command, encoding="utf-8")
    return printed


def with_fresh_outputs(text):
    """A page's text, with the outputs that its examples give now, in the current folder."""
    names = {}

    def renewed(block):
        has_output = block["output"] is not None
        if block["language"] == "python":
            printed = run_python(block["code"], names)
        elif block["language"] == "sh" and has_output:
            printed = run_commands(block["code"])
        elif block["file"]:
            Path(block["file"]).write_text(block["code"], encoding="utf-8")
        if not has_output:
            return block[0]
        lines = "".join(f"{line.rstrip()}\n" for line in printed.rstrip().splitlines())
        return f"{text[block.start() : block.start('output')]}{lines}```\n"

    return BLOCK.sub(renewed, text)


def sources_of_pictures(text):
    """The file under the current folder that each of a page's pictures is made from."""
    written = [*Path().rglob("*.png"), *Path().rglob("*.html")]
    by_name = {path.stem: path for path in written}
    return {name: by_name[name] for name in re.findall(r"\(pictures/([\w-]+)\.png\)", text)}


def photograph(page):
    """The top of an HTML page, as a PNG file beside it."""
    picture = page.with_suffix(".png").resolve()
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if browser is None:
        sys.exit(f"The picture of {page.name} needs Chromium, which is not on the PATH.")
    with tempfile.TemporaryDirectory() as profile:
        options = [
            *("--headless", "--disable-gpu", "--hide-scrollbars", "--no-first-run"),
            *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
            *(f"--user-data-dir={profile}", f"--window-size={WINDOW}", f"--screenshot={picture}"),
        ]
        if hasattr(os, "geteuid") and os.geteuid() == 0:  # Chromium refuses root otherwise.
            options.append("--no-sandbox")
        subprocess.run([browser, *options, page.resolve().as_uri()], check=True)
    return picture


def renew(page):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        text = with_fresh_outputs(page.read_text(encoding="utf-8"))
        page.write_text(text, encoding="utf-8")
        for name, source in sources_of_pictures(text).items():
            with Image.open(photograph(source) if source.suffix == ".html" else source) as picture:
                picture.convert("RGB").quantize(64).save(PICTURES / f"{name}.png", optimize=True)


if __name__ == "__main__":
    for page in [Path(name).resolve() for name in sys.argv[1:]] or pages_with_examples():
        print(page.relative_to(ROOT), flush=True)
        renew(page)
