import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, useEffect, useMemo, useRef, useState } from "react";
import type { Activity, Run } from "../api/types";
import { StatusIcon } from "../ui/Status";
import { duration, number } from "../ui/wording";
import { type Axis, axisOf } from "./axis";

const ROW_HEIGHT = 26;
const HEAD_HEIGHT = 36;
const INDENT = 14;

type Props = { run: Run; chosen: string; onChoose: (activity: string) => void };

/** A bar for each activity and iteration. Only the rows in sight are drawn. */
export function Timeline({ run, chosen, onChoose }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const [search, setSearch] = useState("");
  const axis = useMemo(() => axisOf(run.activities), [run.activities]);
  const shown = useMemo(() => matching(run.activities, search), [run.activities, search]);
  const rows = useVirtualizer({
    count: shown.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    paddingStart: HEAD_HEIGHT,
    scrollPaddingStart: HEAD_HEIGHT,
    overscan: 8,
  });
  const chosenAt = shown.findIndex((each) => each.name === chosen);
  // Not as it runs, when each new failure would pull the rows from under the reader.
  const isHalted = run.status === "failed" || run.status === "paused";
  useEffect(
    () => rows.scrollToIndex(Math.max(chosenAt, 0), { align: "center" }),
    [isHalted, search],
  );

  const press = (event: KeyboardEvent<HTMLElement>) => {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const next = move && shown[chosenAt + move];
    if (!next) return;
    event.preventDefault();
    // A row that goes out of sight would take the focus with it.
    event.currentTarget.focus({ preventScroll: true });
    onChoose(next.name);
    rows.scrollToIndex(chosenAt + move);
  };
  return (
    <div ref={scroller} className="scroll timeline">
      <table
        aria-label="Timeline"
        aria-rowcount={shown.length}
        style={{ height: rows.getTotalSize() }}
        tabIndex={-1}
        onKeyDown={press}
      >
        <thead>
          <tr style={{ height: HEAD_HEIGHT }}>
            <th>
              <input
                className="input"
                type="search"
                aria-label="Find an activity"
                placeholder="Find by name, item or status"
                value={search}
                onChange={({ target }) => setSearch(target.value)}
              />
            </th>
            <th className="number">Rows</th>
            <th className="number">Duration</th>
            <th className="track" aria-label="Time">
              {axis.ticks.map((tick) => (
                <span key={tick} className="tick" style={{ left: axis.share(tick) }}>
                  {tick ? duration(tick).replace(".0 ", " ") : "0"}
                </span>
              ))}
            </th>
          </tr>
        </thead>
        <tbody>
          {rows.getVirtualItems().map(({ index, start }) => {
            const each = shown[index] as Activity;
            return (
              <tr
                key={each.name}
                aria-selected={index === chosenAt}
                style={{ top: start, height: ROW_HEIGHT }}
                onClick={() => onChoose(each.name)}
              >
                <Cells activity={each} axis={axis} />
              </tr>
            );
          })}
        </tbody>
      </table>
      {!shown.length && <p className="muted padded">No activity matches.</p>}
      {axis.gaps.length > 0 && (
        <p className="muted padded">
          A dashed line stands for time in which nothing ran:{" "}
          {axis.gaps.map((gap) => duration(gap.seconds)).join(", ")}.
        </p>
      )}
    </div>
  );
}

function Cells({ activity, axis }: { activity: Activity; axis: Axis }) {
  const { name, item, rows, seconds } = activity;
  const status = statusOf(activity);
  const bar = axis.bars.get(name);
  const depth = name.match(/[[/]/g)?.length ?? 0;
  return (
    <>
      <td>
        <button type="button" className="row" style={{ paddingLeft: depth * INDENT }} title={name}>
          <StatusIcon status={status} />
          <span className="cut">
            {name} <span className="muted">{item}</span>
          </span>
        </button>
      </td>
      <td className="number">{rows !== null && number(rows)}</td>
      <td className="number muted">{bar && duration(seconds)}</td>
      <td className="track">
        {axis.ticks.map((tick) => (
          <span key={tick} className="tick" style={{ left: axis.share(tick) }} />
        ))}
        {axis.gaps.map(({ start }, at) => (
          <span key={at} className="tick gap" style={{ left: axis.share(start) }} />
        ))}
        {bar && (
          <span
            className="span"
            data-tone={status}
            style={{ left: axis.share(bar.start), width: axis.share(bar.seconds) }}
          />
        )}
      </td>
    </>
  );
}

/** One that is paused at its failure shows as failed, as on the canvas. */
const statusOf = ({ status, error }: Activity) =>
  status === "paused" && error ? "failed" : status;

function matching(activities: Activity[], search: string): Activity[] {
  const wanted = search.trim().toLowerCase();
  const textOf = (each: Activity) => `${each.name} ${each.item ?? ""} ${statusOf(each)}`;
  return activities.filter((each) => textOf(each).toLowerCase().includes(wanted));
}
