"""What a flow can do: each step's settings, and its SQL."""

from lakeway.flows.steps.base import Step
from lakeway.flows.steps.columns import Cast, Derive, Select
from lakeway.flows.steps.custom import CallFlow, Sql
from lakeway.flows.steps.ends import Sink, Source
from lakeway.flows.steps.joins import Exists, Join, Lookup, Union
from lakeway.flows.steps.nested import Flatten, Parse, Stringify
from lakeway.flows.steps.quality import Assert
from lakeway.flows.steps.rows import Deduplicate, Filter, Sort, Split
from lakeway.flows.steps.summaries import Aggregate, Pivot, Unpivot
from lakeway.flows.steps.windows import Rank, SurrogateKey, Window

STEPS: dict[str, type[Step]] = {
    "source": Source,
    "sink": Sink,
    "select": Select,
    "derive": Derive,
    "cast": Cast,
    "filter": Filter,
    "split": Split,
    "join": Join,
    "lookup": Lookup,
    "exists": Exists,
    "union": Union,
    "aggregate": Aggregate,
    "window": Window,
    "rank": Rank,
    "sort": Sort,
    "deduplicate": Deduplicate,
    "pivot": Pivot,
    "unpivot": Unpivot,
    "flatten": Flatten,
    "parse": Parse,
    "stringify": Stringify,
    "surrogate_key": SurrogateKey,
    "assert": Assert,
    "sql": Sql,
    "flow": CallFlow,
}

__all__ = ["STEPS", "CallFlow", "Sink", "Source", "Step"]
