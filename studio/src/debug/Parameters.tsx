import { type DocumentId, useDocuments } from "../documents/documents";
import { Labelled } from "../forms/Fields";
import { asMap, textOfValue, type Values } from "../forms/schema";
import { prefer, preference, usePreference } from "../preferences";

const NONE: Values = {};

const declared = (id: DocumentId) =>
  asMap(useDocuments.getState()[id]?.outline?.settings.parameters);

/** Those that the file still has. The others get their defaults. */
export function rememberedParams(id: DocumentId): Values {
  const given = Object.entries(preference<Values>(`params/${id}`) ?? {});
  return Object.fromEntries(given.filter(([name, value]) => value !== "" && name in declared(id)));
}

/** A remembered value would hide a default that has just been changed. */
export function forgetParam(id: DocumentId, name: string) {
  const { [name]: old, ...others } = preference<Values>(`params/${id}`) ?? {};
  if (old !== undefined) prefer(`params/${id}`, others);
}

export const paramTexts = (params: Values) =>
  Object.entries(params).map(([name, value]) => `${name} = ${textOfValue(value)}`);

export const lacksParams = (id: DocumentId) =>
  Object.entries(declared(id)).some(
    ([name, own]) => !("default" in asMap(own) || name in rememberedParams(id)),
  );

export function Parameters({ id }: { id: DocumentId }) {
  const [values, setValues] = usePreference(`params/${id}`, NONE);
  return Object.entries(declared(id)).map(([name, own]) => {
    const { type = "string", description, ...rest } = asMap(own);
    return (
      <Labelled key={name} label={name} help={[type, description].filter(Boolean).join(". ")}>
        <input
          className="input"
          aria-label={name}
          required={!("default" in rest)}
          placeholder={typeof rest.default === "string" ? rest.default : textOfValue(rest.default)}
          value={String(values[name] ?? "")}
          onChange={(event) => setValues({ ...values, [name]: event.target.value })}
        />
      </Labelled>
    );
  });
}
