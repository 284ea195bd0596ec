import { fileURLToPath } from "node:url";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vitest/config";

export default defineConfig({
  plugins: [react()],
  // The SDK's source, as in tsconfig.json. Its package.json names what is built for `npm pack`.
  resolve: { alias: { "@draftbox/sdk": fileURLToPath(new URL("sdk/src/index.ts", import.meta.url)) } },
  build: {
    outDir: "dist/ui",
    // The oldest webviews of the systems that Draftbox runs on.
    target: ["safari16", "chrome111", "firefox115"],
    // It all comes from loopback, so size costs little.
    chunkSizeWarningLimit: 2000,
    reportCompressedSize: false,
  },
  test: { include: ["src/**/*.test.ts", "sdk/src/**/*.test.ts"] },
});
