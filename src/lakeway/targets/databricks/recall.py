"""A table's state: what the ledger says, corrected for what its history shows since."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from lakeway.connectors.databricks.warehouse import Warehouse
from lakeway.sql.names import VOLUME_PATH, TableName
from lakeway.targets.databricks.history import Commit, commits_from, latest
from lakeway.targets.databricks.ledger import Entry, Ledger, last_revision
from lakeway.targets.manifest import Manifest, manifest_of, state_of
from lakeway.targets.protocol import TableState

# Up to here every entry lists all files, and so is the only one to be read.
_FEW_FILES = 200


@dataclass(frozen=True)
class Recalled:
    state: TableState = field(default_factory=TableState)
    version: int = -1  # the table's latest
    chain: Sequence[Entry] = ()  # the entry that has the state, and then its parents
    first_revision: int | None = None  # Earlier ones are about a table that was dropped.
    forgotten: frozenset[str] = frozenset()  # files that COPY INTO may still remember
    is_as_read: bool = False  # Only the last load or copy has changed rows since it read the table.

    def next_manifest(self, state: TableState, revision: int, is_as_read: bool) -> Manifest:
        old = self.state.files
        parents_files = old if self.chain and len(old) > _FEW_FILES else {}
        parent = self.chain[0].revision if self.chain else 0
        forgotten = (self.forgotten | old.keys()) - state.files.keys()
        return manifest_of(state, parent, parents_files, len(self.chain)) | {
            "first_revision": self.first_revision or revision,
            "forgotten": sorted(n for n in forgotten if "://" in n or VOLUME_PATH.fullmatch(n)),
            "is_as_read": is_as_read,
        }


def is_same_table(one: str, other: str) -> bool:
    """Ids of different kinds cannot tell."""
    return one == other or one.partition(":")[0] != other.partition(":")[0]


def recall(
    warehouse: Warehouse,
    ledger: Ledger,
    entries: Sequence[Entry],
    table: TableName,
    table_id: str,
    as_of: int | None = None,
) -> Recalled:
    """`as_of` gives the state that restoring that version would."""
    chain = _chain(entries)
    chain = chain if chain and is_same_table(chain[0].table_id, table_id) else []
    commits = _commits_since(warehouse, table, chain)
    is_own = True
    # Rows that the ledger knows nothing of under this name may have come under another.
    has_news = not chain or any(
        c.changes_rows and c.version > chain[0].table_version for c in commits
    )
    if has_news and (renamed := _chain(ledger.read_other_name(table_id))):
        chain, commits, is_own = renamed, _commits_since(warehouse, table, renamed), False
    version = commits[-1].version
    if not chain or version < chain[0].table_version:
        return Recalled(version=version)
    last, state = chain[0].content, state_of([each.content for each in chain])
    later = [each for each in commits if each.version > chain[0].table_version]
    if as_of is not None and as_of < version:
        later.append(Commit(version + 1, commits[-1].time, "RESTORE", {"version": str(as_of)}, {}))
    is_as_read = last["is_as_read"] and not any(each.changes_rows for each in later)
    first_revision = last["first_revision"] if is_own else last_revision(entries) + 1
    forgotten, emptied_by = set(last["forgotten"]) | state.files.keys(), None
    while upheaval := next((each for each in reversed(later) if each.is_upheaval), None):
        emptied_by = emptied_by or upheaval.emptied_by
        later = [each for each in later if each.version < upheaval.version]
        if upheaval.operation == "RESTORE":
            commits = commits_from(warehouse, table, 0)
            restored = _restored_version(upheaval, commits)
            former = ledger.read_other_name(table_id, restored)
            earlier = _chain(former or ledger.read_earlier(first_revision, restored))
            start = earlier[0].table_version if earlier else restored
            later = [each for each in commits if start < each.version <= restored]
            state, is_own = state_of([each.content for each in earlier]), False
    state = state.emptied(emptied_by) if emptied_by else state
    if not is_as_read:  # The rows at a watermark may be other than they were written.
        watermarks = {name: replace(each, digest=None) for name, each in state.watermarks.items()}
        state = replace(state, watermarks=watermarks)
    unknown = frozenset(forgotten - state.files.keys())
    return Recalled(state, version, chain if is_own else (), first_revision, unknown, is_as_read)


def _commits_since(warehouse: Warehouse, table: TableName, chain: list[Entry]) -> list[Commit]:
    return (
        commits_from(warehouse, table, chain[0].table_version)
        if chain
        else latest(warehouse, table)
    )


def _chain(entries: Sequence[Entry]) -> list[Entry]:
    done = {each.revision: each for each in entries if each.status == "done"}
    chain = [done[max(done)]] if done else []
    while chain and (parent := chain[-1].content["parent"]):
        chain.append(done[parent])
    return chain


def _restored_version(restore: Commit, commits: Sequence[Commit]) -> int:
    if str(version := restore.parameters.get("version")).isdigit():
        return int(str(version))
    time = in_utc(dt.datetime.fromisoformat(str(restore.parameters["timestamp"])))
    earlier = (each for each in commits if each.version < restore.version)
    return max((each.version for each in earlier if in_utc(each.time) <= time), default=0)


def in_utc(time: dt.datetime) -> dt.datetime:
    return time if time.tzinfo else time.replace(tzinfo=dt.UTC)
