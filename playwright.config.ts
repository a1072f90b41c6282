import { defineConfig } from "@playwright/test";

const port = process.env.TEST_PORT ?? "8137";
// A sub-path, as on GitHub Pages.
const path = "/some/where/";

export default defineConfig({
  testDir: "e2e",
  outputDir: "target/e2e",
  forbidOnly: true,
  timeout: 60_000,
  expect: { timeout: 10_000 },
  reporter: "list",
  projects: [
    { name: "tests", testMatch: "*.spec.ts" },
    { name: "screenshots", testMatch: "screenshots.ts" },
  ],
  use: {
    baseURL: `http://127.0.0.1:${port}${path}`,
    viewport: { width: 1280, height: 720 },
    permissions: ["clipboard-read", "clipboard-write"],
    screenshot: "only-on-failure",
    // It would answer the requests that tests intercept. The offline tests allow it.
    serviceWorkers: "block",
    launchOptions: {
      executablePath: process.env.CHROMIUM,
      args: [
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
      ],
    },
  },
  webServer: {
    command: `node --import tsx scripts/serve.ts ${port} ${path}`,
    url: `http://127.0.0.1:${port}${path}`,
  },
});
