"""Find the first of the few cells that keep a column from the type that most of its cells have."""

from dataclasses import replace

import pyarrow as pa

from lakeway.formats.cells.parse import parse
from lakeway.formats.cells.reading import Reading
from lakeway.lakehouse.columns.shared import Cell, Origin


class OddCells:
    """Used under the load's lock."""

    def __init__(self) -> None:
        self.usual: Reading | None = None
        self.first: Cell | None = None

    def consider(
        self, guess: Reading, cells: pa.Array, origin: Origin, *, fitted_so_far: bool
    ) -> None:
        """Take `guess` as the usual reading, if it fits all but a few of these cells."""
        if self.usual:
            return
        as_fractions = replace(guess, type=pa.float64())
        if guess.type == pa.int64() and _count_odd(cells, as_fractions):
            guess = as_fractions  # 2.5 is not odd among numbers.
        odd, count = _count_odd(cells, guess), len(cells) - cells.null_count
        if 0 < odd <= max(3, count // 10) and (fitted_so_far or odd * 2 <= count):
            self.usual = guess
            self.look(cells, origin)

    def look(self, cells: pa.Array, origin: Origin) -> None:
        """Batches are read out of order, so an earlier one may come later."""
        if self.usual is None or (self.first and self.first.order <= origin.order):
            return
        if (misfits := parse(cells, self.usual).misfits) is not None:
            self.first = Cell.first(cells, misfits, origin)


def _count_odd(cells: pa.Array, reading: Reading) -> int:
    misfits = parse(cells, reading).misfits
    return 0 if misfits is None else int(misfits.sum())
