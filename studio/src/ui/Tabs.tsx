import type { ReactNode } from "react";

type Props<T extends string> = {
  tabs: readonly T[];
  chosen: T;
  onChoose: (tab: T) => void;
  /** What stands beside a tab's name, such as a count. */
  notes?: Partial<Record<T, ReactNode>>;
};

export function Tabs<T extends string>({ tabs, chosen, onChoose, notes }: Props<T>) {
  return (
    <div className="tabs" role="tablist">
      {tabs.map((tab) => (
        <button
          key={tab}
          type="button"
          role="tab"
          aria-selected={tab === chosen}
          onClick={() => onChoose(tab)}
        >
          {tab} {notes?.[tab]}
        </button>
      ))}
    </div>
  );
}
