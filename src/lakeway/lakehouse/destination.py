"""`to:`, the table that rows go to and how they get there."""

from typing import Annotated, Any, Literal

from pydantic import model_validator

from lakeway.core.settings import ANY_CASE, OneOrMore, Settings, checked_by
from lakeway.sql.names import Namespace


class Destination(Settings):
    table: Annotated[str, checked_by(Namespace().table_name)]
    mode: Annotated[Literal["append", "overwrite"], ANY_CASE] = "append"
    merge_schema: bool = False
    """Add new columns to the table, and fill absent ones with NULL."""
    partition_by: OneOrMore[str] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, data: Any) -> Any:
        return {"table": data} if isinstance(data, str) else data
