import shutil
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from dashboard.views import contrast_jobs
from flodr_core import Project
from tests.dashboard.planted import planted


@pytest.fixture
def project(tmp_path_factory):
    return planted(tmp_path_factory)


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_job_gives_way_to_others_and_stores_what_the_estimator_gives(project):
    stored = []
    job = contrast_jobs.start(project, "side", lambda: stored.append(project.labels))
    assert contrast_jobs.start(project, "side") is job
    waiting = contrast_jobs.start(project, "depth")
    until(lambda: job.process and psutil.Process(job.process.pid).nice() == 19)
    assert waiting.status == "waiting"
    waiting.cancel()
    shutil.rmtree(project.path / "fits")  # as a refit does
    expected = project.model.contrast(project.metadata["side"])
    for one in job, waiting:
        one.thread.join()
    assert (job.status, waiting.status, waiting.process, stored) == ("stored", "cancelled", None, [["side"]])
    assert job.progress > 0.9 and job.process.returncode == 0
    np.testing.assert_allclose(project.contrast("side").field, expected.field, atol=0.02)


@pytest.mark.parametrize(("stop", "status"), [("cancel", "cancelled"), ("kill", "failed")])
def test_a_stopped_job_stores_nothing(project, stop, status):
    job = contrast_jobs.start(project, "side")
    until(lambda: job.process)
    job.cancel() if stop == "cancel" else job.process.kill()
    job.thread.join()
    assert job.status == status and job.process.returncode is not None
    assert ("memory may have run out" in job.failure) == (status == "failed")
    assert Project.open(project.path).labels == [] == contrast_jobs.unfinished(project)


def test_the_child_does_not_outlive_a_killed_server(project):
    script = f"""
import time
from dashboard.views import contrast_jobs
from flodr_core import Project
job = contrast_jobs.start(Project.open({str(project.path)!r}), "species")
while not job.process:
    time.sleep(0.01)
print(job.process.pid, flush=True)
time.sleep(120)
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as server:
        child = psutil.Process(int(server.stdout.readline()))
        until(lambda: child.num_threads() > 1)
        server.kill()
        # The child shares this pipe, so it ends only when the child does; and nothing was printed to it.
        assert server.stderr.read() == b""
