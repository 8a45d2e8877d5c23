import { CircleAlert, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { problemsOf } from "../api/client";
import type { Problem } from "../api/types";
import { capital } from "./wording";

const ICONS = { failed: CircleAlert, warning: TriangleAlert, plain: Info, sandbox: Info };

type NoticeProps = { tone: keyof typeof ICONS; isBanner?: boolean; children: ReactNode };

export function Notice({ tone, isBanner, children }: NoticeProps) {
  const Icon = ICONS[tone];
  const role = tone === "failed" ? "alert" : "status";
  return (
    <div className={`notice ${isBanner ? "banner" : ""}`} data-tone={tone} role={role}>
      <Icon />
      <div className="spacer">{children}</div>
    </div>
  );
}

export function sentence({ cause, remedy }: Problem): string {
  // Any other first word may be a name, whose case matters.
  const text = cause.replace(/^(the[rs]?e?|this|not?|an?|expected|give|unknown) /, capital);
  return `${text.replace(/\.$/, "")}. ${remedy}`.trim();
}

/** All that went wrong with a request, or nothing. */
export function Problems({ error, isBanner }: { error: unknown; isBanner?: boolean }) {
  if (!error) return null;
  return (
    <Notice tone="failed" isBanner={isBanner}>
      {problemsOf(error).map((problem, at) => (
        <p key={at}>
          {problem.place && <span className="muted">{placeOf(problem)}: </span>}
          {sentence(problem)}
        </p>
      ))}
    </Notice>
  );
}

function placeOf({ place, keys }: Problem): string {
  return [...new Set([place, keys.join(".")])].filter(Boolean).join(", ");
}
