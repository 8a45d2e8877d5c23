// What the studio remembers of a project. The server keeps it, since its port may change.
import { useCallback } from "react";
import { create } from "zustand";
import { api, call } from "./api/client";

const usePreferences = create<Record<string, unknown>>(() => ({}));

let unsent: Record<string, unknown> = {};
let sending = Promise.resolve();

// A tab that knew nothing of another's unsaved edits would replace them with its own.
const otherTabs = new BroadcastChannel("preferences");

export function followOtherTabs(onChange: (key: string) => void) {
  otherTabs.onmessage = ({ data: [key, value] }) => {
    usePreferences.setState({ [key]: value });
    onChange(key);
  };
}

export async function loadPreferences() {
  usePreferences.setState(await call(api.GET("/api/preferences")));
}

export function preference<T>(key: string): T | undefined {
  return (usePreferences.getState()[key] ?? undefined) as T | undefined;
}

export const preferenceKeys = () => Object.keys(usePreferences.getState());

export function prefer(key: string, value: unknown) {
  usePreferences.setState({ [key]: value });
  otherTabs.postMessage([key, value]);
  unsent[key] = value ?? null;
  sending = sending.then(send, send);
}

export function usePreference<T>(key: string, usual: T): [T, (value: T | undefined) => void] {
  const value = usePreferences((all) => all[key]) as T | undefined;
  return [value ?? usual, useCallback((next) => prefer(key, next), [key])];
}

async function send() {
  const body = unsent;
  unsent = {};
  if (Object.keys(body).length) await call(api.PATCH("/api/preferences", { body }));
}
