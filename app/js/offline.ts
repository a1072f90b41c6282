// The service worker, which lets the page open without a network once it has been visited.
//
// The page itself always comes from the network if that can be reached, so a new release shows at once. Each
// release keeps its files in a cache of its own, until no tab needs the release before it.

/** `scripts/bundle.ts` fills these in: the folder of this release's assets, and every file to keep. */
declare const RELEASE: string;
declare const FILES: string[];

/** The parts of a service worker's scope that are used here. The DOM's types and a worker's cannot be mixed. */
interface Scope {
  registration: { scope: string };
  clients: { claim(): Promise<void> };
  addEventListener(name: string, listener: (event: WorkerEvent) => void): void;
}
interface WorkerEvent {
  request: Request;
  waitUntil(work: Promise<unknown>): void;
  respondWith(response: Promise<Response>): void;
}

const worker = globalThis as unknown as Scope;
const site = worker.registration.scope;
const prefix = `wavebolt ${site} `;
const cacheName = prefix + RELEASE;

async function install() {
  const page = await fetch(site, { cache: "no-cache" });
  if (!(await page.clone().text()).includes(RELEASE)) throw new Error("Another release has been deployed.");
  const cache = await caches.open(cacheName);
  await cache.addAll(FILES);
  await cache.put(site, page);
}

async function activate() {
  const stale = (await caches.keys()).filter((name) => name.startsWith(prefix) && name !== cacheName);
  await Promise.all(stale.map((name) => caches.delete(name)));
  await worker.clients.claim();
}

async function answer(request: Request, path: string) {
  if (path.startsWith("assets-")) return (await caches.match(request)) ?? fetch(request);
  return fetch(request).catch(
    async () => (await caches.match(path === "index.html" ? site : site + path, { cacheName })) ?? Response.error(),
  );
}

worker.addEventListener("install", (event) => event.waitUntil(install()));
worker.addEventListener("activate", (event) => event.waitUntil(activate()));
worker.addEventListener("fetch", (event) => {
  const path = event.request.url.slice(site.length).replace(/[?#].*/, "");
  const isOurs = ["", "index.html", "favicon.svg"].includes(path) || path.startsWith("assets-");
  if (isOurs && event.request.url.startsWith(site)) event.respondWith(answer(event.request, path));
});

export {};
