// The console's latest script. It goes on, and its result stays, while other pages are looked at.
import { create } from "zustand";
import { api, call } from "../api/client";
import type { Grid } from "../api/types";
import { refreshCatalog } from "./catalog";

type Script =
  | { status: "none" | "cancelled" }
  | { status: "running"; cancel: () => void }
  | { status: "failed"; error: unknown }
  | { status: "done"; grid: Grid; seconds: number };

export const useScript = create<Script>(() => ({ status: "none" }));

export async function runScript(text: string) {
  if (!text.trim() || useScript.getState().status === "running") return;
  const [request, began] = [new AbortController(), performance.now()];
  const { signal } = request;
  useScript.setState({ status: "running", cancel: () => request.abort() }, true);
  try {
    const result = await call(api.POST("/api/data/sql", { body: { text }, signal }));
    const seconds = (performance.now() - began) / 1000;
    useScript.setState({ status: "done", grid: result.grid, seconds }, true);
    if (result.may_have_written) refreshCatalog();
  } catch (error) {
    useScript.setState(
      signal.aborted ? { status: "cancelled" } : { status: "failed", error },
      true,
    );
    refreshCatalog(); // Its earlier statements stay done.
  }
}
