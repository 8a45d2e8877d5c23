import { ChevronRight, Cloud, File, Folder, FolderOpen, HardDrive } from "lucide-react";
import { Fragment, useRef, useState } from "react";
import { api, call, failure } from "../api/client";
import type { Schemas } from "../api/types";
import { Dialog } from "../ui/Dialog";
import { Empty, Loading } from "../ui/Empty";
import { Problems } from "../ui/Problems";
import { number } from "../ui/wording";
import { useLookup } from "./lookups";

type Props = {
  /** As it is written so far. The browser starts in its folder. */
  source: string;
  connection?: string;
  onChoose: (source: string) => unknown;
  onClose: () => void;
};

export function FileBrowser({ source, connection, onChoose, onClose }: Props) {
  const [{ folder, search }, setView] = useState<{ folder?: string; search: string }>({
    search: "",
  });
  const { data, error, isPlaceholderData } = useLookup(
    "folder",
    { source, connection, folder, search },
    (own) => call(api.POST("/api/lookups/folder", own)),
  );
  // The way back stays when a folder cannot be listed.
  const last = useRef<Schemas["Folder"]>(undefined);
  last.current = data?.found ?? last.current;
  const { roots = [], trail = [] } = last.current ?? {};
  const found = data?.found;
  const enter = (path: string) => setView({ folder: path, search: "" });
  const chooseFolder = () => {
    if (!found?.written) throw failure("this holds no files", "Open a folder or a volume.");
    return onChoose(found.written);
  };
  const chooseFile = async (written: string) => {
    await onChoose(written);
    onClose();
  };

  return (
    <Dialog
      title="Choose a file or a folder"
      width={680}
      action="Use this folder"
      onAction={chooseFolder}
      onClose={onClose}
    >
      <div className="browser">
        <nav aria-label="Places">
          {roots.map(({ name, path }) => (
            <button
              key={path}
              type="button"
              className="item"
              aria-current={path === trail[0]?.path}
              onClick={() => enter(path)}
            >
              {path.includes("://") || connection ? <Cloud /> : path ? <HardDrive /> : <Folder />}
              <span className="cut">{name}</span>
            </button>
          ))}
        </nav>
        <div className="fill">
          <div className="row browser-bar">
            <nav className="trail spacer" aria-label="Folder">
              {trail.map(({ name, path }, at) => (
                <Fragment key={path}>
                  {at > 0 && <ChevronRight />}
                  <button type="button" className="cut" onClick={() => enter(path)}>
                    {name}
                  </button>
                </Fragment>
              ))}
            </nav>
            <input
              className="input"
              aria-label="Search this folder"
              placeholder="Search"
              value={search}
              onChange={({ target }) => setView({ folder, search: target.value })}
              onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
            />
          </div>
          <section className="scroll entries" aria-label="Contents" aria-busy={isPlaceholderData}>
            <Problems error={error} />
            {!data && !error && <Loading />}
            {data && !found?.entries.length && (
              <Empty icon={FolderOpen} title={search ? "Nothing matches" : "Nothing here"}>
                {data.why_not}
              </Empty>
            )}
            {found?.entries.map(({ name, path, kind, written }) => (
              <button
                key={path}
                type="button"
                className="item"
                onClick={() => (kind === "file" ? chooseFile(written) : enter(path))}
              >
                {kind === "file" ? <File /> : <Folder />}
                <span className="spacer cut">{name}</span>
                {kind === "folder" && <ChevronRight />}
              </button>
            ))}
            {found && found.count > found.entries.length && (
              <p className="muted padded">
                And {number(found.count - found.entries.length)} more. Search to find one.
              </p>
            )}
          </section>
        </div>
      </div>
    </Dialog>
  );
}
