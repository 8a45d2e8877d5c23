import { useQuery } from "@tanstack/react-query";
import { ReactFlowProvider } from "@xyflow/react";
import { FileQuestion, Waypoints, Workflow } from "lucide-react";
import { useEffect, useState } from "react";
import { useRoute } from "wouter";
import { useProject } from "../api/queries";
import type { Kind } from "../api/types";
import {
  addressOf,
  createFile,
  type DocumentId,
  drafts,
  open,
  partsOf,
  useDocuments,
} from "../documents/documents";
import { prefer } from "../preferences";
import { Button } from "../ui/Button";
import { Empty, Loading } from "../ui/Empty";
import { Pane } from "../ui/Pane";
import { Problems } from "../ui/Problems";
import "./author.css";
import { Editor } from "./Editor";
import { NewFileDialog } from "./FileDialogs";
import { Tree } from "./Tree";

export function Author() {
  const [, route] = useRoute("/:kind/:name");
  const project = useProject().data;
  const kind = (["pipelines", "flows"] as const).find((each) => each === route?.kind);
  if (!route || !kind) return <Start />;
  const id: DocumentId = `${kind}/${route.name}`;
  return project?.[kind][route.name] ? <Opened key={id} id={id} /> : <Missing id={id} />;
}

function Opened({ id }: { id: DocumentId }) {
  const document = useDocuments((all) => all[id]);
  const { error } = useQuery({ queryKey: ["opening", id], queryFn: () => open(id).then(() => id) });
  useEffect(() => prefer("opened", addressOf(id)), [id]);
  if (!document)
    return <BesideTree>{error ? <Problems error={error} isBanner /> : <Loading />}</BesideTree>;
  return (
    <ReactFlowProvider>
      <Editor id={id} document={document} />
    </ReactFlowProvider>
  );
}

function Start() {
  const [kind, setKind] = useState<Kind>();
  const project = useProject().data;
  const isNew = !Object.keys({ ...project?.pipelines, ...project?.flows }).length;
  return (
    <BesideTree>
      <Empty
        icon={Workflow}
        title={isNew ? "Build your first pipeline" : "Open a pipeline or a flow"}
        actions={
          <>
            <Button look="primary" icon={Workflow} onClick={() => setKind("pipelines")}>
              Create a pipeline
            </Button>
            <Button icon={Waypoints} onClick={() => setKind("flows")}>
              Create a flow
            </Button>
          </>
        }
      >
        A pipeline loads, copies and runs things in order. A flow transforms rows, step by step. Or
        drop a file on this page to load it into a table.
      </Empty>
      {kind && <NewFileDialog kind={kind} onClose={() => setKind(undefined)} />}
    </BesideTree>
  );
}

function Missing({ id }: { id: DocumentId }) {
  const draft = drafts()[id];
  const restore = <Button onClick={() => createFile(id, draft)}>Restore it with my edits</Button>;
  return (
    <BesideTree>
      <Empty
        icon={FileQuestion}
        title={`${partsOf(id).name} is not there`}
        actions={draft && restore}
      >
        Its file may have been renamed or deleted.
      </Empty>
    </BesideTree>
  );
}

function BesideTree({ children }: { children: React.ReactNode }) {
  return (
    <div className="beside">
      <Pane name="Project" side="left" size={208}>
        <Tree />
      </Pane>
      <main className="fill">{children}</main>
    </div>
  );
}
