import { useMutation, useQuery } from "@tanstack/react-query";
import { FileUp } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { Link } from "wouter";
import { api, call, failure } from "../api/client";
import type { Schemas } from "../api/types";
import { Dialog } from "../ui/Dialog";
import { Empty, Loading } from "../ui/Empty";
import { Notice, Problems } from "../ui/Problems";
import { counted } from "../ui/wording";
import { DroppedLoad } from "./DroppedLoad";

type Dropped = { files: File[]; hasFolder: boolean };

const hasFiles = (event: DragEvent) => !!event.dataTransfer?.types.includes("Files");

/** Files that are dropped anywhere on the page start a bulk load. */
export function FileDrop() {
  const [isOver, setOver] = useState(false);
  const [dropped, setDropped] = useState<Dropped>();

  useEffect(() => {
    const listening = new AbortController();
    let depth = 0; // Each element on the way is entered and left.
    const isFree = () => !document.querySelector("dialog[open]");
    const on = (
      type: "dragenter" | "dragleave" | "dragover" | "drop",
      act: (e: DragEvent) => void,
    ) =>
      addEventListener(
        type,
        (event) => {
          if (!hasFiles(event)) return;
          // Or else the browser would open the file, and an editor would paste it.
          event.preventDefault();
          event.stopPropagation();
          act(event);
          setOver(depth > 0 && isFree());
        },
        { capture: true, signal: listening.signal },
      );
    on("dragenter", () => depth++);
    on("dragleave", () => {
      depth = Math.max(depth - 1, 0);
    });
    on("dragover", ({ dataTransfer }) => {
      if (dataTransfer) dataTransfer.dropEffect = isFree() ? "copy" : "none";
    });
    on("drop", ({ dataTransfer }) => {
      depth = 0;
      if (!dataTransfer?.files.length || !isFree()) return;
      const hasFolder = [...dataTransfer.items].some((e) => e.webkitGetAsEntry()?.isDirectory);
      setDropped({ files: [...dataTransfer.files], hasFolder });
    });
    return () => listening.abort();
  }, []);

  if (dropped) return <Upload {...dropped} onClose={() => setDropped(undefined)} />;
  return (
    isOver && (
      <div className="drop-veil">
        <Empty icon={FileUp} title="Drop to load into a table">
          You will see its rows, and choose the table, before anything is loaded.
        </Empty>
      </div>
    )
  );
}

const gigabytes = (bytes: number) => `${bytes / 2 ** 30} GB`;

const RULES = { queryKey: ["upload-rules"], queryFn: () => call(api.GET("/api/files/rules")) };

async function upload({ files, hasFolder }: Dropped, signal: AbortSignal) {
  const { folder, max_size: most } = await RULES.queryFn();
  const remedy = `Copy it into the project's folder ${folder}, and choose it in a Bulk load.`;
  if (hasFolder) throw failure("a folder cannot be uploaded", remedy);
  const large = files.find(({ size }) => size > most);
  if (large) throw failure(`${large.name} is over the limit of ${gigabytes(most)}`, remedy);
  const uploaded: Schemas["Uploaded"][] = [];
  try {
    for (const file of files) {
      const params = { query: { name: file.name } };
      const headers = { "Content-Type": "application/octet-stream" };
      const request = { params, headers, signal, body: file as never, bodySerializer: () => file };
      uploaded.push(await call(api.POST("/api/files/upload", request)));
    }
  } catch (error) {
    await takeBack(uploaded);
    throw error;
  }
  return uploaded;
}

async function takeBack(uploaded: Schemas["Uploaded"][]) {
  for (const { path } of uploaded.filter((each) => each.is_new))
    await call(api.DELETE("/api/files/upload", { params: { query: { path } } }));
}

function Upload({ onClose, ...dropped }: Dropped & { onClose: () => void }) {
  const rules = useQuery(RULES).data;
  const [loaded, setLoaded] = useState<Schemas["Loaded"]>();
  const isLoaded = useRef(false);
  const { data, error, mutate } = useMutation({
    mutationFn: (signal: AbortSignal) => upload(dropped, signal),
  });
  useEffect(() => {
    const sending = new AbortController();
    mutate(sending.signal);
    return () => sending.abort();
  }, [mutate]);
  const { files } = dropped;
  const title = `Load ${files.length === 1 ? files[0]?.name : counted(files.length, "file")}`;

  if (loaded) return <Outcome {...loaded} title={title} onClose={onClose} />;
  if (data)
    return (
      <DroppedLoad
        title={title}
        uploaded={data}
        onLoaded={(outcome) => {
          isLoaded.current = true;
          setLoaded(outcome);
        }}
        onAdded={onClose}
        onClose={() => {
          if (isLoaded.current) return;
          onClose();
          takeBack(data);
        }}
      />
    );
  return (
    <Dialog title={title} onClose={onClose}>
      {error ? <Problems error={error} /> : <Loading />}
      {rules && !error && (
        <p className="muted">
          Copying into the project's folder {rules.folder}. A file may have up to{" "}
          {gigabytes(rules.max_size)}.
        </p>
      )}
    </Dialog>
  );
}

type OutcomeProps = Schemas["Loaded"] & { title: string; onClose: () => void };

function Outcome({ title, onClose, table, rows, files_skipped: skipped, notes }: OutcomeProps) {
  return (
    <Dialog title={title} onClose={onClose}>
      <p role="status">
        Wrote {counted(rows, "row")} to <strong>{table}</strong>.
      </p>
      {skipped > 0 && (
        <Notice tone="warning">
          Skipped {counted(skipped, "file")}. A table takes each file once, unless you choose Load
          files again.
        </Notice>
      )}
      {notes.map((note) => (
        <p key={note} className="muted">
          {note}
        </p>
      ))}
      <Link href="/data" onClick={onClose}>
        Open the Data page
      </Link>
    </Dialog>
  );
}
