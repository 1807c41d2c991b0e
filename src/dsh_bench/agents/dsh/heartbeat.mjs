// A DSH plugin that tells the bench when a model is producing tokens. The SDK reports a reply only once it has ended,
// so without this a model that thinks for ever looks just like an endpoint that has stalled.

const EVERY_MS = 100;

export const name = "dsh-bench-heartbeat";

export function apply(ctx) {
  const toldAt = new WeakMap();
  ctx.on("agent/assistant-stream", ({ agent, frame }) => {
    const now = performance.now();
    if (!frame.chunk?.type.endsWith("-delta") || now - toldAt.get(agent) < EVERY_MS) return;
    toldAt.set(agent, now);
    const params = { sessionId: String(agent.session.id) };
    process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", method: "bench.heartbeat", params })}\n`);
  });
}
