import { Problems } from "../ui/Problems";
import { StatusIcon } from "../ui/Status";
import type { Trial } from "./requests";

export function TrialResult({ trial: { verdict, error } }: { trial: Trial }) {
  if (!verdict) return <Problems error={error} />;
  const tone = verdict.works ? "succeeded" : "failed";
  return (
    <div className="notice" data-tone={tone} role={verdict.works ? "status" : "alert"}>
      <StatusIcon status={tone} />
      <div className="spacer">
        <strong>{verdict.works ? "Connected" : "Not connected"}:</strong> {verdict.detail}
      </div>
    </div>
  );
}
