"""Open a cloud's store with a connection's credentials, or else with those of the cloud's tools."""

import datetime as dt
import os
import shutil
from pathlib import Path
from typing import Any
from urllib.request import getproxies

from obstore.store import AzureStore, GCSStore, S3Store

from lakeway.connectors.settings import StorageConnection
from lakeway.core.errors import LakewayError, extra
from lakeway.core.secrets import conceal

Store = S3Store | AzureStore | GCSStore

_RETRIES: Any = {
    "max_retries": 4,
    "retry_timeout": dt.timedelta(minutes=3),
    "backoff": {
        "init_backoff": dt.timedelta(seconds=0.1),
        "max_backoff": dt.timedelta(seconds=10),
        "base": 2,
    },
}
_AZURE_VARIABLES = ("KEY", "SAS", "TOKEN", "CLIENT")


def open_store(scheme: str, place: str, settings: StorageConnection, project: Path) -> Store:
    """`place` is what stands between the scheme and the path."""
    config: dict[str, Any] = {"skip_signature": settings.anonymous, "retry_config": _RETRIES}
    if scheme.startswith("s3"):
        return S3Store(place, **_complete(config | _s3(settings)))
    if scheme == "gs":
        account = settings.service_account
        is_json = account is not None and account.lstrip().startswith("{")
        config["service_account_key" if is_json else "service_account"] = (
            account if is_json else account and str(project / account)
        )
        return GCSStore(place, **_complete(config | {"base_url": settings.endpoint}))
    container, _, host = place.partition("@")
    if not host:
        remedy = "Write abfss://container@account.dfs.core.windows.net/path."
        raise LakewayError("the URL names no storage account", remedy=remedy)
    return AzureStore(container, **_complete(config | _azure(host, settings)))


def _s3(settings: StorageConnection) -> dict[str, Any]:
    keys = ("region", "access_key_id", "secret_access_key", "session_token")
    config = {key: getattr(settings, key) for key in keys}
    variables = (os.environ.get(name) for name in ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"))
    config["endpoint"] = settings.endpoint or next(filter(None, variables), None)
    has_keys = settings.access_key_id or (
        "AWS_ACCESS_KEY_ID" in os.environ and not settings.profile
    )
    if has_keys or settings.anonymous:
        return config
    with extra("cloud"):  # Only Amazon's own library reads its profiles and single sign-on.
        import boto3
        from botocore.exceptions import BotoCoreError
        from obstore.auth.boto3 import Boto3CredentialProvider
    try:
        session = boto3.Session(profile_name=settings.profile)
        return config | {"credential_provider": Boto3CredentialProvider(session)}
    except (BotoCoreError, ValueError):
        remedy = "Give them in a storage connection, sign in with `aws`, or set anonymous."
        raise LakewayError("no AWS credentials were found", remedy=remedy) from None


def _azure(host: str, settings: StorageConnection) -> dict[str, Any]:
    account, _, domain = host.partition(".")
    has_own = settings.given("account_key", "sas_token", "client_secret", "anonymous")
    written = settings.connection_string or (
        "" if has_own else os.environ.get("AZURE_STORAGE_CONNECTION_STRING", "")
    )
    parts = dict(part.strip().split("=", 1) for part in written.split(";") if "=" in part)
    conceal(parts.get("AccountKey"))
    # Another cloud than the public one has its own domain. Fabric keeps its account out of it.
    own_endpoint = f"https://{account}.{domain.replace('dfs.', 'blob.', 1)}" if domain else None
    credentials = {
        "account_key": settings.account_key or parts.get("AccountKey"),
        "sas_key": settings.sas_token or parts.get("SharedAccessSignature"),
        "tenant_id": settings.tenant_id,
        "client_id": settings.client_id,
        "client_secret": settings.client_secret,
    }
    is_in_environment = any(
        name.startswith("AZURE_") and word in name
        for name in os.environ
        for word in _AZURE_VARIABLES
    )
    uses_cli = not any(credentials.values()) and not is_in_environment and shutil.which("az")
    return credentials | {
        "account_name": account,
        "endpoint": settings.endpoint
        or parts.get("BlobEndpoint")
        or os.environ.get("AZURE_STORAGE_ENDPOINT")
        or own_endpoint,
        "use_azure_cli": bool(uses_cli),
    }


def _complete(config: dict[str, Any]) -> dict[str, Any]:
    endpoint = config.get("endpoint") or config.get("base_url") or ""
    # The default limit is for a whole download, however large.
    options = {"allow_http": endpoint.startswith("http:"), "timeout": "1d", "read_timeout": "60s"}
    proxies = getproxies()
    if proxy := proxies.get("http" if options["allow_http"] else "https") or proxies.get("all"):
        direct = ",".join(filter(None, ["localhost,127.0.0.1,::1", proxies.get("no")]))
        options |= {"proxy_url": proxy, "proxy_excludes": direct}
    return {key: value for key, value in config.items() if value} | {"client_options": options}
