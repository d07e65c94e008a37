import { defineConfig } from "vite";

export default defineConfig({
  logLevel: "warn",
  build: {
    outDir: "../services/gateway/enders_gateway/api/bundle",
    emptyOutDir: true,
    // The content security policy forbids inline fonts.
    assetsInlineLimit: 0,
    // Allow for the three.js chunk, which is loaded lazily.
    chunkSizeWarningLimit: 1200,
    // Ignore "use client" directives in dependencies; there is no server rendering.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
    license: { fileName: "assets/licenses.md" },
  },
  server: { proxy: { "/v1": { target: "http://127.0.0.1:7600", changeOrigin: false } } },
});
