"""The data that ship with the package."""

from pathlib import Path

import pandas as pd

from circumflex.data.files.reading import read_table

AD_DATA_CREDIT = "Craig-Schapiro et al. 2011, from the R package modeldata (MIT licence)"


def ad_data() -> pd.DataFrame:
    """Real Alzheimer biomarker data: 333 subjects, 130 predictors and `Class`.

    From Craig-Schapiro et al. 2011, as distributed in the R package modeldata (MIT licence).

    Returns
    -------
    DataFrame
        A row per subject. `Class` is "Impaired" or "Control".

    Examples
    --------
    >>> import circumflex as cx
    >>> cx.ad_data().shape
    (333, 131)
    """
    path = Path(__file__).parent / "bundled" / "ad_data.csv.gz"
    return read_table(path)
