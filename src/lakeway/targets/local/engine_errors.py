"""The engine's error messages, without the layers that they passed through."""

import re

from lakeway.core.errors import LakewayError

_WRAPPING = re.compile(
    r"""^(?:
        [A-Z_]+:\ \[FlightSQL\]\ | \[FlightSQL\]\ | rpc\ error:\ code\ =\ \w+\ desc\ =[ ]
      | (?:plan|parse|encoding|analysis|execution|arrow|external|cast|compute|io)\ error:[ ]
      | error\ in\ (?:DataFusion|SQL\ parser):\ | error\ during\ planning:\ | invalid\ argument:[ ]
    )+""",
    re.VERBOSE | re.IGNORECASE,
)
_CALL = re.compile(r" \(\w+; \w+[^()]*(?:\([^()]*\))?[^()]*\)\.?(?: Vendor code: \d+)?$")
_UNKNOWN_COLUMN = re.compile(r"attribute ObjectName\(\[(.*?)\]\) is missing from the schema.*")
_AMBIGUOUS_COLUMN = re.compile(r"ambiguous attribute: ObjectName\(\[(.*?)\]\).*")
_SYNTAX = re.compile(r"found (.+?) at \d+:\d+ expected.*", re.DOTALL)
_CORRELATED = re.compile(
    "Correlated scalar|OuterReferenceColumn|'decorrelate_|'scalar_subquery_to|expression InSubquery"
)
_KNOWN = {
    r"expected final version (\d+), replay reached (\d+)": (
        r"the table has no version \1; its latest is \2",
        "DESCRIBE HISTORY lists them.",
    ),
    r"(?s)Parquet error.*(not found|No such file)": (
        "a data file of this version of the table is gone, as it is after VACUUM",
        "Read a later version.",
    ),
    "MERGE_CARDINALITY_VIOLATION": (
        "more than one source row matches the same row of the target",
        "Reduce the source to one row for each key.",
    ),
    r"Cannot cast string ('.*') to value of (\w+)": (
        r"\1 cannot be cast to \2",
        "try_cast gives NULL for it, as does on_error: null in a flow's `cast`.",
    ),
    r'No field named \S*"#\d+"': (
        "a column is neither grouped by nor inside an aggregate",
        "Group by it, or write max(...) or the like.",
    ),
    "logical expression AggregateFunction": (
        "an aggregate cannot stand there locally",
        "Work it out in a subquery.",
    ),
    "non-boolean predicate": ("a condition does not give true or false", "Compare it to a value."),
    "__sail_default_column_value__": ("DEFAULT does not run locally", "Give the value, or NULL."),
    r"Can't cast value (\S+) to type Int(\d+)|value of (\S+) is out of range Int(\d+)": (
        r"overflow: \1\3 does not fit a whole number of \2\4 bits",
        "Cast to a wider type first, or use try_cast, try_add and the like.",
    ),
    r"(\S+) is too (?:large|small) to store in a Decimal\d+ of precision (\d+)": (
        r"overflow: \1 does not fit a decimal of \2 digits",
        "Cast to a wider type first, or use try_cast, try_add and the like.",
    ),
}


class UnknownColumnError(LakewayError):
    def __init__(self, column: str) -> None:
        super().__init__(f"there is no column {column}")
        self.column = column


class OutOfMemoryError(LakewayError):
    def __init__(self) -> None:
        remedy = "Give the flow a `compute` with more memory or fewer cores, or read fewer columns."
        super().__init__("the engine has run out of memory", remedy=remedy)


def explain(message: str) -> LakewayError:
    if "Resources exhausted" in message:
        return OutOfMemoryError()
    if _CORRELATED.search(message):
        cause = "a subquery that reads the outer query in this way does not run locally"
        return LakewayError(cause, remedy="Use a join, with QUALIFY to keep one row.")
    root = message.strip().rpartition("\ncaused by\n")[2]
    cause = _CALL.sub("", _WRAPPING.sub("", root))
    for pattern, (known, remedy) in _KNOWN.items():
        if match := re.search(pattern, cause):
            return LakewayError(match.expand(known), remedy=remedy)
    if unknown := _UNKNOWN_COLUMN.search(cause):
        return UnknownColumnError(_dotted(unknown[1]))
    if ambiguous := _AMBIGUOUS_COLUMN.search(cause):
        cause = f"more than one column is named {_dotted(ambiguous[1])}"
        return LakewayError(cause, remedy="Put its table's name before it.")
    if syntax := _SYNTAX.match(cause):
        remedy = "Check the syntax. The SQL page of the manual lists what runs locally."
        return LakewayError(f"the engine cannot read the SQL at {syntax[1]}", remedy=remedy)
    return LakewayError(cause.partition("\nThis issue was likely caused by a bug")[0])


def _dotted(identifiers: str) -> str:
    return ".".join(re.findall(r'Identifier\("(.*?)"\)', identifiers))
