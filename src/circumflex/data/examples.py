"""The data that ship with the package."""

from pathlib import Path

import pandas as pd

AD_DATA_CREDIT = "Craig-Schapiro et al. 2011, from the R package modeldata (MIT licence)"


def ad_data() -> pd.DataFrame:
    """Real Alzheimer biomarker data: 333 subjects, 130 predictors and `Class`.

    From Craig-Schapiro et al. 2011, as distributed in the R package modeldata (MIT licence).
    """
    path = Path(__file__).parent / "bundled" / "ad_data.csv.gz"
    return pd.read_csv(path, float_precision="round_trip").copy()
