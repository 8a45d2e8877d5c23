import { defineConfig } from "vite";

export default defineConfig({
  build: {
    outDir: "../src/lakeway/server/bundle",
    emptyOutDir: true,
    assetsInlineLimit: 0, // The page's policy allows no inline fonts.
    chunkSizeWarningLimit: 2000, // It comes over loopback.
    license: { fileName: "licenses.md" },
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
});
