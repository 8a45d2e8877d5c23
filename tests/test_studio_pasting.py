"""Addresses that are pasted into a connection's form."""

from urllib.parse import quote_plus

from desks import SECRET, cause_of, secrets_of, text_of
from servers import PASSWORD
from systems import on

from lakeway import Project

# What is pasted, what lakeway.yml then says, and the secret in .env.
PASTED = [
    (
        f"jdbc:postgresql://db:5433/erp?user=app&password={SECRET}%26&sslmode=require",
        "postgresql://app:${C_PASSWORD}@db:5433/erp?sslmode=require",
        f"{SECRET}&",
    ),
    (
        f" postgres://app:a/b@{SECRET}#?@db/erp\n",
        "postgresql://app:${C_PASSWORD}@db/erp",
        f"a/b@{SECRET}#?",
    ),
    (
        f"mysql://app:12/{SECRET}@[::1]/erp?a=b",
        "mysql://app:${C_PASSWORD}@[::1]/erp?a=b",
        f"12/{SECRET}",
    ),
    (
        f"postgresql://app:{SECRET}@one,two/erp?application_name=a@b",
        "postgresql://app:${C_PASSWORD}@one,two/erp?application_name=a@b",
        SECRET,
    ),
    (
        f"Driver={{A B}};Server=db;UID=app;PWD={{a;b=}}}}{SECRET}}};Encrypt=yes;",
        "DRIVER={A B};Server=db;UID=app;PWD=${C_PASSWORD};Encrypt=yes",
        f"a;b=}}{SECRET}",
    ),
    (f"DSN=old;Password=a;{SECRET}", "DSN=old;PWD=${C_PASSWORD}", f"a;{SECRET}"),
    (
        f"jdbc:sqlserver://db:1433;databaseName=erp;user=a@b;password={{;{SECRET}}}",
        "mssql+pyodbc://a%40b:${C_PASSWORD}@db:1433/erp?driver=ODBC%20Driver%2018",
        f";{SECRET}",
    ),
    (
        f"jdbc:sqlserver://db;instanceName=X;port=14;integratedSecurity=true;password={SECRET}",
        r"@db\X:14?driver=ODBC%20Driver%2018%20for%20SQL%20Server&Trusted_Connection=yes",
        SECRET,
    ),
    (
        f'Server=tcp:db,14;Initial Catalog=erp;User ID=a;Password="a""}};b={SECRET}";Encrypt=True;',
        "mssql+pyodbc://a:${C_PASSWORD}@db:14/erp?driver=ODBC%20Driver%2018",
        f'a"}};b={SECRET}',
    ),
    (
        rf"host=db port=5433 dbname=erp user=app password='a \'{SECRET}' sslmode=require",
        "postgresql://app:${C_PASSWORD}@db:5433/erp?sslmode=require",
        f"a '{SECRET}",
    ),
    (
        f"db.url=JDBC:postgresql://db/erp?ssl=true&user=app&password={SECRET}+%2B&stringtype=x&a=b",
        "postgresql://app:${C_PASSWORD}@db/erp?sslmode=verify-full&a=b",
        f"{SECRET} +",
    ),
    (
        f'DATABASE_URL="mysql://app:100%ab{SECRET}@db/erp"',
        "url: mysql://app:${C_PASSWORD}@db/erp",
        f"100%ab{SECRET}",
    ),
    (
        f'jdbc:oracle:thin:app/"@{SECRET}"@db:1521:erp',
        "oracle+oracledb://app:${C_PASSWORD}@db:1521/erp",
        f"@{SECRET}",
    ),
    (f"https://{SECRET}:@api.test", "https://${C_PASSWORD}:@api.test", SECRET),
    (f"https://api.test/a.json?auth={SECRET}", "a.json?auth=${C_AUTH}", SECRET),
    (
        f"https://shop.blob.core.windows.net/box/in?sv=1&sig={SECRET}%2B",
        "url: abfss://box@shop.dfs.core.windows.net/in sas_token: ${C_SAS_TOKEN}",
        f"sv=1&sig={SECRET}%2B",
    ),
    (
        f"jdbc:oracle:thin:app/{SECRET}@//db:1521/erp",
        "oracle+oracledb://app:${C_PASSWORD}@db:1521?service_name=erp",
        SECRET,
    ),
    (
        "jdbc:databricks://w.test:443/raw;AuthMech=3;httpPath=/sql/1.0/warehouses/ab12;"
        f"ConnCatalog=shop;UID=token;PWD={SECRET}",
        "host: https://w.test schema: raw warehouse_id: ab12 catalog: shop token: ${C_TOKEN}",
        SECRET,
    ),
    (
        "Driver=Simba Spark;Host=w.test;HTTPPath=/sql/1.0/warehouses/ab12;"
        f"Auth_Client_ID=me;Auth_Client_Secret={SECRET}",
        "client_id: me client_secret: ${C_CLIENT_SECRET}",
        SECRET,
    ),
    (
        f"sc://w.test:443/;token={SECRET};x-databricks-cluster-id=01-a",
        "token: ${C_TOKEN} cluster_id: 01-a url: sc://w.test:443",
        SECRET,
    ),
    (f"https://me:{SECRET}@api.test/v1", "user: me password: ${C_PASSWORD}", SECRET),
    (
        f"https://api.test:8443/@me?api_key={SECRET}&v=2",
        "https://api.test:8443/@me?api_key=${C_API_KEY}&v=2",
        SECRET,
    ),
    (
        f"abfss://box@shop.dfs.core.windows.net/in?sv=1&sig={SECRET}",
        "sas_token: ${C_SAS_TOKEN}",
        f"sv=1&sig={SECRET}",
    ),
]


def test_a_pasted_address_is_saved_with_its_secret_apart(project, desk):
    for pasted, written, secret in PASTED:
        desk.create("c", desk.paste(pasted))
        assert written in " ".join(text_of(project).replace('"', "").split()), pasted
        assert list(secrets_of(project).values()) == [secret], pasted
        assert SECRET not in text_of(project)
        saved = text_of(project)
        desk.change("c", {})
        assert text_of(project) == saved
        for name in ("lakeway.yml", ".env"):
            (project.path / name).unlink()
    assert desk.paste("jdbc:sqlite:erp.db")["address"] == {"kind": "sqlite", "file": "erp.db"}
    assert "token" not in desk.paste("jdbc:databricks://w.test;PWD=<personal-access-token>")
    assert "not a JDBC URL" in cause_of(desk.paste(SECRET, 400))
    assert "no ; before PWD" in cause_of(desk.paste(f"jdbc:databricks://w;a=b PWD={SECRET}", 400))
    no_driver = desk.create("c", desk.paste(f"Server=db;Uid=app;Pwd={SECRET}"), status=400)
    assert no_driver["problems"][0]["keys"] == ["address", "dsn"]


@on("postgresql", "mysql")
def test_a_jdbc_url_works_with_the_parameters_of_its_own_driver(project, desk, db):
    own = "useSSL=false&serverTimezone=UTC&useUnicode=true&allowPublicKeyRetrieval=true"
    if db.engine == "postgresql":
        own = "currentSchema=sales&ApplicationName=a+b&ssl=false&reWriteBatchedInserts=true"
        db.run("CREATE SCHEMA sales", "SET search_path = sales")
    db.run("CREATE TABLE items AS SELECT 1 AS id")
    url = f"jdbc:{db.engine}://127.0.0.1:{db.port}/{db.name}"
    desk.create("erp", desk.paste(f"{url}?user=app&password={quote_plus(PASSWORD)}&{own}"))
    project.define(
        {"connection": "erp", "query": "SELECT * FROM items"}, {"table": "t", "mode": "overwrite"}
    )
    assert Project(project.path).run("p").activities["a"].output["rows"] == 1


def test_a_secret_does_not_follow_a_pasted_address_to_another_host(desk):
    api = {"type": "http", "url": "https://a.test/v1", "retries": 1, "auth": {"bearer": "${T}"}}
    assert desk.paste("https://a.test/v2", over=api) == api | {"url": "https://a.test/v2"}
    moved = desk.paste("https://b.test", over=api)
    assert moved == {"type": "http", "url": "https://b.test", "retries": 1}

    url = "jdbc:databricks://w.test:443;httpPath=/sql/1.0/warehouses/ab12"
    typed = {"type": "databricks", "token": SECRET}
    for before, is_kept in [({}, True), ({"host": "w.test"}, True), ({"host": "v.test"}, False)]:
        assert ("token" in desk.paste(url, over=typed | before)) == is_kept
