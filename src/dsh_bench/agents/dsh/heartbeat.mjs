// A DSH plugin that lets the bench see signs of life which the SDK does not report.

const EVERY_MS = 100;

export const name = "dsh-bench-heartbeat";

export function apply(ctx) {
  reportTokens(ctx);
  ctx.inject(["shellEnv"], markCommands);
}

// The SDK reports a reply or a compaction only once it has ended, so without this a model that thinks for ever looks
// just like an endpoint that has stalled.
function reportTokens(ctx) {
  const toldAt = new Map();

  function report(sessionId, chunk) {
    const now = performance.now();
    if (!chunk?.type.endsWith("-delta") || now - toldAt.get(sessionId) < EVERY_MS) return;
    toldAt.set(sessionId, now);
    process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", method: "bench.heartbeat", params: { sessionId } })}\n`);
  }

  async function* reported(sessionId, chunks) {
    for await (const chunk of chunks) {
      report(sessionId, chunk);
      yield chunk;
    }
  }

  ctx.on("agent/assistant-stream", ({ agent, frame }) => report(String(agent.session.id), frame.chunk));
  ctx.on("llm/stream", (options, next) =>
    options.purpose === "compaction" ? reported(String(options.sessionId), next()) : next(),
  );
}

// A command's processes inherit these. The SDK names the tool call behind a background job, but not its processes.
// The trial's marker has to be handed on, since DSH drops every DSH_* variable of its own environment.
function markCommands(ctx) {
  ctx.shellEnv.register({
    name,
    variables: {
      DSH_BENCH_CALL: { description: "The session and tool call that started this command." },
      DSH_BENCH_TRIAL: { description: "The trial that this command belongs to." },
    },
    resolve: ({ agent, callId }) => ({
      DSH_BENCH_CALL: `${agent?.session.id} ${callId}`,
      DSH_BENCH_TRIAL: process.env.DSH_BENCH_TRIAL ?? "",
    }),
  });
}
