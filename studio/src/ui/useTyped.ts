import { useEffect, useEffectEvent, useRef, useState } from "react";
import { flushSync } from "react-dom";

const PAUSE_MS = 300;

export const waiting = new Set<() => Promise<void>>();

/** Before an action that must see all that has been typed. */
export async function flushTyping() {
  await Promise.all([...waiting].map((flush) => flush()));
  flushSync(() => {});
}

/** A name is taken only when its field is left. */
export function commitFocused() {
  const field = document.activeElement;
  if (!(field instanceof HTMLInputElement)) return;
  field.blur();
  field.focus();
}

/** A field's text, which is committed after a pause in the typing. */
export function useTyped(
  stored: string,
  commit: (text: string) => unknown,
  /** How a text comes back once it is stored. While that is all, the typed one stays. */
  asStored: (text: string) => string = (text) => text,
) {
  const [draft, setDraft] = useState<{ text: string; isSettled: boolean } | null>(null);
  const pending = useRef<() => Promise<void>>(undefined);
  const timer = useRef<number>(undefined);

  const flush = async () => pending.current?.();
  const type = (text: string) => {
    const own = { text, isSettled: false };
    const send = async () => {
      forget();
      try {
        await commit(text);
      } finally {
        setDraft((now) => (now === own ? { text, isSettled: true } : now));
      }
    };
    forget();
    setDraft(own);
    waiting.add(send);
    pending.current = send;
    timer.current = setTimeout(send, PAUSE_MS);
  };
  const forget = () => {
    clearTimeout(timer.current);
    if (pending.current) waiting.delete(pending.current);
    pending.current = undefined;
  };
  const leave = useEffectEvent(flush);
  useEffect(() => () => void leave(), []);

  const isKept = draft && (!draft.isSettled || asStored(draft.text) === stored);
  return { text: isKept ? draft.text : stored, type, flush };
}
