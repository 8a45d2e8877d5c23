"""Find a source's watermark in a table's state."""

import logging
from dataclasses import replace

from lakeway.core.errors import LakewayError
from lakeway.lakehouse.copy.sources import Reader
from lakeway.lakehouse.site import digest
from lakeway.lakehouse.writes.outlet import Outlet, require_rows_in_place
from lakeway.targets.protocol import TableState, Watermark

log = logging.getLogger(__name__)

ANY_SOURCE = "*"  # for a watermark that was set before any copy ran


def take_watermark(
    state: TableState, reader: Reader, outlet: Outlet
) -> tuple[Watermark, dict[str, Watermark]]:
    """The source's own, and those of the table's other sources."""
    require_rows_in_place(state, outlet.table)
    column, others = str(reader.settings.watermark), dict(state.watermarks)
    # A query or a request that is edited stays the same source, where starting over would double.
    activity = (
        ""
        if reader.settings.table
        else f"{reader.site.activity} {digest(reader.place, reader.values)}"
    )
    edited = [name for name, each in others.items() if activity and each.activity == activity]
    name = next((each for each in (reader.name, *edited, ANY_SOURCE) if each in others), None)
    stored = others.pop(name) if name else Watermark(column)
    is_other_column = stored.column.lower() not in (column.lower(), "")
    if outlet.to.takes_rows_again:
        if is_other_column or name not in (None, reader.name, ANY_SOURCE):
            log.info("%s has changed, so it is read from the start", reader.name)
            stored = Watermark(column)
    elif is_other_column:
        raise LakewayError(
            f"the watermark was {stored.column}, and starting over by {column} would double rows",
            place=outlet.name,
            remedy=f"Run `lakeway state reset {outlet.table}`, and then `lakeway state set`.",
        )
    elif stored.value is not None and not stored.seen_by:
        stored = replace(stored, is_set_by_hand=True)  # The mode was another, which noted no rows.
    return replace(stored, column=column, activity=activity), others
