"""Run plain R code, which shares none of the bridge's replay logic."""

from rbridge import session
from rbridge.script import Script


def in_r(code, **data):
    """The value of `code`, which finds `data` under `input` and has caret attached."""
    script = Script(data=data)
    script.steps["plain"] = f"list(value = {{ attach_packages('caret'); {code} }})"
    return session.run(script, timeout=3600).answer["plain"]["value"]
