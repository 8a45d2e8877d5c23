"""The Files API, for volumes."""

import re
from email.utils import formatdate

from standin.api.pages import page, page_size
from standin.api.server import Reply
from standin.errors import ApiError, SqlError, invalid
from standin.storage import children, write_file

MAX_PAGE = 1000


def handle(workspace, request, kind, path):
    if not re.match(r"/Volumes(/[^/]+){3}", path):
        raise invalid(f"The path {path} is not in a volume.")
    volume = path.lower().split("/")[2:5]
    writes = request.method not in ("GET", "HEAD")
    if writes and (why := workspace.rights.refusal(volume, request.text)):
        raise ApiError(403, "PERMISSION_DENIED", why)
    try:
        local = workspace.storage.local(path)
    except SqlError as error:
        message = str(error).partition("] ")[2].partition(" SQLSTATE")[0]
        if error.kind == "INVALID_PARAMETER_VALUE":
            raise invalid(message) from None
        raise ApiError(404, "NOT_FOUND", message) from None
    try:
        if kind == "files":
            return _file(request, local)
        return _directory(workspace, request, path.rstrip("/"), local)
    except FileNotFoundError:
        raise ApiError(404, "NOT_FOUND", f"The path {path} is not found.") from None
    except (FileExistsError, IsADirectoryError, NotADirectoryError):
        raise ApiError(409, "ALREADY_EXISTS", f"The path {path} already exists.") from None


def _file(request, local):
    if request.method == "PUT":
        if local.is_dir() or (local.exists() and request.query.get("overwrite") == "false"):
            raise FileExistsError
        write_file(local, request.data)
        return Reply(status=204)
    if request.method == "POST":
        raise invalid("Uploads in parts are not enabled.")
    if not local.is_file():
        raise FileNotFoundError
    if request.method == "DELETE":
        local.unlink()
        return Reply(status=204)
    size = local.stat().st_size
    headers = {"Last-Modified": formatdate(local.stat().st_mtime, usegmt=True)}
    if request.method == "HEAD":
        return Reply(headers=headers | {"Content-Length": size})
    if not (
        wanted := re.fullmatch(r"bytes=(\d+)-(\d*)|bytes=-(\d+)", request.headers["Range"] or "")
    ):
        return Reply(local.read_bytes(), headers=headers)
    start = max(size - int(wanted[3]), 0) if wanted[3] else int(wanted[1])
    end = min(int(wanted[2] or size), size - 1)
    if start > end:
        raise ApiError(416, "OUT_OF_RANGE", "The range is not in the file.")
    with local.open("rb") as file:
        file.seek(start)
        headers["Content-Range"] = f"bytes {start}-{end}/{size}"
        return Reply(file.read(end + 1 - start), 206, headers)


def _directory(workspace, request, path, local):
    if request.method == "PUT":
        local.mkdir(parents=True, exist_ok=True)
        return Reply(status=204)
    if not local.is_dir():
        raise FileNotFoundError
    if request.method == "HEAD":
        return Reply()
    if request.method == "DELETE":
        if path.count("/") == 4 or any(local.iterdir()):
            raise ApiError(400, "BAD_REQUEST", "The directory is not empty, or is a volume.")
        local.rmdir()
        return Reply(status=204)
    size = page_size(request, "page_size", min(workspace.page_size or MAX_PAGE, MAX_PAGE))
    reply = page(
        workspace, request, "contents", {each.name: each for each in children(local)}, size
    )
    if "contents" in reply:
        reply["contents"] = [_entry(path, each) for each in reply["contents"]]
    return reply


def _entry(parent, local):
    entry = {"path": f"{parent}/{local.name}", "name": local.name, "is_directory": local.is_dir()}
    if local.is_dir():
        return entry | {"path": entry["path"] + "/"}
    status = local.stat()
    return entry | {"file_size": status.st_size, "last_modified": status.st_mtime_ns // 1_000_000}
