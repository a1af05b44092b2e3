"""While numba compiles one of our kernels: say so, and set LLVM up for it."""

import sys
from typing import Any

from llvmlite import binding
from numba.core import config, event

NOTICE = "circumflex is compiling for a first use. That takes some seconds, and is then cached."


class _Listener(event.Listener):  # type: ignore[misc]
    """Our loops are short and already work in lanes. Unrolling them further gains nothing, and
    takes a quarter of the time of compiling. Pairing like scalar operations speeds up forests."""

    def __init__(self) -> None:
        self.depth, self.has_spoken, self.usual_pairing = 0, False, 0

    def on_start(self, compiling: Any) -> None:
        if not _is_ours(compiling):
            return
        if not self.has_spoken:
            self.has_spoken = True
            print(NOTICE, file=sys.stderr, flush=True)
        if not self.depth:
            binding.set_option("circumflex", "-unroll-runtime=false")
            self.usual_pairing, config.SLP_VECTORIZE = config.SLP_VECTORIZE, 1
        self.depth += 1

    def on_end(self, compiling: Any) -> None:
        if _is_ours(compiling):
            self.depth -= 1
            if not self.depth:
                binding.set_option("circumflex", "-unroll-runtime=true")
                config.SLP_VECTORIZE = self.usual_pairing


def _is_ours(compiling: Any) -> bool:
    return str(compiling.data["dispatcher"].py_func.__module__).startswith("circumflex.")


def listen() -> None:
    event.register("numba:compile", _Listener())
