"""Files in S3, Azure and Google's store."""

import gzip
import io
import zipfile

import pytest
import servers

from lakeway import LakewayError

EVERY_CLOUD = pytest.mark.parametrize("cloud", ["s3", "azure", "gs"], indirect=True)
WRITABLE = pytest.mark.parametrize("cloud", ["s3", "azure"], indirect=True)


@EVERY_CLOUD
def test_each_file_loads_once(project, cloud):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("x.csv", "id\n3\n")
    files = {
        "day=1/a b+é.csv": b"id\n1\n",
        "day=1/b.csv.gz": gzip.compress(b"id\n2\n"),
        "day=2/c.zip": archive.getvalue(),
        "_SUCCESS": b"x",
        "old/d.csv": b"id\n9\n",
    }
    assert project.load(f"{cloud.url}/in", "t").rows == 0
    for name, data in files.items():
        cloud.store.put(f"in/{name}", data)
    project.cli("load", f"{cloud.url}/in/", "t")
    assert project.rows() == [(1, 1), (2, 1), (3, 2)]
    cloud.store.put("in/day=2/e.csv", b"id\n4\n")
    assert [project.load(f"{cloud.url}/in/*=*/*.csv", "t").rows for _ in range(2)] == [1, 0]
    assert project.state("t")["file"][0].as_py() == f"{cloud.url}/in/day=1/a b+é.csv"
    assert "1 folder" in project.cli("connections", "test").stdout


@EVERY_CLOUD
def test_same_name_and_size_in_the_same_second(project, cloud):
    for data in (b"id\n1\n", b"id\n1\n"):
        cloud.store.put("daily.csv", data)
        project.load(f"{cloud.url}/daily.csv", "t")
    cloud.store.put("daily.csv", b"id\n2\n")
    with pytest.raises(LakewayError, match="daily.csv: changed after being loaded"):
        project.load(cloud.url, "t")
    with pytest.raises(LakewayError, match="no such file or folder. Did you mean daily.csv"):
        project.load(f"{cloud.url}/dayly.csv", "t")
    assert project.rows() == [(1,)]


@WRITABLE
@pytest.mark.parametrize("format_", ["parquet", "csv", "jsonl"])
def test_copy_into_takes_each_exported_file_once(project, cloud, format_):
    to = {"connection": "cloud", "path": "out", "format": format_}
    for number in (1, 2, 2):
        project.write_rows([{"id": number}], "raw", mode="merge", key="id")
        project.copy({"table": "raw", "watermark": "id"}, to)
        project.load(f"{cloud.url}/out", "t")
    assert project.rows() == [(1,), (2,)]
    assert len(cloud.store.list().collect()) == 2
    options = "FORMAT_OPTIONS ('header' = 'true')" if format_ == "csv" else ""
    statement = f"COPY INTO u FROM '{cloud.url}/out' FILEFORMAT = {format_} {options}"
    assert project.rows(f"CREATE TABLE u (id BIGINT); {statement}") == [(2, 2, 0)]
    assert (
        project.copy({"connection": "cloud", "path": "out"}, {"table": "t", "mode": "overwrite"})[
            "rows"
        ]
        == 2
    )


@pytest.mark.parametrize("cloud", ["azure"], indirect=True)
def test_a_wrong_key_and_a_connection_string(project, cloud):
    wrong = "d3Jvbmcta2V5"
    project.connect(cloud=cloud.settings | {"account_key": wrong})
    said = project.cli("load", cloud.url, "t", status=1).stderr
    assert said.count("\n") == 1 and "Authorization" in said and wrong not in said
    text = f"AccountKey={cloud.settings['account_key']};BlobEndpoint={cloud.settings['endpoint']};"
    project.connect(cloud={"type": "storage", "url": cloud.url, "connection_string": text})
    project.cli("connections", "test")


@pytest.mark.parametrize("cloud", ["s3"], indirect=True)
def test_amazons_own_settings_and_a_missing_bucket(project, cloud, monkeypatch):
    cloud.store.put("a.csv", b"id\n1\n")
    project.connect(cloud={"type": "storage", "url": "s3://another"})
    monkeypatch.setenv("AWS_ENDPOINT_URL", cloud.settings["endpoint"])
    with pytest.raises(LakewayError, match="no AWS credentials"):
        project.load(cloud.url, "t")
    profile = project.write("aws", "[default]\naws_access_key_id = a\naws_secret_access_key = b\n")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(profile))
    assert project.load(cloud.url, "t").rows == 1
    with pytest.raises(LakewayError, match="^s3://another/: NoSuchBucket"):
        project.load("s3://another", "t")


def test_a_refused_connection(project):
    keys = {"access_key_id": "key-id", "secret_access_key": "s3-secret"}
    endpoint = f"http://127.0.0.1:{servers.free_port()}"
    project.connect(cloud={"type": "storage", "url": "s3://b", "endpoint": endpoint, **keys})
    with pytest.raises(LakewayError, match="^s3://b/: the connection was refused. Check"):
        project.load("s3://b", "t")
