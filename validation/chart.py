"""Draw docs/speed.svg from the first table of docs/speed.md: `python -m validation.chart`."""

import re
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"
ROW = re.compile(r"^\| ([^|]+) \| [\d.,]+ \| \w+ ([\d.,]+)x", re.MULTILINE)


def main():
    rows = ROW.findall((DOCS / "speed.md").read_text().split("\n## ")[1])[::-1]
    labels = [label for label, _ in rows]
    ratios = [float(ratio.replace(",", "")) for _, ratio in rows]
    figure = Figure((8, 0.34 * len(rows) + 1), layout="constrained")
    axes = figure.subplots()
    axes.hlines(labels, 1, ratios, color="#2a6f97", linewidth=14)
    for label, ratio in zip(labels, ratios, strict=True):
        axes.text(1.08, label, f"{ratio:,g}x", va="center", color="white")
    axes.set(xscale="log", xlim=(1, 3000), xlabel="Times faster than R, in CPU time")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "speed"}):
        figure.savefig(DOCS / "speed.svg", metadata={"Date": None})
    return figure


if __name__ == "__main__":
    main()
