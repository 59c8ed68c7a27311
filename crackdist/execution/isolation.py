"""An inspector that lives in a process of its own, so that a crash or a hang costs only the current call.

Not `multiprocessing`: forking is unsafe beside threads and CUDA, and spawning would import the caller's
script again.
"""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
import traceback
from typing import Any, BinaryIO

from crackdist.errors import CrackdistError

# Ways to end a process from outside, which say nothing about the call that it was in.
_STOP_SIGNALS = ("SIGKILL", "SIGTERM", "SIGHUP")


class ProcessFailed(Exception):
    """`broke_down` is true if the call itself crashed or hung the process."""

    def __init__(self, message: str, broke_down: bool = False) -> None:
        super().__init__(message)
        self.broke_down = broke_down


class IsolatedProcess:
    """Starts at once and imports in the background. After ProcessFailed it is gone: make another."""

    def __init__(self) -> None:
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
            "OMP_NUM_THREADS": "1",  # the libraries that gain from threads are told how many to use
            "OPENBLAS_NUM_THREADS": "1",
            # glibc then keeps a photo's freed arrays for the next: fresh pages cost 0.1 s at 24 MP.
            "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
            "MALLOC_TRIM_THRESHOLD_": str(256 * 2**20),
        }
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
        )
        self.pid: int = self._process.pid

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def call(self, method: str, *arguments: Any, timeout_s: float) -> Any:
        """A CrackdistError is raised again here. Any other exception ends the process."""
        deadline = time.monotonic() + timeout_s
        timer = threading.Timer(timeout_s, self._process.kill)
        timer.daemon = True
        timer.start()
        try:
            pickle.dump((method, arguments), self._process.stdin, pickle.HIGHEST_PROTOCOL)
            self._process.stdin.flush()
            answer = pickle.load(self._process.stdout)
        except OSError, EOFError, ValueError, pickle.UnpicklingError:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(5)  # for its own exit status
            self.close()
            raise self._explain_end(timeout_s if time.monotonic() >= deadline else None) from None
        finally:
            timer.cancel()
        if isinstance(answer, ProcessFailed):
            self.close()
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            with contextlib.suppress(OSError):
                pipe.close()

    def _explain_end(self, passed_limit_s: float | None) -> ProcessFailed:
        if passed_limit_s:
            return ProcessFailed(f"hung for {passed_limit_s:.0f} s", broke_down=True)
        status = self._process.returncode
        cause = signal.Signals(-status).name if status < 0 else f"exit status {status}"
        if cause in _STOP_SIGNALS:
            return ProcessFailed(f"was stopped by {cause}, perhaps for lack of memory")
        return ProcessFailed(f"crashed ({cause})", broke_down=True)


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not end up among the answers

    from crackdist.execution.inspector import Inspector  # here, so that the parent need not wait for it

    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    target = Inspector()
    threading.Thread(target=_receive, args=(sys.stdin.buffer, requests), daemon=True).start()
    while True:
        with contextlib.suppress(BrokenPipeError):
            pickle.dump(_answer(target, *requests.get()), answers, pickle.HIGHEST_PROTOCOL)
            answers.flush()


def _answer(target: Any, method: str, arguments: tuple[Any, ...]) -> Any:
    try:
        return getattr(target, method)(*arguments)
    except CrackdistError as error:
        return error
    except Exception as error:
        return ProcessFailed(f"failed with {type(error).__name__}: {error}")


def _receive(pipe: BinaryIO, requests: queue.SimpleQueue[Any]) -> None:
    """Reading all the time is how the process learns, even in mid-call, that its parent has died."""
    try:
        while True:
            requests.put(pickle.load(pipe))
    except ImportError, AttributeError:  # another version of crackdist sent it
        traceback.print_exc()
    finally:
        os._exit(1)
