// Caches the site for offline use: network-first for the page, cache-first for assets. An asset's
// URL contains its content hash, so a cached asset is never stale and versions cannot mix.

const BASE_URL = registration.scope;
const CACHE_NAME = `knn-explorer ${BASE_URL}`; // Other sites can share this origin's caches.
const NETWORK_TIMEOUT_MS = 4000;

const isPageUrl = (url) => [BASE_URL, `${BASE_URL}index.html`].includes(url.split(/[?#]/)[0]);
const getCachedResponse = (url) => caches.match(url, { cacheName: CACHE_NAME }).catch(() => undefined);

addEventListener("install", () => skipWaiting());
addEventListener("activate", (event) => event.waitUntil(clients.claim()));

addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.mode === "navigate" && isPageUrl(request.url)) {
    event.respondWith(fetchPage(request));
  } else if (request.url.startsWith(`${BASE_URL}assets/`) && request.cache !== "reload") {
    event.respondWith(getCachedResponse(request.url).then((response) => response ?? fetch(request)));
  }
});

// A page sends its asset URLs, and the reply is whether the site is cached. Updates run one at a time.
let lastUpdate = Promise.resolve();
addEventListener("message", (event) => {
  lastUpdate = lastUpdate.then(() => updateCache(event.data)).catch(() => false);
  event.waitUntil(lastUpdate.then((isCached) => event.source.postMessage(isCached)));
});

/** Returns the server's page, or the cached page after a network error, a 5xx status or a timeout. */
async function fetchPage(request) {
  const responsePromise = fetch(request, { cache: "no-cache" });
  const cachedPage = await getCachedResponse(BASE_URL);
  if (!cachedPage) return responsePromise;
  const timeout = new Promise((resolve) => setTimeout(resolve, NETWORK_TIMEOUT_MS));
  const response = await Promise.race([responsePromise, timeout]).catch(() => undefined);
  return response && response.status < 500 ? response : cachedPage;
}

/** Caches the deployed version, retains `urlsInUse`, and returns whether the site is cached. */
async function updateCache(urlsInUse) {
  const page = await fetch(BASE_URL, { cache: "no-cache" }).catch(() => undefined);
  if (!page?.ok || page.redirected) return Boolean(await getCachedResponse(BASE_URL));
  // The development server sends no-store, because its sources can change at any time.
  if (page.headers.get("Cache-Control")?.includes("no-store")) {
    await caches.delete(CACHE_NAME);
    return false;
  }
  const [, manifestJson] = (await page.clone().text()).match(/id="assets">(.*?)<\/script>/);
  const assets = Object.values(JSON.parse(manifestJson)).map((asset) => ({ ...asset, url: BASE_URL + asset.url }));
  const cache = await caches.open(CACHE_NAME);
  for (const { url, isOnDemand } of assets) {
    if (isOnDemand && !urlsInUse.includes(url)) continue;
    if (!(await cache.match(url))) await cache.put(url, await fetchVerifiedAsset(url));
  }
  await cache.put(BASE_URL, page); // Last, so that a cached page always has all of its assets.
  await pruneCache(cache, [BASE_URL, ...assets.map(({ url }) => url), ...urlsInUse]);
  return true;
}

/** Fetches an asset and checks it against the hash in its URL. The retry bypasses the HTTP cache. */
async function fetchVerifiedAsset(url) {
  for (const cacheMode of ["force-cache", "reload"]) {
    const response = await fetch(url, { cache: cacheMode });
    const digest = await crypto.subtle.digest("SHA-256", await response.clone().arrayBuffer());
    const hexBytes = [...new Uint8Array(digest, 0, 6)].map((byte) => byte.toString(16).padStart(2, "0"));
    if (url.includes(`-${hexBytes.join("")}.`)) return response;
  }
  throw new Error(`The content of ${url} does not match the hash in its URL`);
}

/** Deletes all but `retainedUrls`, unless another tab is open: it may need an older version's assets. */
async function pruneCache(cache, retainedUrls) {
  const tabs = await clients.matchAll({ includeUncontrolled: true });
  if (tabs.filter(({ url }) => isPageUrl(url)).length > 1) return;
  for (const { url } of await cache.keys()) {
    if (!retainedUrls.includes(url)) await cache.delete(url);
  }
}
