// Loads the page's Rust and Monaco at the same time, and starts the page.

/** What wasm-bindgen generates for `app/src/lib.rs`. */
interface App {
  default(): Promise<unknown>;
  start(workerUrl: string, monacoLoaded: Promise<unknown>): Promise<void>;
}

const asset = (name: string) => new URL(name, import.meta.url).href;
const loading = document.getElementById("loading");

try {
  const monacoLoaded = import(asset("monaco.js"));
  const app: App = await import(asset("wavebolt-app.js"));
  await app.default();
  await app.start(asset("wavebolt-worker_loader.js"), monacoLoaded);
  loading?.remove();
  // Without a service worker, as on an insecure origin, the page only needs the network to open.
  if (location.search !== "?embed") navigator.serviceWorker?.register("offline.js").catch(() => {});
} catch (error) {
  loading?.replaceChildren(`Wavebolt could not start: ${error}`);
}

export {};
