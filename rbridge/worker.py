"""Run R scripts through rpy2. This file stands alone: it needs only rpy2.

Each line of standard input names a folder that holds check.R. That script's `answer` comes back
as answer.json, whose numbers point into answer.bin, since decimal text does not always survive R.
For each step that the script finishes, the file steps grows by a byte. The worker ends when its
input closes, even in the middle of a script.
"""

import json
import os
import queue
import sys
import threading
from pathlib import Path
from typing import Any, BinaryIO

RUN = """
function(folder) {
  heard <- character()
  scope <- new.env()
  failure <- tryCatch(
    withCallingHandlers(
      {
        sys.source(file.path(folder, "check.R"), scope, chdir = TRUE, keep.source = FALSE)
        NULL
      },
      step_done = function(done) cat(".", file = file.path(folder, "steps"), append = TRUE),
      warning = function(w) {
        heard <<- union(heard, conditionMessage(w))
        invokeRestart("muffleWarning")
      }
    ),
    error = function(e) list(message = conditionMessage(e), kind = class(e))
  )
  list(answer = scope$answer, warnings = heard, failure = failure)
}
"""


def export(value: Any, r: Any, numbers: BinaryIO) -> Any:
    kind = r.baseenv["typeof"](value)[0]
    if kind == "NULL":
        return None
    if kind == "character":
        return {"text": [str(each) for each in value]}
    if kind == "list":
        items = [export(each, r, numbers) for each in value]
        names = r.baseenv["names"](value)
        return (
            {"list": items} if names is r.NULL else {"named": dict(zip(names, items, strict=True))}
        )
    shape = r.baseenv["dim"](value)
    doubles = r.baseenv["as.double"](value)
    start = numbers.tell()
    if len(doubles):
        numbers.write(doubles.memoryview().tobytes())
    return {"start": start, "shape": [len(doubles)] if shape is r.NULL else list(shape)}


def read_requests(requests: "queue.Queue[str]") -> None:
    for line in sys.stdin:
        requests.put(json.loads(line))
    os._exit(0)


def main() -> None:
    requests: queue.Queue[str] = queue.Queue()
    threading.Thread(target=read_requests, args=[requests], daemon=True).start()
    import rpy2.rinterface as r
    from rpy2.rinterface_lib import embedded

    embedded.set_initoptions(("rpy2", "--quiet", "--vanilla", "--no-echo"))
    r.initr(interactive=False)  # Else caret would ask whether to install a missing package.
    run = r.evalr(RUN)
    while True:
        folder = Path(requests.get())
        with (folder / "answer.bin").open("wb") as numbers:
            reply = export(run(str(folder)), r, numbers)
        (folder / "answer.part").write_text(json.dumps(reply))
        (folder / "answer.part").replace(folder / "answer.json")


if __name__ == "__main__":
    main()
