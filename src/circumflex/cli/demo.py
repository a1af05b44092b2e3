"""The demo: a small study of the bundled Alzheimer data."""

from pathlib import Path

import pandas as pd

from circumflex.data.examples import AD_DATA_CREDIT, ad_data
from circumflex.errors import InputError
from circumflex.storage.files import write_bytes

N_EVENTS = 13
N_OTHERS = 26
MAX_FITS = 400
_MARKERS = ["tau", "p_tau", "Ab_42", "MMP10", "VEGF", "Cystatin_C", "Osteopontin", "FAS"]
_STUDY = f"""\
title = "Cognitive impairment from spinal fluid markers: a small demo"
note = "Real data: a subset of {AD_DATA_CREDIT}."
data = "ad_subset.csv"
outcome = "Class"
event = "Impaired"
seed = 42
candidates = 50
n_boot = 2000
rfe_runs = 20
subgroup = "sex"

[domains]
Person = ["age", "sex", "Genotype"]
"Amyloid and tau" = ["tau", "p_tau", "Ab_42"]
"""


def demo_table() -> pd.DataFrame:
    """The first rows of each class."""
    data = ad_data()
    data["sex"] = data["male"].map({0: "female", 1: "male"})
    place = data.groupby("Class").cumcount()
    kept = place < data["Class"].map({"Impaired": N_EVENTS, "Control": N_OTHERS})
    return data.loc[kept, ["age", "sex", "Genotype", *_MARKERS, "Class"]]


def write_demo_study(out: Path) -> Path:
    """Put the data and the study file in a folder that is empty or has held only the demo."""
    path = out / "study.toml"
    is_demo = path.is_file() and path.read_text(encoding="utf-8") == _STUDY
    if out.is_dir() and any(out.iterdir()) and not is_demo:
        raise InputError(f"{out} holds other files. Choose another folder with --out.")
    out.mkdir(parents=True, exist_ok=True)
    write_bytes(path, _STUDY.encode())
    write_bytes(out / "ad_subset.csv", demo_table().to_csv(index=False).encode())
    return path
