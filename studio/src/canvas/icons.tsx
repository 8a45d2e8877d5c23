import * as icons from "lucide-react";

// By the type of an activity or a step: its icon, and the hue of its family.
const LOOKS: Record<string, [icons.LucideIcon, string]> = {
  load: [icons.FileInput, "accent"],
  copy: [icons.ArrowRightLeft, "accent"],
  source: [icons.Database, "accent"],
  sink: [icons.DatabaseZap, "accent"],
  sql: [icons.Code, "blue"],
  flow: [icons.Waypoints, "blue"],
  python: [icons.SquareFunction, "blue"],
  http: [icons.Globe, "blue"],
  select: [icons.Columns3, "blue"],
  derive: [icons.SquareFunction, "blue"],
  cast: [icons.Type, "blue"],
  surrogate_key: [icons.KeyRound, "blue"],
  flatten: [icons.ListTree, "blue"],
  parse: [icons.Braces, "blue"],
  stringify: [icons.Quote, "blue"],
  check: [icons.ShieldCheck, "green"],
  assert: [icons.ShieldCheck, "green"],
  filter: [icons.Funnel, "green"],
  sort: [icons.ArrowDownWideNarrow, "green"],
  deduplicate: [icons.CopyMinus, "green"],
  list_files: [icons.FolderSearch, "amber"],
  wait_for_files: [icons.FolderClock, "amber"],
  delete_files: [icons.FolderX, "amber"],
  aggregate: [icons.Sigma, "amber"],
  window: [icons.GalleryVertical, "amber"],
  rank: [icons.ListOrdered, "amber"],
  pivot: [icons.CornerUpRight, "amber"],
  unpivot: [icons.CornerLeftDown, "amber"],
  lookup: [icons.Search, "violet"],
  join: [icons.Blend, "violet"],
  exists: [icons.SearchCheck, "violet"],
  union: [icons.Combine, "violet"],
  split: [icons.Split, "violet"],
  if: [icons.Split, "violet"],
  switch: [icons.Network, "violet"],
  for_each: [icons.Repeat, "violet"],
  until: [icons.RotateCw, "violet"],
  pipeline: [icons.Workflow, "violet"],
  set: [icons.Variable, "violet"],
  wait: [icons.Hourglass, "violet"],
  fail: [icons.OctagonX, "red"],
};

export function TypeIcon({ type }: { type: string }) {
  const [Icon, hue] = (Object.hasOwn(LOOKS, type) && LOOKS[type]) || [icons.Box, "muted"];
  return (
    <span className="type-icon" style={{ color: `var(--${hue})` }}>
      <Icon />
    </span>
  );
}
