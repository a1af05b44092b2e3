"""What R's `print` and `summary` show of a tree."""

import pandas as pd

from circumflex.arrays import Floats
from circumflex.models.rpart.pruning import complexities
from circumflex.models.rpart.reading import Reading, letters
from circumflex.models.rpart.rules import Details
from circumflex.rcompat.formatting import (
    format_number,
    format_numbers,
    named_numbers,
    number_table,
    padded,
    signif,
)

_MANY_CLASSES = 5
_LONGEST_ALIGNED = 24


def _rounded(values: list[float]) -> list[str]:
    return format_numbers(map(signif, values))


def _seven_decimals(shares: Floats) -> list[str]:
    """Or more, where seven digits need them."""
    texts = format_numbers(shares)
    is_short = "e" not in texts[0] and len(texts[0].partition(".")[2]) < 7
    return [f"{share:.7f}" for share in shares] if is_short else texts


def _size_line(reading: Reading, n_dropped: int) -> str:
    size = int(reading.tree.sizes[0])
    if not n_dropped:
        return f"n= {size} "
    rows = "observation" if n_dropped == 1 else "observations"
    return f"n={size} ({n_dropped} {rows} deleted due to missingness)"


def _condition(reading: Reading, number: int) -> str:
    if number == 1:
        return "root"
    name, sign, value = reading.condition(number)
    if isinstance(value, list):
        return f"{name}={','.join(value)}"
    return f"{name}{sign:<2}{value:.7g}"


def _predictions(reading: Reading) -> list[str]:
    nodes, n_classes = list(reading.nodes.values()), len(reading.classes)
    if not n_classes:
        return _rounded(reading.tree.fitted[nodes].tolist())
    shares = reading.probabilities[nodes].ravel()
    is_brief = n_classes >= _MANY_CLASSES
    texts = [f"{share:.2g}" for share in shares] if is_brief else _seven_decimals(shares)
    return [
        f"{reading.classes[int(reading.tree.fitted[node])]} "
        f"({' '.join(texts[row * n_classes : (row + 1) * n_classes])})"
        for row, node in enumerate(nodes)
    ]


def rules_text(reading: Reading, n_dropped: int) -> str:
    tree, nodes = reading.tree, reading.nodes
    key = "loss, yval, (yprob)" if reading.classes else "deviance, yval"
    lines = [_size_line(reading, n_dropped), "", f"node), split, n, {key}"]
    lines += ["      * denotes terminal node", ""]
    risks, width = _rounded(tree.risk[list(nodes.values())].tolist()), len(str(max(nodes)))
    for (number, node), risk, value in zip(
        nodes.items(), risks, _predictions(reading), strict=True
    ):
        indent, mark = "  " * (number.bit_length() - 1), " " if tree.left[node] else "*"
        lines.append(
            f"{indent}{number:>{width}}) {_condition(reading, number)} {tree.sizes[node]:.0f} "
            f"{risk} {value} {mark}"
        )
    return "\n".join(lines)


def summary_text(reading: Reading, details: Details, cptable: pd.DataFrame, n_dropped: int) -> str:
    lines = [f"  {_size_line(reading, n_dropped)}", "", number_table(cptable)]
    importance = reading.importance(details)
    percents = (100 * importance / importance.sum()).round()
    if (percents > 0).any():
        lines += ["", "Variable importance", named_numbers(percents[percents > 0])]
    tree, cps, rules = reading.tree, complexities(reading.tree), _rule_texts(reading)
    for number, node in sorted(reading.nodes.items()):
        heading = f"Node number {number}: {tree.sizes[node]:.0f} observations"
        if not tree.left[node]:
            lines += ["", heading, *_node_lines(reading, details, node)]
            continue
        left, right = tree.sizes[tree.left[node] : tree.left[node] + 2].astype(int)
        lines += ["", f"{heading},    complexity param={format_number(cps[node])}"]
        lines += _node_lines(reading, details, node)
        sons = f"  left son={2 * number} ({left} obs) right son={2 * number + 1} ({right} obs)"
        if n_left_behind := int(tree.sizes[node]) - left - right:
            remain = "observation remains" if n_left_behind == 1 else "observations remain"
            sons += f", {n_left_behind} {remain}"
        lines += [sons, *_split_lines(reading, details, node, rules)]
    return "\n".join(lines)


def _node_lines(reading: Reading, details: Details, node: int) -> list[str]:
    tree = reading.tree
    if not reading.classes:
        error = tree.risk[node] / details.weights[node]
        return [f"  mean={tree.fitted[node]:.7g}, MSE={error:.7g} "]
    width = max(len(reading.classes[int(code)]) for code in set(tree.fitted.tolist()))
    name, reach = reading.classes[int(tree.fitted[node])], reading.reach[node]
    loss = tree.risk[node] / (details.weights[0] * reach)
    return [
        f"  predicted class={name:<{width}}  expected loss={loss:.7g}  P(node) ={reach:.7g}",
        "    class counts: " + " ".join(f"{count:5g}" for count in tree.counts[node]),
        "   probabilities: " + "".join(f"{share:5.3f} " for share in reading.probabilities[node]),
    ]


def _rule_texts(reading: Reading) -> dict[tuple[int, int], str]:
    """By node and place. All the cuts in the tree take one width."""
    splits = {(node, rule): reading.split(node, rule) for _, node, rule in reading.rules()}
    cuts = {
        key: format_number(signif(split.cut))
        for key, split in splits.items()
        if not split.column.is_factor
    }
    width = max(map(len, cuts.values()), default=0)
    return {
        key: f"< {cuts[key]:<{width}} to the {'left, ' if split.sides[0] < 0 else 'right,'}"
        if key in cuts
        else f"splits as  {letters(split.sides)},"
        for key, split in splits.items()
    }


def _split_lines(
    reading: Reading, details: Details, node: int, rules: dict[tuple[int, int], str]
) -> list[str]:
    def listed(places: list[int], endings: list[str]) -> list[str]:
        names = padded([reading.split(node, place).column.name for place in places])
        texts = [rules[node, place] for place in places]
        if max(map(len, texts)) <= _LONGEST_ALIGNED:
            texts = padded(texts)
        return ["      " + " ".join(parts) for parts in zip(names, texts, endings, strict=True)]

    places, size = reading.competing(node).tolist(), int(reading.tree.sizes[node])
    gains = zip(_rounded(details.scores[node, places].tolist()), details.n_rows[node], strict=False)
    endings = [f"improve={gain}, ({size - n_rows} missing)" for gain, n_rows in gains]
    lines = ["  Primary splits:", *listed(places, endings)]
    if places := reading.surrogates(node).tolist():
        measures = zip(
            format_numbers(round(share, 3) for share in details.scores[node, places].tolist()),
            format_numbers(round(share, 3) for share in details.adjusted[node, places].tolist()),
            details.n_rows[node, places],
            strict=True,
        )
        endings = [f"agree={agree}, adj={adj}, ({n} split)" for agree, adj, n in measures]
        lines += ["  Surrogate splits:", *listed(places, endings)]
    return lines
