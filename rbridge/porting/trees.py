"""The arguments of `rpart.control` in a saved call, which are plain options here."""

from circumflex.data.files.r_values import Node
from circumflex.models.contract import Method
from circumflex.models.rpart.controls import CONTROLS, rpart_control

_NAMES = [each.name for each in CONTROLS]


def with_plain_controls(dots: list[tuple[str, Node]], method: Method) -> list[tuple[str, Node]]:
    """The arguments that took effect in R, with those of `control` taken out of their list.

    Only rpart1SE heeds a control that is passed by itself, and only if there is no `control`.
    """
    control = dict(dots).get("control")
    if control is None and method.name == "rpart1SE":
        return dots
    ignored = ["control", *_NAMES, *([] if "parms" in method.defaults else ["parms"])]
    others = [(name, node) for name, node in dots if name not in ignored]
    if control is None:
        return others
    given = [(name, node) for name, node in control.items() if name in method.defaults]
    is_usual = all(node.scalar == rpart_control({})[name] for name, node in given)
    if is_usual and method.name != "treebag":  # Its own settings are not rpart's.
        return others
    return others + given
