import { KeyRound, X } from "lucide-react";
import { useState } from "react";
import { type FieldProps, useForm } from "../forms/context";
import { Button } from "../ui/Button";

export const HIDDEN = "${hidden_";

/** The server gives only a reference to a secret. It stays until another secret is typed. */
export function SecretInput({ path, value, label, unset }: FieldProps & { unset: string[] }) {
  const { change } = useForm();
  const [typed, setTyped] = useState<{ text: string; over: unknown }>();
  const isTyped = typed !== undefined && typed.text === value;
  const kept = isTyped ? typed.over : value;
  // A field that was folded away and is shown again holds what was typed, and no reference.
  const reference = /^(\w+ )?(\$\{\w+\})+$/.test(String(kept)) ? String(kept) : undefined;
  const text = isTyped || !reference ? String(value ?? "") : "";
  return (
    <div className="secret">
      {reference && !text && <KeyRound />}
      <input
        className="input"
        aria-label={label}
        type={/^\$\{\w*\}?$/.test(text) ? "text" : "password"}
        title={reference && !text ? "Leave it as it is to keep it, or type another" : undefined}
        autoComplete="new-password"
        placeholder={reference && described(reference, unset)}
        value={text}
        onChange={({ target }) => {
          setTyped({ text: target.value, over: reference });
          change(path, target.value || reference);
        }}
      />
      {reference && !text && (
        <Button icon={X} label={`Remove ${label}`} onClick={() => change(path, undefined)} />
      )}
    </div>
  );
}

function described(reference: string, unset: string[]): string {
  if (reference.includes(HIDDEN)) return "Stored. Type to replace it";
  const name = reference.replace(/^\$\{(\w+)\}$/, "$1");
  return unset.includes(name) ? `${name} is not set` : `Stored as ${name}`;
}
