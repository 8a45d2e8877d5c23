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
      <div className="spacer">
        {typeof children === "string" ? marked(begun(children)) : children}
      </div>
    </div>
  );
}

/** With what stands in backticks as code. */
export const marked = (text: string) =>
  text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part));

/** Any other first word may be a name, whose case matters. */
const begun = (text: string) =>
  text.replace(
    /^(the[rs]?e?|this|not?|nothing|an?|another|expected|give|unknown|cannot|only) /,
    capital,
  );

export const sentence = ({ cause, remedy }: Problem) =>
  `${begun(cause).replace(/\.$/, "")}. ${remedy}`.trim();

/** All that went wrong with a request, or nothing. */
export function Problems({ error, isBanner }: { error: unknown; isBanner?: boolean }) {
  if (!error) return null;
  return (
    <Notice tone="failed" isBanner={isBanner}>
      {problemsOf(error).map((problem, at) => (
        <p key={at}>
          {problem.place && <span className="muted">{placeOf(problem)}: </span>}
          {marked(sentence(problem))}
        </p>
      ))}
    </Notice>
  );
}

function placeOf({ place, keys }: Problem): string {
  return [...new Set([place, keys.join(".")])].filter(Boolean).join(", ");
}
