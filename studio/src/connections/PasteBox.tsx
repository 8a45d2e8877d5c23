import { useMutation } from "@tanstack/react-query";
import { ClipboardPaste } from "lucide-react";
import { useState } from "react";
import { api, call, problemsOf } from "../api/client";
import { Labelled } from "../forms/Fields";
import type { Values } from "../forms/schema";
import { sentence } from "../ui/Problems";

const LABEL = "Paste a JDBC URL, an ODBC string or a URL";

type Props = {
  values: Values;
  /** What it throws is shown. */
  onRead: (values: Values) => void;
};

export function PasteBox({ values, onRead }: Props) {
  const [text, setText] = useState("");
  const reading = useMutation({
    mutationFn: (text: string) =>
      call(api.POST("/api/connections/paste", { body: { text, values } })).then(onRead),
    onSuccess: () => setText(""),
    gcTime: 0,
  });
  const help = reading.isSuccess
    ? "The fields below are filled in from it."
    : "Optional. It fills in the fields below.";
  return (
    <div className="paste-box">
      <ClipboardPaste />
      <Labelled label={LABEL} help={help} mistakes={problemsOf(reading.error).map(sentence)}>
        <input
          className="input mono"
          aria-label={LABEL}
          placeholder="jdbc:databricks://…   postgresql://…   DSN=…"
          autoComplete="off"
          spellCheck={false}
          value={text}
          onChange={({ target: { value }, nativeEvent }) => {
            const added = (nativeEvent as InputEvent).data ?? "";
            setText(value);
            // What is typed key by key is read once it is whole.
            if (added.length > 1 || value.length > text.length + 1) reading.mutate(value);
            else reading.reset();
          }}
          onBlur={() => text.trim() && reading.isIdle && reading.mutate(text)}
          onKeyDown={(event) => {
            if (event.key !== "Enter") return;
            event.preventDefault();
            if (text.trim()) reading.mutate(text);
          }}
        />
      </Labelled>
    </div>
  );
}
