"""What a load prints when it ends."""

import sys

import pyarrow as pa

from lakeway.cli.output import print_json, print_rows
from lakeway.cli.terminal import bar, printable, say
from lakeway.lakehouse.load.settings import LoadResult
from lakeway.sql.types import type_name

SAMPLE_ROWS = 10


def print_load(result: LoadResult, output: str) -> None:
    if result.statements is not None:
        print_statements(result.statements, output)
        say(str(result))
    elif result.sample is not None:
        if result.sample.num_columns:
            say(
                "Columns: "
                + ", ".join(f"{f.name} {type_name(f.type)}" for f in result.sample.schema)
            )
        print_rows(result.sample[:SAMPLE_ROWS] if output == "table" else result.sample, output)
        say(str(result))
    elif output == "json":
        print_json(result.output | {"notes": result.notes})
    elif output == "csv":
        print_rows(pa.Table.from_pylist([result.output]), output)
    else:
        bar.clear()
        print(result)


def print_statements(statements: list[str], output: str) -> None:
    if output != "table":
        print_rows(pa.table({"statement": pa.array(statements, pa.string())}), output)
        return
    bar.clear()
    for line in "".join(f"{each.strip()};\n\n" for each in statements).split("\n")[:-1]:
        print(printable(line) if sys.stdout.isatty() else line)
