import { useState } from "react";
import type { Schemas } from "../api/types";
import { useForm } from "../forms/context";
import { Fields, Labelled, Property } from "../forms/Fields";
import { asMap, type Schema, type Values } from "../forms/schema";

const WORKSPACE = ["host", "warehouse_id"];

type Props = {
  schema: Schema;
  values: Values;
  forms: Schemas["ConnectionForms"];
  onRespell: () => void;
};

/** Those of the connection's type. */
export function TypeFields({ schema, values, forms, onRespell }: Props) {
  const own = { schema, path: [], value: values };
  const [hasUrl] = useState("url" in values);
  if (values.type === "database")
    return (
      <>
        {values.address ? (
          <AddressFields address={asMap(values.address)} forms={forms} />
        ) : (
          <Property {...own} name="url" />
        )}
        <button type="button" className="fold respell" onClick={onRespell}>
          {values.address ? "Edit as a plain address" : "Edit as fields"}
        </button>
        <Fields {...own} omit={["url"]} />
      </>
    );
  if (values.type === "http")
    return (
      <>
        <Property {...own} name="url" />
        <Fields
          schema={schema.properties?.auth ?? {}}
          path={["auth"]}
          value={values.auth}
          more="Other ways to sign in"
        />
        <Fields {...own} omit={["url", "auth"]} />
      </>
    );
  if (values.type !== "databricks" || hasUrl) return <Fields {...own} />;
  // A pasted address is split up, so its parts come first, and the whole is rare.
  const url = { ...schema.properties?.url, "x-main": false };
  return (
    <>
      {WORKSPACE.map((name) => (
        <Property key={name} {...own} name={name} />
      ))}
      <Fields {...own} schema={{ properties: { ...schema.properties, url } }} omit={WORKSPACE} />
    </>
  );
}

function AddressFields({ address, forms }: { address: Values; forms: Props["forms"] }) {
  const { change } = useForm();
  const { database_kinds: titles, address_fields: fields } = forms;
  const kind = String(address.kind);
  const fieldsOf = (kind: string) => fields[kind] ?? Object.values(fields)[0] ?? [];
  const choose = (kind: string) => {
    const kept = Object.entries(address).filter(([key]) => fieldsOf(kind).includes(key));
    change(["address"], { kind, ...Object.fromEntries(kept) });
  };
  return (
    <div className="address">
      <Labelled label="Kind">
        <select
          className="input"
          aria-label="Kind"
          value={kind}
          onChange={({ target }) => choose(target.value)}
        >
          {Object.entries({ ...titles, [kind]: titles[kind] ?? kind }).map(([value, title]) => (
            <option key={value} value={value}>
              {title}
            </option>
          ))}
        </select>
      </Labelled>
      {fieldsOf(kind).map((name) => (
        <div key={name} data-field={name}>
          <Property schema={forms.address} path={["address"]} value={address} name={name} />
        </div>
      ))}
    </div>
  );
}
