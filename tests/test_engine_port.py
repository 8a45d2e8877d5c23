"""Nobody else on the machine may reach the engine."""

import os
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from lakeway import LakewayError
from lakeway.targets.local import engine


@pytest.fixture
def addresses(monkeypatch):
    """Where each engine started by this test listened."""
    seen = []
    shut_port = engine.shut_port
    monkeypatch.setattr(engine, "shut_port", lambda at: seen.append(at) or shut_port(at))
    monkeypatch.setattr(engine, "_MAX_IDLE_SECONDS", -1)
    return seen


def test_the_port_is_shut_while_queries_go_on(project, addresses):
    rows = project.stream("SELECT * FROM range(1000000)")
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(addresses[0], timeout=5)
    assert project.value("SELECT 1") == 1  # on a second engine, while the first still streams
    assert rows.read_all().num_rows == 1_000_000


def test_a_process_that_connects_first_is_cut_off(project, addresses, monkeypatch):
    wait_for_the_end = (
        "import socket, sys; s = socket.create_connection((sys.argv[1], int(sys.argv[2])), 20)\n"
        "s.sendall(b'PRI * HTTP/2.0\\r\\n\\r\\nSM\\r\\n\\r\\n'); s.recv(99); print(flush=True)\n"
        "while s.recv(99): pass"
    )
    visitors = []
    shut_port = engine.shut_port

    def visit_then_shut(address):
        command = [sys.executable, "-c", wait_for_the_end, *map(str, address)]
        visitors.append(subprocess.Popen(command, stdout=subprocess.PIPE))
        visitors[0].stdout.readline()
        return shut_port(address)

    monkeypatch.setattr(engine, "shut_port", visit_then_shut)
    with pytest.raises(LakewayError, match="program connected"):
        project.sql("SELECT 1")
    assert visitors[0].wait(10) == 0


def test_queries_never_go_through_a_proxy(project):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        proxies = dict.fromkeys(["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"], url)
        environment = os.environ | proxies | {"NO_PROXY": "", "no_proxy": ""}
        assert project.cli("sql", "SELECT 42", env=environment).stdout.split()[-1] == "42"
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()


def test_starting_an_engine_keeps_the_locks_on_databases(project, addresses):
    path = project.path / "erp.db"
    write = "import sqlite3, sys; sqlite3.connect(sys.argv[1], 0).execute('BEGIN IMMEDIATE')"
    with closing(sqlite3.connect(path)) as database:
        database.execute("BEGIN IMMEDIATE")
        assert project.value("SELECT 1") == 1
        other = subprocess.run([sys.executable, "-c", write, path], capture_output=True, text=True)
    assert addresses
    assert "database is locked" in other.stderr
