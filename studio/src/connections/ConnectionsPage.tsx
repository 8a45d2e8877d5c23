import { Plug, Plus } from "lucide-react";
import { useState } from "react";
import { useProject } from "../api/queries";
import { Button } from "../ui/Button";
import { Empty, Loading } from "../ui/Empty";
import { Problems } from "../ui/Problems";
import { ConnectionDialog } from "./ConnectionDialog";
import { ConnectionRow } from "./ConnectionRow";
import "./connections.css";
import { DeleteDialog } from "./DeleteDialog";
import { Environments } from "./Environments";
import { type Head, useConnections } from "./requests";
import { TargetDialog, type Targeting } from "./TargetDialog";

export function ConnectionsPage() {
  const project = useProject();
  const { data: listed, error } = useConnections();
  const [editing, setEditing] = useState<{ name?: string }>();
  const [deleting, setDeleting] = useState<Head>();
  const [targeting, setTargeting] = useState<Targeting>();
  const add = (
    <Button icon={Plus} look="primary" onClick={() => setEditing({})}>
      New connection
    </Button>
  );
  if (!listed && !error) return <Loading />;
  return (
    <main className="scroll">
      {/* What is wrong with the project as a whole is told above already. */}
      {!project.error && <Problems error={error} isBanner />}
      {listed && (
        <div className="stack connections">
          <section aria-label="Connections">
            <div className="bar">
              <h1>Connections</h1>
              <span className="spacer muted cut">in {project.data?.environment}</span>
              {listed.connections.length > 0 && add}
            </div>
            {listed.connections.length ? (
              <table className="table">
                <thead>
                  <tr>
                    <th>Name</th>
                    <th>Type</th>
                    <th className="rest">Leads to</th>
                    <th aria-label="Actions" />
                  </tr>
                </thead>
                {listed.connections.map((head) => (
                  <ConnectionRow
                    key={head.name}
                    head={head}
                    onEdit={() => setEditing(head)}
                    onDelete={() => setDeleting(head)}
                    onTarget={() => setTargeting({ target: head.name })}
                  />
                ))}
              </table>
            ) : (
              <Empty icon={Plug} title="No connections yet" actions={add}>
                Connect to a database, a web API, cloud storage, Databricks or a Spark cluster. You
                can start from a JDBC URL or an ODBC string.
              </Empty>
            )}
          </section>
          <Environments listed={listed} onEdit={setTargeting} />
          {editing && (
            <ConnectionDialog name={editing.name} onClose={() => setEditing(undefined)} />
          )}
          {deleting && (
            <DeleteDialog
              head={deleting}
              version={listed.version}
              onClose={() => setDeleting(undefined)}
            />
          )}
          {targeting && (
            <TargetDialog {...targeting} listed={listed} onClose={() => setTargeting(undefined)} />
          )}
        </div>
      )}
    </main>
  );
}
