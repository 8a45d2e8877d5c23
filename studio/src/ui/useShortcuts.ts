import { useEffect, useEffectEvent } from "react";

export const MOD = /Mac/.test(navigator.platform) ? "⌘" : "Ctrl+";

/** By keys such as "mod+shift+z" or "f10". Only those in `whileTyping` work inside a field. */
export function useShortcuts(actions: Record<string, () => unknown>, whileTyping: string[] = []) {
  const press = useEffectEvent((event: KeyboardEvent) => {
    const held = [(event.ctrlKey || event.metaKey) && "mod", event.shiftKey && "shift"];
    const keys = [...held.filter(Boolean), event.key?.toLowerCase()].join("+");
    const isTyping = (event.target as Element).closest("input, textarea, select, .cm-editor");
    const isMeant = !(isTyping && !whileTyping.includes(keys)) && !event.defaultPrevented;
    if (!actions[keys] || !isMeant || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    actions[keys]();
  });
  useEffect(() => {
    window.addEventListener("keydown", press);
    return () => window.removeEventListener("keydown", press);
  }, []);
}
