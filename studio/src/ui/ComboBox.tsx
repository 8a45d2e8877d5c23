import { type ComponentProps, type KeyboardEvent, useState } from "react";
import { Popup } from "./Popup";

const MAX_SHOWN = 100;

export type Choice = { value: string; note?: string };

type Props = Omit<ComponentProps<"input">, "onChange" | "value"> & {
  value: string;
  choices: Choice[];
  /** `isChosen` says that it was picked from the list, and not typed. */
  onChange: (text: string, isChosen: boolean) => void;
};

/** Any text, with a list to pick from. */
export function ComboBox({ value, choices, onChange, onBlur, onKeyDown, ...rest }: Props) {
  const [anchor, setAnchor] = useState<HTMLElement | null>(null);
  const [search, setSearch] = useState("");
  const [active, setActive] = useState(-1);
  const matches = choices.filter((each) => each.value.toLowerCase().includes(search));
  const shown = anchor ? matches.slice(0, MAX_SHOWN) : [];

  const open = (input: HTMLElement, text = "") => {
    setAnchor(input);
    setSearch(text.toLowerCase());
    setActive(-1);
  };
  const choose = (choice: Choice) => {
    setAnchor(null);
    onChange(choice.value, true);
  };
  const press = (event: KeyboardEvent<HTMLInputElement>) => {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (move && !anchor) open(event.currentTarget);
    else if (move) setActive(Math.min(Math.max(active + move, 0), shown.length - 1));
    else if (event.key === "Enter" && shown[active]) choose(shown[active]);
    else if (event.key === "Escape" && shown.length) setAnchor(null);
    else {
      if (event.key === "Enter") setAnchor(null);
      return onKeyDown?.(event);
    }
    event.preventDefault();
  };

  return (
    <>
      <input
        className={choices.length ? "input has-list" : "input"}
        role="combobox"
        aria-expanded={shown.length > 0}
        autoComplete="off"
        spellCheck={false}
        value={value}
        onClick={(event) => open(event.currentTarget)}
        onKeyDown={press}
        onChange={({ target }) => {
          open(target, target.value);
          onChange(target.value, false);
        }}
        onBlur={(event) => {
          setAnchor(null);
          onBlur?.(event);
        }}
        {...rest}
      />
      {anchor && shown.length > 0 && (
        <Popup anchor={anchor}>
          {shown.map((choice, at) => (
            <button
              key={choice.value}
              type="button"
              role="option"
              tabIndex={-1}
              className="item"
              aria-selected={at === active}
              aria-current={at === active}
              ref={(row) => void (at === active && row?.scrollIntoView({ block: "nearest" }))}
              onMouseDown={(event) => event.preventDefault()}
              onClick={() => choose(choice)}
            >
              <span className="spacer cut">{choice.value}</span>
              <span className="muted">{choice.note}</span>
            </button>
          ))}
        </Popup>
      )}
    </>
  );
}
