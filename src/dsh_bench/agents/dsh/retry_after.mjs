// A DSH plugin that tells the bench of an endpoint's Retry-After. DSH reads that header for DeepSeek's API alone.
// A short wait is kept here, by holding DSH's next try back. A long one is the bench's to keep.

import { setTimeout as sleep } from "node:timers/promises";

const SHORT_MS = 10_000;

export const name = "dsh-bench-retry-after";

function waitMs(header) {
  return /^\d+(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
}

export function apply() {
  const send = globalThis.fetch;
  const notBefore = new Map();
  globalThis.fetch = async (resource, options) => {
    if (options?.method?.toUpperCase() !== "POST") return send(resource, options);
    const url = String(resource.url ?? resource);
    const early = notBefore.get(url) - Date.now();
    if (early > 0) await sleep(early);
    const response = await send(resource, options);
    const ms = response.status === 429 || response.status >= 500 ? waitMs(response.headers.get("retry-after")) : 0;
    if (ms > 0) {
      if (ms <= SHORT_MS) notBefore.set(url, Date.now() + ms);
      const params = { seconds: ms / 1000 };
      process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", method: "bench.retryAfter", params })}\n`);
    }
    return response;
  };
}
