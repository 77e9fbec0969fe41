"""Hidden contrasts computed while the server runs: one at a time, each in a low-priority process.

A thread would hold the interpreter's lock against everyone's clicks, and could not be stopped at once.
"""

import logging
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from flodr_core.errors import Cancelled, InputError

if TYPE_CHECKING:
    from flodr_core.data.project import Project
    from flodr_core.fields.results import Contrast

# With -P and the server's own path, the child imports what the server did, whatever the current folder holds.
WORKER = [sys.executable, "-P", "-m", "dashboard.views.contrast_worker"]
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")

_jobs: list["Job"] = []
_jobs_lock = threading.Lock()
_turn = threading.Lock()


class Job:
    """`status` goes from waiting to running, and ends as stored, cancelled or failed."""

    def __init__(self, project: "Project", label: str, on_stored: Callable[[], None]) -> None:
        self.project, self.label, self._on_stored = project, label, on_stored
        self.status, self.progress, self.failure = "waiting", 0.0, ""
        self.process: subprocess.Popen[bytes] | None = None
        self.thread = threading.Thread(target=self._run, name="hidden contrast", daemon=True)
        self._lock = threading.Lock()

    @property
    def unfinished(self) -> bool:
        return self.status in ("waiting", "running")

    def cancel(self) -> None:
        with self._lock:
            if self.unfinished:
                self.status = "cancelled"
                if self.process:
                    self.process.kill()

    def _run(self) -> None:
        try:
            with _turn:
                contrast = self._compute()
            self.project.add_contrast(self.label, contrast)
        except (InputError, OSError) as error:
            self._fail(str(error))
        except Cancelled:
            pass
        except Exception:
            logging.getLogger(__name__).exception("A hidden contrast failed.")
            self._fail("The server's log has the cause.")
        else:
            self.status = "stored"
            self._on_stored()

    def _compute(self) -> "Contrast":
        # The model goes down the pipe, since a refit may have replaced it on disk.
        request = (*self.project.model.to_arrays(), self.project.metadata[self.label])
        with self._lock:
            if not self.unfinished:
                raise Cancelled
            pipe, environment = subprocess.PIPE, {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
            # In a session of its own, a Ctrl-C meant for the server does not print the child's traceback.
            self.process = child = subprocess.Popen(
                WORKER, stdin=pipe, stdout=pipe, env=environment | ONE_THREAD, start_new_session=True
            )
            self.status = "running"
        assert child.stdin and child.stdout
        with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError), child:
            pickle.dump(request, child.stdin, pickle.HIGHEST_PROTOCOL)
            child.stdin.flush()
            while isinstance(answer := pickle.load(child.stdout), float):
                self.progress = answer
            if isinstance(answer, InputError):
                raise answer
            return answer
        raise InputError(f"Its process ended with status {child.wait()}; memory may have run out.")

    def _fail(self, reason: str) -> None:
        with self._lock:
            if self.unfinished:
                self.status, self.failure = "failed", reason


def start(project: "Project", label: str, on_stored: Callable[[], None] = lambda: None) -> Job:
    """Queue the contrast of a metadata column, or join whoever has already asked for it."""
    with _jobs_lock:
        _jobs[:] = [job for job in _jobs if job.unfinished]
        for job in unfinished(project):
            if job.label == label:
                return job
        _jobs.append(job := Job(project, label, on_stored))
        job.thread.start()
        return job


def unfinished(project: "Project") -> list[Job]:
    return [job for job in list(_jobs) if job.project is project and job.unfinished]
