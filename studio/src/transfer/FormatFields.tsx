import { ChevronRight, X } from "lucide-react";
import { useState } from "react";
import { useForms } from "../api/queries";
import { useForm } from "../forms/context";
import { Field, Property } from "../forms/Fields";
import { asMap, isMap, type Schema, startsWith } from "../forms/schema";
import { Button } from "../ui/Button";
import type { Sample } from "./lookups";
import { type Group, OwnField, textOf } from "./Section";

/** The file type, and the options that it has. */
export function FormatFields({ sample, ...group }: Group & { sample: Sample }) {
  const { change } = useForm();
  const formats = useForms()?.formats ?? [];
  const named = (type?: string | null) => formats.find((e) => e.type === type?.toLowerCase());
  const written = textOf(group.value.format);
  const format = named(written) ?? named(sample.data?.format);
  const { options } = group.value;
  return (
    <>
      <OwnField {...group} name="format" title="File type" help="">
        {({ path, label }) => (
          <select
            className="input"
            aria-label={label}
            value={named(written)?.type ?? written ?? ""}
            onChange={({ target }) => change(path, target.value || undefined)}
          >
            <option value="">By extension{format && !written && ` (${format.title})`}</option>
            {formats.map(({ type, title }) => (
              <option key={type} value={type}>
                {title}
              </option>
            ))}
            {written && !named(written) && <option>{written}</option>}
          </select>
        )}
      </OwnField>
      {format && (options == null || isMap(options)) ? (
        <Options
          key={format.type}
          title={`${format.title} options`}
          schema={format.schema}
          path={[...group.path, "options"]}
          value={asMap(options)}
          spellings={sample.data?.spellings ?? {}}
        />
      ) : (
        options != null && <Property {...group} name="options" />
      )}
    </>
  );
}

type OptionsProps = Group & { title: string; spellings: Record<string, string> };

function Options({ title, schema, path, value, spellings }: OptionsProps) {
  const { change, problems } = useForm();
  const [showsAll, setShowsAll] = useState(false);
  const [help, setHelp] = useState<string>();
  // One that is emptied stays, since its user may be typing on.
  const [inUse] = useState(() => new Set<string>());
  const known = Object.entries(schema.properties ?? {}).map(([own, option]): [string, Schema] => [
    spellings[own] ?? own,
    option,
  ]);
  const unknown = Object.keys(value).filter((key) => !known.some(([own]) => own === key));
  for (const [key] of known)
    if (key in value || problems.some(({ keys }) => startsWith(keys, [...path, key])))
      inUse.add(key);
  const usual = known.filter(([key, own]) => own["x-main"] || inUse.has(key));
  const rows = [
    ...(showsAll ? known : usual),
    ...unknown.map((key): [string, Schema] => [key, {}]),
  ];

  return (
    <div className="field">
      <div className="field-label">{title}</div>
      {rows.length > 0 && (
        <table className="options" aria-label={title}>
          <tbody>
            {rows.map(([key, { description, ...own }]) => (
              <tr key={key} title={description} onFocus={() => setHelp(description)}>
                <th scope="row">{own.title ?? key}</th>
                <td>
                  <div className="rows-row">
                    <Field
                      schema={own}
                      path={[...path, key]}
                      value={value[key]}
                      label={own.title ?? key}
                    />
                    {unknown.includes(key) && (
                      <Button
                        icon={X}
                        label={`Remove ${key}`}
                        onClick={() => change([...path, key], undefined)}
                      />
                    )}
                  </div>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {usual.length < known.length && (
        <button
          type="button"
          className="fold"
          aria-expanded={showsAll}
          onClick={() => setShowsAll(!showsAll)}
        >
          <ChevronRight /> All {known.length} options
        </button>
      )}
      {help && <p className="field-help">{help}</p>}
    </div>
  );
}
