import { Ellipsis, type LucideIcon } from "lucide-react";
import { Button } from "./Button";
import { Popup, useAnchor } from "./Popup";

export type MenuItem = { title: string; icon: LucideIcon; act: () => unknown; keys?: string };

export function Menu({ label, items }: { label: string; items: MenuItem[] }) {
  const { anchor, toggle, close } = useAnchor();
  return (
    <>
      <Button icon={Ellipsis} label={label} aria-haspopup="menu" onClick={toggle} />
      {anchor && (
        <Popup anchor={anchor} onClose={close}>
          <MenuItems items={items} onChosen={close} />
        </Popup>
      )}
    </>
  );
}

export function MenuItems({ items, onChosen }: { items: MenuItem[]; onChosen: () => void }) {
  return items.map(({ title, icon: Icon, act, keys }) => (
    <button
      key={title}
      type="button"
      role="menuitem"
      className="item"
      onClick={() => {
        onChosen();
        act();
      }}
    >
      <Icon /> <span className="spacer cut">{title}</span>
      {keys && <span className="muted">{keys}</span>}
    </button>
  ));
}
