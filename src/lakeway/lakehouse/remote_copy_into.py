"""A user's COPY INTO on Databricks.

It remembers the files that it loads, and the ledger those that a load has staged. So that neither
loads the other's again, the ledger records the statement's files. Where the two memories differ,
the statement is narrowed to the files that are new by the ledger's.
"""

import logging

import pyarrow as pa

from lakeway.connectors.databricks.errors import StatementError
from lakeway.core.errors import LakewayError
from lakeway.core.journal import WithheldError
from lakeway.formats.contents import SourceFile
from lakeway.formats.globs import is_glob
from lakeway.formats.options import FileOptions, option_key
from lakeway.lakehouse.load.selection import select
from lakeway.lakehouse.load.settings import FileSettings
from lakeway.lakehouse.site import Site
from lakeway.lakehouse.writes import until_first
from lakeway.lakehouse.writes.outlet import require_rows_in_place
from lakeway.sql.copy_into import MAX_FILES, CopyInto, read_copy_into
from lakeway.sql.cursor import Cursor
from lakeway.sql.literals import literal
from lakeway.sql.names import TableName, ledger_name
from lakeway.sql.writing import options
from lakeway.targets.protocol import LoadedFile, LoadsInPlace, Session

log = logging.getLogger(__name__)

_RESULT = ("num_affected_rows", "num_inserted_rows", "num_skipped_corrupt_files")


def remote_copy_into(sql: str, site: Site, session: Session) -> pa.RecordBatchReader:
    if site.sandbox and "badrecordspath" in sql.lower():
        raise WithheldError(f"send to {site.target.connection}: {sql}")
    try:
        statement = read_copy_into(Cursor(sql))
        table = session.namespace.table_name(statement.table)
        files = _files(statement, site)
    except LakewayError as error:  # Databricks may know more, or else will say what is wrong.
        return _unrecorded(sql, session, error)
    if statement.preview_rows is not None:
        return session.execute(sql)
    try:
        return until_first(lambda: _recorded(sql, statement, table, files, site, session))
    except StatementError as error:
        if error.is_denied and error.place == str(ledger_name(table.catalog)):
            return _unrecorded(sql, session, error)
        raise


def _unrecorded(sql: str, session: Session, why: LakewayError) -> pa.RecordBatchReader:
    result = session.execute(sql)
    log.warning("A later load will not know which files this COPY INTO took: %s", why.cause)
    return result


def _recorded(
    sql: str,
    statement: CopyInto,
    table: TableName,
    files: list[SourceFile],
    site: Site,
    session: Session,
) -> pa.RecordBatchReader:
    copy_options = {key.lower(): value for key, value in statement.copy_options.items()}
    is_forced = copy_options.get("force", "").lower() == "true"
    with site.target.writing(table) as write:
        assert isinstance(write, LoadsInPlace)
        if not write.exists():
            return session.execute(sql)
        state, reply = write.state(), dict[str, int]()
        if not is_forced:
            require_rows_in_place(state, table)
        new = [file for file in files if is_forced or file.name not in state.files]
        again = is_forced or any(file.name in write.forgotten() for file in new)
        # Only a file that a load has read has a fingerprint.
        was_read = any(state.files[f.name].fingerprint for f in files if f.name in state.files)
        is_replay = bool(site.sandbox and site.sandbox.ended)  # The folder may have later files.
        if new and (is_replay or (not is_forced and (again or was_read))):
            sql = _narrowed(sql, statement, new, again)
        if new or not (was_read or is_replay):
            state = state.after_loading({file.name: LoadedFile(*file.stamp, "") for file in new})
            reply = dict(write.run_copy_into(sql, session.namespace, state, again=again))
    reply.setdefault(_RESULT[0], reply.get(_RESULT[1], 0))
    return pa.table({name: [int(reply.get(name, 0))] for name in _RESULT}).to_reader()


def _files(statement: CopyInto, site: Site) -> list[SourceFile]:
    if not site.target.reaches(statement.source):
        raise LakewayError("they are in no volume or external location")
    known = set(map(option_key, FileOptions.key_names()))
    given = {option_key(key): value for key, value in statement.format_options.items()}
    chosen = {"ignoremissingfiles": "true"} | {key: given[key] for key in given.keys() & known}
    # No file is read, so any format will do.
    settings = FileSettings.parse(
        {"format": "TEXT", "options": chosen, "pattern": statement.pattern}
    )
    # One tree lists a folder once, however many FILES it has.
    tree, source = site.locate(statement.source, site.connections.project)
    places = [(tree, source / name.lstrip("/")) for name in statement.files or [""]]
    return [file for file in select(settings, statement.paths, places).files if file.size]


def _narrowed(sql: str, statement: CopyInto, files: list[SourceFile], force: bool) -> str:
    if is_glob(statement.source) or len(files) > MAX_FILES:
        raise LakewayError(
            "COPY INTO and Lakeway differ on which of these files are loaded",
            place=statement.source,
            remedy=f"Go on with `load`, or name a folder and up to {MAX_FILES:,} FILES.",
        )
    depth = statement.source.rstrip("/").count("/") + 1
    names = ["/".join(file.name.split("/")[depth:]) for file in files]
    own = {key: value for key, value in statement.copy_options.items() if key.lower() != "force"}
    clauses = [
        f"{Cursor(sql).until('FILEFORMAT')}\nFILEFORMAT = {statement.file_format}",
        f"FILES = ({', '.join(map(literal, names))})" if all(names) else "",
        f"FORMAT_OPTIONS {options(statement.format_options)}" if statement.format_options else "",
        f"COPY_OPTIONS {options({**own, 'force': force})}",
    ]
    return "\n".join(filter(None, clauses))
