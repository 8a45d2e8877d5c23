"""Fixtures for other systems: databases, an HTTP API and cloud storage."""

import base64
import email.utils
import hmac
import json
import os
import sqlite3
import threading
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit
from uuid import uuid4

import httpx
import psycopg
import pymysql
import pytest
import servers

NATIVE = ["postgresql", "mysql", "sqlite"]
ODBC = [f"{each} odbc" for each in NATIVE]
EVERY_DATABASE = [*NATIVE, *ODBC, "postgresql sqlalchemy"]
_ODBC_DRIVERS = {
    "postgresql": "PostgreSQL Unicode",
    "mysql": "MariaDB Unicode",
    "sqlite": "SQLite3",
}


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def server():
    """Starts a server the first time that it is asked for."""
    with ExitStack() as stack:
        started = {}

        def get(name):
            try:
                if name not in started:
                    started[name] = stack.enter_context(getattr(servers, name)())
            except servers.MissingServerError as error:
                unavailable(str(error))
            return started[name]

        yield get


class Db:
    """A fresh database, which is the project's connection `db`."""

    def __init__(self, kind, project, server):
        self.engine, _, self.way = kind.partition(" ")
        self.name, self.port = f"d{uuid4().hex[:12]}", None
        self.path = project.path / "erp.db"
        if self.engine != "sqlite":
            self.port = server({"mysql": "mariadb"}.get(self.engine, self.engine))
            with closing(
                self.connect("postgres" if self.engine == "postgresql" else None)
            ) as admin:
                admin.cursor().execute(f"CREATE DATABASE {self.name}")
        self.connection = self.connect(self.name)
        self.time = {"postgresql": "TIMESTAMP", "mysql": "DATETIME(6)"}.get(self.engine, "DATETIME")
        project.write(".env", f"DB_PASSWORD='{servers.PASSWORD}'\n")
        project.connect(db={"type": "database", "url": self.url})

    def connect(self, name):
        if self.engine == "sqlite":
            connection = sqlite3.connect(self.path, isolation_level=None)
            connection.execute("PRAGMA journal_mode = WAL")
            return connection
        login = {
            "host": "127.0.0.1",
            "port": self.port,
            "user": "app",
            "password": servers.PASSWORD,
        }
        if self.engine == "postgresql":
            return psycopg.connect(dbname=name, autocommit=True, **login)
        return pymysql.connect(
            database=name, autocommit=True, sql_mode="ANSI_QUOTES,NO_BACKSLASH_ESCAPES", **login
        )

    @property
    def url(self):
        if self.way == "odbc":
            import pyodbc

            if (driver := _ODBC_DRIVERS[self.engine]) not in pyodbc.drivers():
                unavailable(f"the ODBC driver {driver} is missing. `make servers` installs it")
            if self.engine == "sqlite":
                return f"DRIVER={driver};Database={self.path}"
            server = f"DRIVER={{{driver}}};Server=127.0.0.1;Port={self.port}"
            return f"{server};Database={self.name};UID=app;PWD=${{DB_PASSWORD}}"
        if self.engine == "sqlite":
            return "sqlite:///erp.db"
        scheme = self.engine + ("+pg8000" if self.way else "")
        return f"{scheme}://app:${{DB_PASSWORD}}@127.0.0.1:{self.port}/{self.name}"

    def run(self, *statements):
        for statement in statements:
            self.connection.cursor().execute(statement)

    def rows(self, query):
        cursor = self.connection.cursor()
        cursor.execute(query if " " in query else f"SELECT * FROM {query} ORDER BY 1")
        return list(map(tuple, cursor.fetchall()))


@pytest.fixture
def db(request, project, server):
    database = Db(getattr(request, "param", "sqlite"), project, server)
    yield database
    database.connection.close()


def on(*kinds):
    return pytest.mark.parametrize("db", kinds, indirect=True)


class Api:
    """`answer` takes a request and gives JSON, or (status, JSON), or (status, JSON, headers)."""

    def __init__(self):
        self.requests, self.answer = [], lambda request: []
        api = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def respond(self):
                url = urlsplit(self.path)
                text = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                request = SimpleNamespace(
                    method=self.command,
                    path=url.path,
                    params=dict(parse_qsl(url.query, keep_blank_values=True)),
                    headers=self.headers,
                    text=text,
                    json=json.loads(text) if text.startswith(("{", "[")) else None,
                )
                api.requests.append(request)
                answer = api.answer(request)
                if answer is None:
                    self.close_connection = True
                    return
                status, body, headers = (
                    (*answer, {})[:3] if isinstance(answer, tuple) else (200, answer, {})
                )
                data = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(status)
                for name, value in {**headers, "Content-Length": len(data)}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(data)

            do_GET = do_POST = do_PUT = respond  # noqa: N815

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def answer_in_turn(self, *answers):
        remaining = list(answers)
        self.answer = lambda request: remaining.pop(0)

    def close(self):
        self._server.shutdown()
        self._server.server_close()


@pytest.fixture
def api(project):
    """It is the project's connection `api`."""
    with closing(Api()) as api:
        project.connect(api={"type": "http", "url": api.url})
        yield api


@pytest.fixture
def other_host():
    with closing(Api()) as api:
        yield api


@pytest.fixture
def cloud(request, project, server):
    """A fresh bucket, which is the project's connection `cloud`.

    No emulator of Google's store is packaged. Its XML API is that of S3, so moto stands in for it.
    """
    from obstore.store import AzureStore, S3Store

    name, plain_http = f"b{uuid4().hex[:12]}", {"client_options": {"allow_http": True}}
    if request.param == "azure":
        endpoint, account = server("azurite"), servers.AZURITE_ACCOUNT
        _create_container(endpoint, name)
        own = {"endpoint": endpoint, "account_key": servers.AZURITE_KEY}
        store = AzureStore(name, account_name=account, **own, **plain_http)
        url = f"abfss://{name}@{account}.dfs.core.windows.net"
    else:
        own = {
            "endpoint": server("s3"),
            "access_key_id": "key-id",
            "secret_access_key": "s3-secret",
        }
        httpx.put(f"{own['endpoint']}/{name}", trust_env=False).raise_for_status()
        public = {"default_headers": {"x-amz-acl": "public-read"}, "allow_http": True}
        store = S3Store(name, **own, client_options=public)
        url = f"{request.param}://{name}"
        own = own if request.param == "s3" else {"endpoint": own["endpoint"], "anonymous": True}
    settings = {"type": "storage", "url": url, **own}
    project.connect(cloud=settings)
    return SimpleNamespace(url=url, store=store, settings=settings)


def _create_container(endpoint, name):
    account = servers.AZURITE_ACCOUNT
    headers = {"x-ms-date": email.utils.formatdate(usegmt=True), "x-ms-version": "2021-08-06"}
    lines = [f"{key}:{value}" for key, value in headers.items()]
    signed = "\n".join(
        ["PUT", *[""] * 11, *lines, f"/{account}/{account}/{name}", "restype:container"]
    )
    signature = hmac.digest(base64.b64decode(servers.AZURITE_KEY), signed.encode(), "sha256")
    headers["Authorization"] = f"SharedKey {account}:{base64.b64encode(signature).decode()}"
    httpx.put(
        f"{endpoint}/{name}?restype=container", headers=headers, trust_env=False
    ).raise_for_status()
