"""The engine's error messages, without the layers that they passed through."""

import re

from lakeway.core.errors import LakewayError

_WRAPPING = re.compile(
    r"""^(?:
        [A-Z_]+:\ \[FlightSQL\]\ | \[FlightSQL\]\ | rpc\ error:\ code\ =\ \w+\ desc\ =[ ]
      | (?:plan|parse|analysis|execution|arrow|external|cast|compute|io)\ error:[ ]
      | error\ in\ (?:DataFusion|SQL\ parser):\ | error\ during\ planning:\ | invalid\ argument:[ ]
    )+""",
    re.VERBOSE | re.IGNORECASE,
)
_CALL = re.compile(r" \(\w+; \w+[^()]*(?:\([^()]*\))?[^()]*\)\.?(?: Vendor code: \d+)?$")
_UNKNOWN_COLUMN = re.compile(r"attribute ObjectName\(\[(.*?)\]\) is missing from the schema.*")
_AMBIGUOUS_COLUMN = re.compile(r"ambiguous attribute: ObjectName\(\[(.*?)\]\).*")
_SYNTAX = re.compile(r"found (.+?) at \d+:\d+ expected.*", re.DOTALL)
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
    "__sail_default_column_value__": ("DEFAULT does not run locally", "Give the value, or NULL."),
    r'(?i)attribute ObjectName\(\[Identifier\("all"\)\]\)': (
        "GROUP BY ALL and ORDER BY ALL do not run locally",
        "List the columns.",
    ),
}


class UnknownColumnError(LakewayError):
    def __init__(self, column: str) -> None:
        super().__init__(f"there is no column {column}")
        self.column = column


def explain(message: str) -> LakewayError:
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
