"""End soon after Ctrl-C, even in the middle of a long fit or of compiling."""

import os
import signal
import socket
import sys
import threading
import time

INTERRUPTED = 130
_SECONDS_TO_TIDY = 1.0
_SHOW_CURSOR = "\x1b[?25h"


def end_soon_after_ctrl_c() -> None:
    """Python unwinds as usual. If that takes too long, a watching thread ends the process."""
    listening, ringing = socket.socketpair()
    ringing.setblocking(False)
    signal.set_wakeup_fd(ringing.fileno())
    threading.Thread(target=_watch, args=[listening, ringing], daemon=True).start()


def _watch(listening: socket.socket, ringing: socket.socket) -> None:
    with listening, ringing:
        while signal.SIGINT not in listening.recv(16):
            pass
        time.sleep(_SECONDS_TO_TIDY)
        try:
            if session := sys.modules.get("rbridge.session"):
                session.stop_worker()
            if sys.stderr.isatty():
                print(_SHOW_CURSOR, file=sys.stderr, flush=True)
        finally:
            os._exit(INTERRUPTED)
