"""Real servers on loopback, each in a temporary folder. The benchmark uses them too."""

import glob
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

PASSWORD = "pa55 w@rd/;}"  # with what URLs and ODBC strings trip over
AZURITE_ACCOUNT = "lakeway"
AZURITE_KEY = "bGFrZXdheS10ZXN0LWtleQ=="
IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0

# Chromium would call its maker.
QUIET_CHROMIUM = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


class MissingServerError(Exception):
    pass


def program(name, *patterns):
    folders = [folder for pattern in patterns for folder in sorted(glob.glob(pattern))]
    if found := shutil.which(name, path=os.pathsep.join([*folders, os.environ["PATH"]])):
        return found
    raise MissingServerError(f"{name} is missing. `make servers` installs it")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(command, port, is_ready=lambda: True, **options):
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, **options)
        try:
            deadline = time.monotonic() + 90
            while not (listens(port) and is_ready()):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"{command[0]} did not start: {log.read().decode()}")
                time.sleep(0.05)
            yield
        finally:
            # Each stops its children too.
            process.send_signal({"postgres": 3, "spark-submit": 15}.get(Path(command[0]).name, 9))
            process.wait()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def postgresql(zone="America/Denver"):
    """Gives its port. The user is `app`."""
    binaries = Path(program("initdb", "/usr/lib/postgresql/*/bin")).parent
    user, port = {"user": "nobody"} if IS_ROOT else {}, free_port()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if IS_ROOT:
            shutil.chown(folder, "nobody")
        options = ["-Uapp", "-Ascram-sha-256", "--pwfile=password", "-EUTF8", "--locale=C", "-N"]
        subprocess.run(
            [binaries / "initdb", *options, "data"],
            cwd=folder,
            check=True,
            capture_output=True,
            **user,
        )
        settings = [
            "listen_addresses=127.0.0.1",
            "unix_socket_directories=",
            "fsync=off",
            f"timezone={zone}",
        ]
        command = [
            str(binaries / "postgres"),
            "-Ddata",
            f"-p{port}",
            *(f"-c{each}" for each in settings),
        ]
        ask = [binaries / "pg_isready", "-q", "-h127.0.0.1", f"-p{port}"]
        with running(command, port, lambda: subprocess.call(ask) == 0, cwd=folder, **user):
            yield port


@contextmanager
def mariadb():
    """Gives its port. The user is `app`."""
    server, port = program("mariadbd", "/usr/sbin"), free_port()
    with tempfile.TemporaryDirectory() as folder:
        common = [
            "--no-defaults",
            f"--datadir={folder}/data",
            "--innodb-log-file-size=8M",
            *(["--user=root"] if IS_ROOT else []),
        ]
        subprocess.run(
            [program("mariadb-install-db"), *common, "--skip-test-db", "--skip-name-resolve"],
            check=True,
            capture_output=True,
        )
        Path(folder, "init.sql").write_text(
            f"GRANT ALL ON *.* TO app@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n"
        )
        options = [
            *(f"--port={port}", "--bind-address=127.0.0.1", f"--socket={folder}/socket"),
            *(
                f"--init-file={folder}/init.sql",
                "--skip-name-resolve",
                "--default-time-zone=-07:00",
            ),
            *("--character-set-server=utf8mb4", "--innodb-flush-log-at-trx-commit=0"),
        ]
        with running([server, *common, *options], port):
            yield port


@contextmanager
def s3():
    port = free_port()
    with running([sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)], port):
        yield f"http://127.0.0.1:{port}"


@contextmanager
def azurite():
    installed = str(Path(__file__).parents[1] / "build/azurite/node_modules/.bin")
    port = free_port()
    command = [
        *(program("azurite-blob", installed), "--blobHost", "127.0.0.1", "--blobPort", str(port)),
        *("--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent"),
    ]
    accounts = {"AZURITE_ACCOUNTS": f"{AZURITE_ACCOUNT}:{AZURITE_KEY}"}
    with (
        tempfile.TemporaryDirectory() as folder,
        running(command, port, cwd=folder, env=os.environ | accounts),
    ):
        yield f"http://127.0.0.1:{port}/{AZURITE_ACCOUNT}"


@contextmanager
def spark(master="local-cluster[2,1,1024]", **more):
    """Gives its address. By default it has two executors, each a process."""
    environment = Path(__file__).parents[1] / "build/spark"
    submit = program("spark-submit", f"{environment}/lib/*/site-packages/pyspark/bin")
    program("java")
    port = free_port()
    settings = {
        "connect.grpc.binding.address": "127.0.0.1",
        "connect.grpc.binding.port": port,
        "driver.host": "127.0.0.1",
        "ui.enabled": "false",
        "sql.shuffle.partitions": 2,
        "task.maxFailures": 1,
        "locality.wait": 0,
        # It starts faster, and there are few rows.
        "driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
    } | more
    command = [
        *(submit, "--master", master),
        *("--class", "org.apache.spark.sql.connect.service.SparkConnectServer"),
        *(word for key, value in settings.items() for word in ("--conf", f"spark.{key}={value}")),
        "spark-internal",
    ]
    with tempfile.TemporaryDirectory() as folder:
        variables = {
            "SPARK_HOME": str(Path(submit).parents[1]),
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_LOCAL_HOSTNAME": "localhost",
            "SPARK_SCALA_VERSION": "2.13",
            "SPARK_LOCAL_DIRS": folder,
            "PYSPARK_PYTHON": str(environment / "bin/python"),
        }
        with running(command, port, cwd=folder, env=os.environ | variables):
            yield f"sc://127.0.0.1:{port}"
