"""The ways between a browser and the server, and what happens when they break."""

import re
import shutil
import socket
import subprocess
import threading
import warnings
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.review.people import download_report, join, note, press, share, write_note
from tests.review.support import TOKEN, fetch, free_port, fresh, running, wait_for_port

GUIDE = Path(__file__).parents[2] / "docs" / "serving.md"


@contextmanager
def nginx(upstream, folder):
    """A real nginx with the block that the guide gives."""
    program = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    if not program:
        warnings.warn("nginx is not installed: the prefix is tested through a plain forwarder.", stacklevel=1)
        with forwarded(upstream) as port:
            yield port
        return
    block = re.search(r"```nginx\n(.*?)```", GUIDE.read_text(encoding="utf-8"), re.DOTALL)[1]
    port = free_port()
    paths = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {}"
        f"http {{ access_log off; {paths} server {{ listen 127.0.0.1:{port};\n"
        f"{block.replace(':5006', f':{upstream}')} }} }}"
    )
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_for_port(port)
            yield port
        finally:
            process.terminate()


@contextmanager
def forwarded(upstream):
    """What `ssh -L` does."""

    def pump(source, target):
        with source, suppress(OSError):
            while data := source.recv(1 << 16):
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)

    def accept():
        while True:
            try:
                near, _ = listener.accept()
            except OSError:
                return
            try:
                far = socket.create_connection(("127.0.0.1", upstream))
            except OSError:
                near.close()
                continue
            for ends in [(near, far), (far, near)]:
                threading.Thread(target=pump, args=ends, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield listener.getsockname()[1]


def test_everything_works_under_a_prefix_behind_nginx(team, open_tab, tmp_path):
    with nginx(team.port, tmp_path) as port:
        home = f"http://127.0.0.1:{port}/lab/flodr"
        assert fetch(f"{home}/proxied").status == 403
        assert fetch(f"{home}?token={TOKEN}").headers["Location"] == "/lab/flodr"
        tab = open_tab(f"{home}/proxied/?token={TOKEN}")
        failed = []
        tab.page.on("response", lambda answer: answer.status >= 400 and failed.append(answer.url))
        tab.page.get_by_role("link", name="Projects").click()
        tab.page.get_by_role("link", name="proxied").click()
        tab.settle()
        tab.select_box(1, -2, 5, 2)
        tab.open_panel("Selection")
        with tab.page.expect_download() as download:
            tab.page.get_by_role("button", name="CSV").first.click()
        assert "flodr0" in download.value.path().read_text(encoding="utf-8-sig").partition("\n")[0]
        join(tab, "Ada")
        write_note(tab, "Through the proxy")
        assert "Through the proxy" in download_report(tab)
        assert share(tab).startswith(f"{home}/proxied?view=")
        assert not failed


def test_a_killed_server_loses_no_note_and_the_tab_comes_back(open_tab, tmp_path_factory):
    project, port = fresh(tmp_path_factory), free_port()
    with forwarded(port) as local:
        with running(project.path, port=port) as server:
            tab = open_tab(f"http://localhost:{local}/?token={TOKEN}")
            join(tab, "Ada")
            press(tab.page, "Present")
            tab.select_box(1, -2, 5, 2)
            tab.zoom(3, 0)
            link, viewport = share(tab), tab.viewport
            expect(tab.page).to_have_url(link)
            write_note(tab, "Confirmed")
            server.process.kill()
        tab.page.get_by_label("Write a note").fill("Still being typed", force=True)
        expect(tab.page.get_by_text("The connection was lost")).to_be_visible()

        with running(project.path, port=port, stderr=subprocess.PIPE) as server:
            expect(tab.page.get_by_text("The connection was lost")).to_be_hidden()
            tab.settle()
            assert (share(tab), tab.viewport) == (link, pytest.approx(viewport))
            tab.open_panel("Review")
            expect(note(tab, 1)).to_contain_text("Confirmed")
            expect(tab.page.get_by_label("Write a note")).to_have_value("Still being typed")
            expect(tab.page.get_by_text("Presenting to 0")).to_be_visible()

            server.process.terminate()
            assert server.process.communicate(timeout=60)[1] == ""
            assert server.process.returncode == 0
