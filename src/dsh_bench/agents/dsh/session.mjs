// A DSH plugin that does what the web app and its user would: it gives the session the profile's default preset, and
// answers the agent's questions. It also tells the bench what has loaded.

import { createInterface } from "node:readline";
import { format } from "node:util";

const FAILED = 3; // A state of a Cordis fiber.

export const name = "dsh-bench-session";

function send(message) {
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
}

export function apply(ctx) {
  process.stdin.once("end", () => setTimeout(() => process.exit(0), 1000)); // The web app would outlive a killed bench.
  reportWarnings(ctx);
  answerTheAgent(ctx);
  ctx.inject(["agents"], mountPreset);
  ctx.on("agent/status", once(() => send({ method: "bench.loaded", params: { rows: activeRows(ctx) } })));
}

function once(step) {
  let done = false;
  return () => {
    if (!done) step();
    done = true;
  };
}

// DSH goes on without a skill or an MCP server that fails, and only logs it.
function reportWarnings(ctx) {
  ctx.logger.exporter({
    levels: { default: 2 },
    export({ type, args }) {
      if (type === "warn" || type === "error") send({ method: "bench.warning", params: { text: format(...args) } });
    },
  });
}

// The SDK server makes its sessions without one.
function mountPreset(ctx) {
  const registry = Object.getPrototypeOf(ctx.agents);
  const create = registry.create;
  registry.create = async function (options) {
    const presets = ctx.get("agentPresets");
    if (!presets || options.setup || options.meta?.parentSession) return create.call(this, options);
    const { id, broken } = await presets.resolve();
    if (broken) {
      send({ method: "bench.presetBroken", params: {} });
      throw new Error(`the preset ${id} is broken: ${String(broken).replaceAll("\n", " ")}`);
    }
    const setup = async (agentCtx) => void (await presets.mount(agentCtx, id));
    return create.call(this, { ...options, meta: { ...options.meta, agentPreset: id }, setup });
  };
}

// The answers stay with the bench until they are asked for, where the agent cannot read them.
function answerTheAgent(ctx) {
  const waiting = new Map();
  let lines;

  function ask(method, params) {
    lines ??= createInterface({ input: process.stdin }).on("line", (line) => {
      const { id, result } = JSON.parse(line);
      waiting.get(id)?.(result);
    });
    const id = `bench-${waiting.size}`;
    return new Promise((resolve) => {
      waiting.set(id, resolve);
      send({ id, method, params });
    });
  }

  if (process.env.DSH_BENCH_APPROVES) {
    // Without a sandbox of its own, DSH would turn every request down unasked.
    ctx.inject(["approval"], ({ approval }) => void (Object.getPrototypeOf(approval).effectivePolicy = () => "ask"));
  }
  const first = { prepend: true, global: true };
  ctx.on("user-questions/request", ({ questions }) => ask("bench.questions", { questions }), first);
  ctx.on("approval/request", () => ask("bench.approval", {}), first);
}

// DSH's own report leaves out a failure in what a plugin starts for itself, as with `ctx.inject`.
function activeRows(ctx) {
  const fibers = [...ctx.registry.values()].flatMap((runtime) => [...runtime.fibers]);
  return fibers
    .filter((fiber) => fiber.entry)
    .map(({ entry: { options }, state, _error }) => ({
      id: options.id,
      name: options.name,
      server: options.config?.serverName,
      error: state === FAILED ? String(_error) : undefined,
    }));
}
