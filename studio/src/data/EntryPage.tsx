import { Check, Copy, FolderOpen } from "lucide-react";
import { useState } from "react";
import { Button } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { Badge } from "../ui/Status";
import { Tabs } from "../ui/Tabs";
import { capital } from "../ui/wording";
import { addressOf, dotted, type Entry, ICONS } from "./catalog";
import { Columns, History, LoadedFiles, Rows, Watermarks } from "./tableParts";

const PARTS = { Columns, Rows, History, "Loaded files": LoadedFiles, Watermarks };

type Part = keyof typeof PARTS;

const TABS: Record<Entry["kind"], Part[]> = {
  table: ["Columns", "Rows", "History", "Loaded files", "Watermarks"],
  view: ["Columns", "Rows"],
  volume: [],
};

export function EntryPage({ entry }: { entry: Entry }) {
  const { kind, catalog, schema, name } = entry;
  const [clicked, setClicked] = useState<Part>();
  const [copied, setCopied] = useState<string>();
  const tab = TABS[kind].find((each) => each === clicked) ?? "Columns";
  const [Icon, Shown] = [ICONS[kind], PARTS[tab]];
  const isVolume = kind === "volume";
  const text = isVolume ? `/Volumes/${catalog}/${schema}/${name}` : dotted(catalog, schema, name);
  return (
    <>
      <div className="bar entry-head">
        <Icon className="muted" />
        <h1 className="cut">
          <span className="muted">{`${catalog}.${schema}.`}</span>
          {name}
        </h1>
        <Badge tone="plain">{capital(kind)}</Badge>
        <span className="spacer" />
        <Button
          icon={copied === text ? Check : Copy}
          onClick={() => navigator.clipboard.writeText(text).then(() => setCopied(text))}
        >
          {isVolume ? "Copy path" : "Copy name"}
        </Button>
      </div>
      {isVolume ? (
        <Empty icon={FolderOpen} title="A volume holds files">
          To load them, give a bulk load the source <code>{text}</code>
        </Empty>
      ) : (
        <>
          <div className="bar compact">
            <Tabs tabs={TABS[kind]} chosen={tab} onChoose={setClicked} />
          </div>
          <Shown key={addressOf(entry)} entry={entry} />
        </>
      )}
    </>
  );
}
