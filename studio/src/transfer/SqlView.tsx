import { ChevronRight, Maximize2, RefreshCw } from "lucide-react";
import { useState } from "react";
import { api, call, Failure } from "../api/client";
import type { Schemas } from "../api/types";
import { CodeEditor } from "../code/CodeEditor";
import type { Values } from "../forms/schema";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Loading } from "../ui/Empty";
import { Problems } from "../ui/Problems";
import { useLookup } from "./lookups";

type Props = { settings: Values; isUnfinished: boolean };

/** Only on request, since it asks both the source and the destination. */
export function SqlView({ settings, isUnfinished }: Props) {
  const [isOpen, setOpen] = useState(false);
  const [isLarge, setLarge] = useState(false);
  const { data, error, isFetching, refetch } = useLookup(
    "sql",
    { settings },
    (own) => call(api.POST("/api/lookups/sql", own)),
    isOpen && !isUnfinished,
  );
  const content = isUnfinished ? (
    <p className="muted">Put the settings above right, and the SQL shows here.</p>
  ) : data?.found ? (
    <>
      <Sent title="To the source" {...data.found.source} />
      <Sent title="To the destination" {...data.found.to} />
    </>
  ) : data ? (
    <p className="muted">{data.why_not}</p>
  ) : error ? (
    <Problems error={error} />
  ) : (
    <Loading />
  );
  return (
    <section className="stack sent" aria-label="SQL that will be sent" aria-busy={isFetching}>
      <div className="row">
        <button
          type="button"
          className="fold spacer"
          aria-expanded={isOpen}
          onClick={() => setOpen(!isOpen)}
        >
          <ChevronRight /> SQL that will be sent
        </button>
        {isOpen && !isUnfinished && (
          <>
            <Button
              icon={RefreshCw}
              label="Make the SQL again"
              isBusy={isFetching}
              onClick={() => void refetch()}
            />
            <Button icon={Maximize2} label="Enlarge the SQL" onClick={() => setLarge(true)} />
          </>
        )}
      </div>
      {isOpen && content}
      {isLarge && (
        <Dialog title="SQL that will be sent" width={960} onClose={() => setLarge(false)}>
          {content}
        </Dialog>
      )}
    </section>
  );
}

function Sent({ title, statements, note, problems }: Schemas["SentSql"] & { title: string }) {
  return (
    <div className="field">
      <div className="field-label">{title}</div>
      {statements.length > 0 && (
        <CodeEditor label={title} language="sql" size="box" value={statements.join(";\n\n")} />
      )}
      {note && <p className="field-help">{note}</p>}
      <Problems error={problems.length ? new Failure(problems) : null} />
    </div>
  );
}
