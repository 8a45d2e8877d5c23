import { useVirtualizer } from "@tanstack/react-virtual";
import { type ReactNode, useEffect, useMemo, useRef } from "react";
import type { Grid } from "../api/types";
import "./grid.css";

const ROW_HEIGHT = 26;
const GUTTER = 52;
const LETTER_WIDTH = 7.3;
const ROWS_MEASURED = 50;

type Column = Grid["columns"][number];

type Props = {
  grid: Grid;
  label: string;
  /** In place of a column's name and type. */
  head?: { height: number; minWidth: number; render: (column: Column) => ReactNode };
  toneOfRow?: (row: number) => string | undefined;
};

export const rowCount = (grid: Grid) => grid.columns[0]?.cells.length ?? 0;

export const isNumeric = (type: string) => /^(\w*INT|DECIMAL|DOUBLE|FLOAT)\b/i.test(type);

/** Only the cells in sight are drawn. */
export function DataGrid({ grid, label, head, toneOfRow }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const [headHeight, minWidth] = [head?.height ?? 42, head?.minWidth ?? 72];
  const widths = useMemo(
    () => grid.columns.map((each) => widthOf(each, minWidth)),
    [grid, minWidth],
  );
  const getScrollElement = () => scroller.current;
  const rows = useVirtualizer({
    count: rowCount(grid),
    getScrollElement,
    estimateSize: () => ROW_HEIGHT,
    paddingStart: headHeight,
    overscan: 4,
  });
  const columns = useVirtualizer({
    horizontal: true,
    count: widths.length,
    getScrollElement,
    estimateSize: (index) => widths[index] as number,
    paddingStart: GUTTER,
    overscan: 1,
  });

  useEffect(() => columns.measure(), [widths]);
  const shown = columns.getVirtualItems().flatMap(({ index, start, size }) => {
    const column = grid.columns[index];
    return column ? [{ index, column, style: { left: start, width: size } }] : [];
  });

  return (
    <div ref={scroller} className="grid scroll">
      <table
        aria-label={label}
        aria-rowcount={rowCount(grid)}
        style={{ width: columns.getTotalSize(), height: rows.getTotalSize() }}
      >
        <thead>
          <tr style={{ height: headHeight }}>
            <td className="grid-gutter" style={{ width: GUTTER }} />
            {shown.map(({ index, column, style }) => (
              <th key={index} style={style}>
                {head ? head.render(column) : <ColumnName column={column} />}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.getVirtualItems().map(({ index: row, start }) => (
            <tr key={row} style={{ top: start, height: ROW_HEIGHT }} data-tone={toneOfRow?.(row)}>
              <td className="grid-gutter" style={{ width: GUTTER }}>
                {row + 1}
              </td>
              {shown.map(({ index, column, style }) => {
                const text = column.cells[row];
                const kind = `${isNumeric(column.type) ? "number" : ""} ${text == null ? "null" : ""}`;
                const isLong = text && text.length * LETTER_WIDTH > style.width - 20;
                return (
                  <td key={index} className={kind} style={style} title={isLong ? text : undefined}>
                    {text?.slice(0, 200) ?? "NULL"}
                  </td>
                );
              })}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function ColumnName({ column: { name, type } }: { column: Column }) {
  return (
    <div className="grid-name" title={`${name} ${type}`}>
      <div className="cut">{name}</div>
      <div className="cut muted">{type.toLowerCase()}</div>
    </div>
  );
}

function widthOf({ name, type, cells }: Column, least: number): number {
  const texts = [name, type.slice(0, 14), ...cells.slice(0, ROWS_MEASURED)];
  const letters = Math.max(...texts.map((text) => text?.length ?? 4));
  return Math.round(Math.min(Math.max(letters * LETTER_WIDTH + 24, least), 380));
}
