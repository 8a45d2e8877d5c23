"""The targets of the contract: local, the stand-in, and on request a real workspace."""

import os
from contextlib import contextmanager
from io import BytesIO
from uuid import uuid4

import pytest
from standin import StandIn

# Kept under other names, which reach pytest's workers after credentials are cleared.
_LIVE = {
    key: os.environ.setdefault(f"LAKEWAY_LIVE_{name}", os.environ.get(f"DATABRICKS_{name}", ""))
    for key in ("host", "token", "client_id", "client_secret", "warehouse_id")
    for name in [key.upper()]
}
_IS_LIVE = bool(_LIVE["host"]) and os.environ.get("LAKEWAY_TEST_LIVE") == "1"

TARGETS = ["local", "standin", *["live"] * _IS_LIVE]
STAGING = "/Volumes/main/default/staging"


@pytest.fixture
def standin(tmp_path):
    with StandIn(tmp_path / "workspace") as workspace:
        workspace.execute("CREATE VOLUME main.default.staging")
        workspace.execute("CREATE VOLUME main.default.landing")
        yield workspace


def sign_in(standin):
    return {"host": standin.url, "token": standin.token, "warehouse_id": standin.warehouse_id}


def connect(project, settings, catalog=None):
    project.environments = {"prod": {"target": "warehouse", "catalog": catalog}}
    project.connect(warehouse={"type": "databricks", **settings})


def connect_spark(project, url):
    """Tests share the cluster, so each first drops what others have left."""
    project.environments = {"prod": {"target": "cluster", "catalog": None}}
    project.connect(cluster={"type": "spark", "url": url})
    for name in project.sql("SHOW TABLES")["tableName"].to_pylist():
        project.sql(f"DROP TABLE {name}")


def upload(settings, path, data):
    """With the vendor's client, which is told how to sign in so that it looks nowhere else."""
    from databricks.sdk import WorkspaceClient

    way, keys = (
        ("pat", ["token"]) if "token" in settings else ("oauth-m2m", ["client_id", "client_secret"])
    )
    client = WorkspaceClient(host=settings["host"], auth_type=way, **{k: settings[k] for k in keys})
    client.files.upload(path, BytesIO(data), overwrite=True)


@contextmanager
def use_target(project, target, request):
    """`prod` is the stand-in's catalog main. The contract gets a catalog of its own.

    `batches` is the stand-in with no staging volume.
    """
    if target == "local":
        yield
        return
    if target == "spark":
        connect_spark(project, request.getfixturevalue("server")("spark"))
        yield
        return
    if target == "live":
        settings = {key: value for key, value in _LIVE.items() if value}
    else:
        settings = sign_in(request.getfixturevalue("standin"))
    if target == "prod":
        connect(project, settings | {"staging": STAGING})
        yield
        return
    catalog = f"lakeway_test_{uuid4().hex[:12]}"
    connect(project, settings, "system" if target == "live" else None)
    project.sql(f"CREATE CATALOG {catalog}; CREATE SCHEMA {catalog}.lakeway")
    try:
        project.sql(f"CREATE VOLUME {catalog}.lakeway.staging")
        staging = {} if target == "batches" else {"staging": f"/Volumes/{catalog}/lakeway/staging"}
        connect(project, settings | staging, catalog)
        yield
    finally:
        if target == "live":
            project.sql(f"DROP CATALOG {catalog} CASCADE")
