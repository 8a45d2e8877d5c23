import "@fontsource-variable/inter";
import "@fontsource-variable/jetbrains-mono";
import "./theme.css";
import "./ui/ui.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { Router } from "wouter";
import { useHashLocation } from "wouter/use-hash-location";
import { App } from "./App";
import { queries } from "./api/queries";
import { followDraft } from "./documents/documents";
import { followOtherTabs, loadPreferences } from "./preferences";
import { report } from "./ui/Toasts";

// So no failed action goes untold, wherever it began.
window.addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  report(event.reason);
});

followOtherTabs(followDraft);
loadPreferences().finally(() =>
  createRoot(document.getElementById("root") as HTMLElement).render(
    <QueryClientProvider client={queries}>
      <Router hook={useHashLocation}>
        <App />
      </Router>
    </QueryClientProvider>,
  ),
);
