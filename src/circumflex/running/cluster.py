"""Run tasks on a dask.distributed cluster."""

import functools
import hashlib
import pickle
import sys
import uuid
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import circumflex
from circumflex.errors import ClusterError
from circumflex.running.blas import one_blas_thread

try:
    import cloudpickle
    import distributed
except ImportError:
    raise ClusterError("A scheduler needs dask: pip install 'circumflex[dask]'.") from None

Answer = TypeVar("Answer")
_SECONDS_TO_CONNECT = 10


@functools.cache
def _release() -> str:
    """The version and a hash of the source, which tells two checkouts of one version apart."""
    files = sorted(Path(circumflex.__file__).parent.rglob("*.py"))
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in files))
    return f"{circumflex.__version__} ({digest.hexdigest()[:16]})"


def _run(number: int, work: bytes, release: str) -> Any:
    if release != _release():
        raise ClusterError(
            f"A worker has circumflex {_release()}, and the caller {release}. Install the same "
            "on both, and restart the workers."
        )
    with one_blas_thread():
        return pickle.loads(work)(number)


@dataclass(frozen=True)
class Cluster:
    client: Any

    def run(
        self, work: Callable[[int], Answer], numbers: Sequence[int]
    ) -> Generator[tuple[int, Answer]]:
        """Each task's number and answer, as they come. dask redoes what a lost worker held."""
        futures: dict[Any, int] = {}
        try:
            futures = self._submit(work, numbers)
            arrivals = distributed.as_completed(futures, self.client.loop, with_results=True)
            for future, answer in arrivals:
                yield futures.pop(future), answer
                future.release()
        except distributed.KilledWorker:
            raise ClusterError(
                "One task killed several workers in a row, most likely for lack of memory. Give "
                "each worker more."
            ) from None
        except (distributed.client.FutureCancelledError, OSError) as error:
            raise ClusterError(f"The cluster was lost ({error}). Run the same again.") from None
        finally:
            for future in futures:
                future.release()

    def _submit(self, work: Callable[[int], Any], numbers: Sequence[int]) -> dict[Any, int]:
        # The data go in a task, which the scheduler can redo. Scattered, they would die with
        # their worker.
        name = f"circumflex-{uuid.uuid4().hex}"
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            shared = self.client.submit(bytes, cloudpickle.dumps(work), key=f"{name}-data")
        keys = [f"{name}-{number}" for number in numbers]
        futures = self.client.map(_run, list(numbers), work=shared, release=_release(), key=keys)
        return dict(zip(futures, numbers, strict=True))


@contextmanager
def connected(scheduler: Any) -> Iterator[Cluster]:
    """`scheduler` is an address, a dask cluster, or a client, which is then left open."""
    if isinstance(scheduler, distributed.Client):
        yield Cluster(scheduler)
        return
    try:
        client = distributed.Client(
            scheduler or "none://", timeout=_SECONDS_TO_CONNECT, set_as_default=False
        )
    except (OSError, TypeError, ValueError) as error:
        raise ClusterError(
            f"Cannot reach a dask scheduler at {scheduler!r}: {error}. Start one with `dask "
            "scheduler`, and pass the address that it prints, such as tcp://127.0.0.1:8786."
        ) from None
    with client:
        if not client.nthreads():
            print("The scheduler has no workers yet; waiting for them.", file=sys.stderr)
        yield Cluster(client)
