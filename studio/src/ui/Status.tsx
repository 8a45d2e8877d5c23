import {
  Ban,
  CircleCheck,
  CircleMinus,
  CirclePause,
  CircleX,
  LoaderCircle,
  ShieldCheck,
  Zap,
} from "lucide-react";
import type { ReactNode } from "react";
import type { Run, Status } from "../api/types";
import { capital } from "./wording";

const ICONS = {
  succeeded: CircleCheck,
  failed: CircleX,
  skipped: CircleMinus,
  cancelled: Ban,
  running: LoaderCircle,
  paused: CirclePause,
};

export function Badge({ tone, children }: { tone: string; children: ReactNode }) {
  return (
    <span className="badge" data-tone={tone}>
      {children}
    </span>
  );
}

export function StatusIcon({ status }: { status: Status }) {
  const Icon = ICONS[status];
  const className = status === "running" ? "toned spin" : "toned";
  return <Icon className={className} data-tone={status} role="img" aria-label={status} />;
}

export function StatusBadge({ status }: { status: Status }) {
  return (
    <Badge tone={status}>
      <StatusIcon status={status} /> {capital(status)}
    </Badge>
  );
}

export function ModeBadge({ mode }: { mode: Run["mode"] }) {
  if (mode === "debug")
    return (
      <Badge tone="sandbox">
        <ShieldCheck /> Sandbox
      </Badge>
    );
  if (mode === "live")
    return (
      <Badge tone="live">
        <Zap /> Live
      </Badge>
    );
  return <Badge tone="plain">{mode === "dry" ? "Dry run" : "Real"}</Badge>;
}
