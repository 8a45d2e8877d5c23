"""What a test sees of the stand-in."""

import os
import re
import tempfile
import time
from pathlib import Path
from uuid import uuid4

from standin import sql
from standin.api.links import Links
from standin.api.router import Router
from standin.api.server import Server
from standin.api.statements import Warehouse
from standin.faults import Faults
from standin.metastore import Metastore
from standin.rights import Rights
from standin.storage import Storage, walk, write_file


class StandIn:
    latency = 0
    page_size = None  # 2 for Unity Catalog, and 1,000 for Files
    empty_pages = False
    chunk_rows = 100_000
    compresses = False
    allows_links = True
    max_link_bytes = 100 << 30
    max_inline_bytes = 25 << 20
    time_zone = "Etc/UTC"

    def __init__(self, folder):
        Path(folder).mkdir(parents=True, exist_ok=True)
        # The catalog lives in memory, so no earlier stand-in's files may be found.
        self.folder = Path(tempfile.mkdtemp(prefix="workspace-", dir=folder)).resolve()
        self.token = f"dapi{uuid4().hex}"
        self.warehouse_id = uuid4().hex[:16]
        self.client_id = str(uuid4())
        self.client_secret = f"dose{uuid4().hex}"
        self.statements = []
        self.cancelled = []
        self.requests = []
        self.link_requests = []
        self.hooks = []
        self.faults = Faults()
        self.injected = self.faults.fired
        self.rights = Rights()
        self.denied = self.rights.denied
        self.metastore = Metastore(self.folder)
        self.storage = Storage(self.metastore)
        self.links = Links(self)
        self.warehouse = Warehouse(self)

    def __enter__(self):
        self._servers = [
            Server(self, Router(self).handle, self.requests),
            Server(self, self.links.handle, self.link_requests),
        ]
        self.url, self.link_url = (server.url for server in self._servers)
        return self

    def __exit__(self, *_):
        self.warehouse.stop()
        for server in self._servers:
            server.stop()

    @property
    def start_seconds(self):
        return self.warehouse.start_seconds

    @start_seconds.setter
    def start_seconds(self, seconds):
        """The warehouse is cold again, whatever it has run."""
        self.warehouse.start_seconds, self.warehouse.ready_at = seconds, None

    def execute(self, text, catalog=None, schema=None):
        return sql.execute(self, text, catalog, schema)

    def put(self, path, data, modified=None):
        """`modified` is a datetime, or seconds since 1970."""
        local = self.storage.local(path)
        write_file(local, data.encode() if isinstance(data, str) else data)
        if modified is not None:
            seconds = modified.timestamp() if hasattr(modified, "timestamp") else modified
            os.utime(local, ns=(time.time_ns(), round(seconds * 1e6) * 1000))

    def files(self, prefix):
        roots = self.storage.roots()
        found = (f"{root}/{name}" for root, folder in roots.items() for name in walk(folder))
        return sorted(path for path in found if path.startswith(prefix))

    def add_external_location(self, url):
        self.storage.locations.setdefault(url.rstrip("/"), self.metastore.new_folder("locations"))

    def allow_writes_only_in(self, schema):
        """`catalog.schema`, or None for anywhere. It binds neither `execute` nor `put`."""
        if schema is not None and schema.count(".") != 1:
            raise ValueError(f"a schema is named catalog.schema, not {schema!r}")
        self.rights.schema = schema and tuple(schema.lower().split("."))

    def inject(self, kind, match="", times=1, every=None, skip=0):
        self.faults.add(str(kind), match, times, every, skip)

    def clear_faults(self):
        self.faults.clear()

    def release(self):
        """Let the statements that hang run, and wait for their end."""
        self.warehouse.release()

    def hook(self, match, callback, when="before"):
        """The callback gets the statement's text if it has a parameter without a default."""
        if when not in ("before", "after"):
            raise ValueError(f"a hook runs before or after, not {when!r}")
        self.hooks.append((re.compile(match), callback, when))
