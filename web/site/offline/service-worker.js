// Keeps one whole version of the site, so that it works offline. The build fills in FILES and VERSION.
// A new version waits until the page asks for it, so a page never mixes the files of two.

const PREFIX = `tabquery ${self.registration.scope} `;
const CACHE = PREFIX + VERSION;

async function install() {
  const cache = await caches.open(CACHE);
  await cache.addAll(FILES.map((name) => new Request(name, { cache: "no-cache" })));
}

async function activate() {
  const old = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
  await Promise.all(old.map((name) => caches.delete(name)));
  await self.clients.claim();
}

async function answer(request) {
  const isHome = request.url.split(/[?#]/)[0] === self.registration.scope;
  const kept = await caches.match(isHome ? "index.html" : request, { cacheName: CACHE, ignoreSearch: true });
  // A browser refuses to show a page whose response came by a redirect, as index.html does on some hosts.
  return kept ? new Response(kept.body, kept) : fetch(request);
}

self.addEventListener("install", (event) => event.waitUntil(install()));
self.addEventListener("activate", (event) => event.waitUntil(activate()));
self.addEventListener("fetch", (event) => event.respondWith(answer(event.request)));
self.addEventListener("message", () => self.skipWaiting());
