import { FolderOpen } from "lucide-react";
import { useState } from "react";
import type { Path } from "../api/types";
import { ListControl } from "../forms/Collections";
import { Control } from "../forms/Control";
import { type FieldProps, FormContext, useForm } from "../forms/context";
import { Button } from "../ui/Button";
import { FileBrowser } from "./FileBrowser";
import { FormatFields } from "./FormatFields";
import type { Sample } from "./lookups";
import { type Group, OwnField, textOf } from "./Section";

type Props = Group & {
  /** The setting that names the files. */
  name: string;
  help?: string;
  sample: Sample;
};

/** Which files, and how they are read. */
export function FileFields({ name, help, sample, ...group }: Props) {
  return (
    <>
      <OwnField {...group} name={name} help={help}>
        {(field) => <Paths {...field} connection={textOf(group.value.connection)} />}
      </OwnField>
      <FormatFields {...group} sample={sample} />
    </>
  );
}

function Paths({ connection, ...field }: FieldProps & { connection?: string }) {
  const form = useForm();
  const [isBrowsing, setBrowsing] = useState(false);
  const paths = [field.value ?? []].flat();
  // One path stays a plain text in the file.
  const change = (at: Path, next: unknown) =>
    form.change(at, Array.isArray(next) && next.length === 1 && next[0] ? next[0] : next);
  const choose = (path: string) => change(field.path, paths.length > 1 ? [...paths, path] : path);
  return (
    <div className="paths">
      <FormContext value={{ ...form, change }}>
        {field.schema.type === "array" ? <ListControl {...field} /> : <Control {...field} />}
      </FormContext>
      <Button icon={FolderOpen} onClick={() => setBrowsing(true)}>
        Browse
      </Button>
      {isBrowsing && (
        <FileBrowser
          source={String(paths.at(-1) ?? "")}
          connection={connection}
          onChoose={choose}
          onClose={() => setBrowsing(false)}
        />
      )}
    </div>
  );
}
