import type { Activity } from "../api/types";

const MAX_TICKS = 7;
const MIN_GAP_SECONDS = 5;
const STEPS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800];
const HOUR = 3600;

/** In seconds along the axis. */
type Span = { start: number; seconds: number };

export type Axis = ReturnType<typeof axisOf>;

/** A long time in which nothing ran, as before a resume, is left out, lest it flatten all bars. */
export function axisOf(activities: Activity[]) {
  const spans = activities
    .flatMap(({ name, started, seconds }) =>
      started ? [{ name, start: Date.parse(started) / 1000, seconds }] : [],
    )
    .sort((a, b) => a.start - b.start);
  const bars = new Map<string, Span>();
  const gaps: Span[] = [];
  let [origin, length] = [spans[0]?.start ?? 0, 0];
  for (const { name, start, seconds } of spans) {
    const idle = start - origin - length;
    if (idle > Math.max(length / 4, MIN_GAP_SECONDS)) {
      gaps.push({ start: length, seconds: idle });
      origin += idle;
    }
    bars.set(name, { start: start - origin, seconds });
    length = Math.max(length, start - origin + seconds);
  }
  length = Math.max(length, 0.01);
  const least = length / MAX_TICKS;
  const step = STEPS.find((each) => each >= least) ?? Math.ceil(least / HOUR) * HOUR;
  const ticks = Array.from({ length: Math.ceil((0.95 * length) / step) }, (_, at) => at * step);
  return { bars, gaps, ticks, share: (seconds: number) => `${(100 * seconds) / length}%` };
}
