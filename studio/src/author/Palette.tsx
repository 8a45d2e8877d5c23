import { useState } from "react";
import type { Schemas } from "../api/types";
import { TypeIcon } from "../canvas/icons";
import { DRAGGED_TYPE } from "../canvas/useDragging";
import { useShortcuts } from "../ui/useShortcuts";

type Form = Schemas["Form"];
type Props = { forms: Form[]; noun: string; onAdd: (type: string) => unknown };

export function Palette({ forms, noun, onAdd }: Props) {
  const [search, setSearch] = useState("");
  const found = matching(forms, search.trim().toLowerCase());
  const add = (form?: Form) => {
    setSearch("");
    return form && onAdd(form.type);
  };
  useShortcuts({ "/": () => document.getElementById("palette-search")?.focus() });
  return (
    <div className="palette fill">
      <input
        id="palette-search"
        className="input"
        type="search"
        aria-label={`Search ${noun}`}
        placeholder={`Search ${noun}`}
        value={search}
        onChange={(event) => setSearch(event.target.value)}
        onKeyDown={({ key }) => key === "Enter" && search && add(found[0])}
      />
      <div className="scroll">
        {[...Map.groupBy(found, (form) => (search ? "Found" : form.group))].map(([group, own]) => (
          <div key={group}>
            <h3 className="heading">{group}</h3>
            {own.map((form) => (
              <button
                key={form.type}
                type="button"
                className="item"
                title={form.summary}
                draggable
                onDragStart={(event) => event.dataTransfer.setData(DRAGGED_TYPE, form.type)}
                onClick={() => add(form)}
              >
                <TypeIcon type={form.type} /> <span className="cut">{form.title}</span>
              </button>
            ))}
          </div>
        ))}
        {!found.length && <p className="muted padded">Nothing matches.</p>}
      </div>
    </div>
  );
}

/** By name first, then by what other tools call it, then by what it does. */
function matching(forms: Form[], search: string): Form[] {
  const rankOf = ({ title, type, keywords, summary }: Form) =>
    [`${title} ${type}`, keywords.join(" "), summary].findIndex((text) =>
      text.toLowerCase().includes(search),
    );
  return forms.filter((form) => rankOf(form) >= 0).sort((a, b) => rankOf(a) - rankOf(b));
}
