"""Loads that are killed, or that race."""

import random
import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import deltalake
import pyarrow as pa
import pytest
from conftest import Workspace

from lakeway import LakewayError

# Runs the command line, and kills it just before its Nth change to the file system.
KILLER = """
import os, signal, sys
left = int(sys.argv.pop(1))
def count(event, arguments):
    global left
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if writes or event in ("os.rename", "os.link", "os.remove", "os.rmdir"):
        left -= 1
        if left < 0:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(count)
from lakeway.cli import main
main()
"""


def write_files(project, numbers, rows=100):
    for number in numbers:
        lines = (f"{number * rows + row},text {row}\n" for row in range(rows))
        project.write(f"in/{number}.csv", "id,note\n" + "".join(lines))


def stored_ids(project):
    return sorted(project.stored()["id"].to_pylist())


@pytest.mark.parametrize("table_exists", [False, True])
def test_a_kill_before_any_change_to_the_disk_leaves_every_row_once(tmp_path, table_exists):
    for step in range(100):
        (tmp_path / str(step)).mkdir()
        project = Workspace(tmp_path / str(step))
        write_files(project, [0])
        if table_exists:
            project.load("in", "t")
        write_files(project, [1])
        project.write("in/bad.csv", "id,note\n1,2,3\n")
        command = [str(step), "load", "in", "t", "--on-bad-rows", "quarantine"]
        process = subprocess.run([sys.executable, "-B", "-c", KILLER, *command], cwd=project.path)
        if project.has_table():
            assert len(stored_ids(project)) in (100 if table_exists else 200, 200)
        project.load("in", "t", on_bad_rows="quarantine")
        assert stored_ids(project) == list(range(200))
        assert project.value("SELECT count(*) FROM t_quarantine") == 1
        if process.returncode != -signal.SIGKILL:
            break
    assert process.returncode == 0
    assert step > 8


def test_kills_at_random_moments(project):
    chance = random.Random(7)
    for number in range(8):
        write_files(project, [number], rows=150_000)
        process = project.start_cli("load", "in", "t")
        time.sleep(chance.uniform(0.25, 0.7))
        process.kill()
        process.communicate()
    project.load("in", "t")
    assert stored_ids(project) == list(range(8 * 150_000))
    assert not list((project.path / "lakehouse" / ".staging").rglob("*.parquet"))


def test_a_write_that_the_disk_refuses_changes_nothing(project):
    write_files(project, [0])
    project.load("in", "t")
    write_files(project, [1], rows=200_000)

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    result = project.cli("load", "in", "t", status=1, preexec_fn=limit_file_size)
    assert "free space" in result.stderr
    assert stored_ids(project) == list(range(100))
    assert project.load("in", "t").rows == 200_000


def test_four_processes_at_once(project):
    write_files(project, range(8), rows=20_000)
    sources = ["in", "in", "in/[0-4].csv", "in/[3-7].csv"]
    processes = [project.start_cli("load", source, "t") for source in sources]
    errors = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0] * 4, errors
    assert stored_ids(project) == list(range(8 * 20_000))


def test_loads_and_statements_on_several_threads(project):
    write_files(project, range(4))
    project.load("in/0.csv", "t")
    jobs = [lambda: project.load("in", "t"), lambda: project.sql("UPDATE t SET note = 'x'")] * 3
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda job: job(), jobs))
    assert stored_ids(project) == list(range(400))


def test_another_programs_commit_is_never_overwritten(project, small_blocks):
    write_files(project, [0])
    project.load("in", "t")
    write_files(project, [1])
    waiting = [pa.table({"id": [-1], "note": ["theirs"]})]

    def intrude(*_):
        while waiting:
            deltalake.write_deltalake(project.folder(), waiting.pop(), mode="append")

    with pytest.raises(LakewayError, match="another program wrote"):
        Workspace(project.path, on_progress=intrude).load("in", "t")
    project.load("in", "t")
    assert stored_ids(project) == list(range(-1, 200))
