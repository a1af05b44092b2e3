"""Set CIRCUMFLEX_PORT_RSCRIPT to have another R save the objects."""

import os
import subprocess
from pathlib import Path

import pytest

from validation.plain_r import in_r

SCRIPT = Path(__file__).with_name("objects.R")


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("saved by caret")
    if rscript := os.environ.get("CIRCUMFLEX_PORT_RSCRIPT"):
        code = "given <- commandArgs(TRUE); folder <- given[1]; source(given[2])"
        subprocess.run([rscript, "-e", code, made, SCRIPT], check=True)
    else:
        in_r(
            "assign('folder', input$folder, globalenv()); source(input$script); 0",
            folder=str(made),
            script=str(SCRIPT),
        )
    return made
