import { useState } from "react";
import { type DocumentId, drafts, open, save } from "./documents";

/** A debug run sees unsaved edits, and a real run does not. So it offers to save them first. */
export function useUnsaved(except?: DocumentId) {
  const [isWanted, setWanted] = useState(true);
  const ids = (Object.keys(drafts()) as DocumentId[]).filter((id) => id !== except);
  const field = ids.length > 0 && (
    <label className="row field-label">
      <input
        type="checkbox"
        checked={isWanted}
        onChange={({ target }) => setWanted(target.checked)}
      />
      Save the edits in {ids.join(", ")} first
    </label>
  );
  const saveIfWanted = async () => {
    for (const id of isWanted ? ids : []) await open(id).then(() => save(id));
  };
  return { field, saveIfWanted };
}
