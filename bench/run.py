"""Time whole processes: Lakeway beside dlt and the fastest bare script. Prints Markdown."""

import argparse
import shutil

import copies
import flows
import loads
import merges
import pipelines
import screens
import warehouse
from timing import ROOT, WORK

PARTS = {
    "loads": loads.run,
    "copies": copies.run,
    "merges": merges.run,
    "pipelines": pipelines.run,
    "flows": flows.run,
    "studio": screens.run,
    "databricks": warehouse.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--large", type=int, default=10, help="scale of large jobs; 0 skips them")
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else PARTS:
        PARTS[name](arguments.runs, arguments.large)
    shutil.rmtree(WORK)
    shutil.rmtree(ROOT / "starts", ignore_errors=True)


if __name__ == "__main__":
    main()
