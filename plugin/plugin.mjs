// Generated from the TypeScript in patcher/internal/rules/js. Do not edit.
const retryFiveChannels = process.getBuiltinModule("node:diagnostics_channel");
function retryFiveTell(progress) {
  retryFiveChannels.channel("dsh-retry-five").publish(progress);
}
function retryFiveFailure(thrown) {
  const { message, code, failure } = Object(thrown);
  if (failure?.message && failure.code && failure.code === code) return failure;
  return {
    message: String(message ?? thrown ?? "") || "The model request failed",
    code: typeof code === "string" && code || "UPSTREAM_ERROR"
  };
}
const retryFiveReading = new (process.getBuiltinModule("node:async_hooks")).AsyncLocalStorage();
const retryFiveSockets = /* @__PURE__ */ new Set(["openai-codex"]);
function retryFiveIsOwn(adapter = {}) {
  return /^(PiAi|DeepSeek)Adapter$/.test(adapter.constructor.name) || "profileOf" in adapter && "modelOf" in adapter;
}
function retryFiveWithin(attempt, open) {
  const reads = retryFiveReading.run(attempt, () => open()[Symbol.asyncIterator]());
  return {
    [Symbol.asyncIterator]: () => ({
      next: () => retryFiveReading.run(attempt, () => reads.next()),
      return: async () => await reads.return?.() ?? { done: true, value: void 0 }
    })
  };
}
function retryFiveAtAdapter({ provider, purpose }, next) {
  if (purpose !== void 0) return retryFiveWithin(void 0, next);
  retryFiveTell({ provider });
  return retryFiveWithin(retryFiveReading.getStore(), next);
}
function retryFiveWire(ctx, { provider }) {
  const attempt = /* @__PURE__ */ Symbol();
  const mine = () => retryFiveReading.getStore() === attempt;
  const sent = /* @__PURE__ */ new Map();
  const stops = [];
  let watched = false;
  function progressed(progress) {
    if (!mine()) return;
    if ("provider" in progress) for (const earlier of sent.values()) earlier.own &&= earlier.status !== 200;
    const visible = !retryFiveSockets.has(provider) && String(globalThis.fetch).includes("internal/deps/undici");
    const { adapters } = ctx.get("llm");
    watched = "preparing" in progress || visible && ("sendsBy" in progress ? !progress.sendsBy.includes("codex") : retryFiveIsOwn(adapters?.get(progress.provider)?.adapter));
  }
  function started(request, method, path, upgrade) {
    if (!mine()) return;
    if (upgrade) retryFiveSockets.add(provider);
    const asksModel = /(\/(completions|messages|responses|converse-stream)|:stream\w+)\/?(\?|$)/;
    sent.set(request, { own: method === "POST" && asksModel.test(String(path)) });
  }
  function answered(request, status, retryAfter) {
    Object.assign(sent.get(request) ?? {}, { status, retryAfter });
  }
  function listen(channel, listener) {
    const safely = (message) => {
      try {
        listener(message);
      } catch {
      }
    };
    retryFiveChannels.subscribe(channel, safely);
    stops.push(() => retryFiveChannels.unsubscribe(channel, safely));
  }
  return {
    read(open) {
      listen("undici:request:create", ({ request }) => started(request, request.method, request.path, request.upgrade));
      listen("undici:request:headers", ({ request, response: { statusCode, headers } }) => sent.has(request) && answered(
        request,
        statusCode,
        headers["retry-after"] ?? headers.find?.((_, i) => i % 2 && /^retry-after$/i.test(headers[i - 1]))
      ));
      listen("http.client.request.created", ({ request }) => started(request, request.method, request.path));
      listen("http.client.response.finish", ({ request, response }) => answered(request, response.statusCode, response.headers["retry-after"]));
      listen("http2.client.stream.created", ({ stream, headers }) => started(stream, headers[":method"], headers[":path"]));
      listen("http2.client.stream.finish", ({ stream, headers }) => answered(stream, headers[":status"], headers["retry-after"]));
      listen("dsh-retry-five", progressed);
      stops.push(ctx.on("llm/stream", (request, next) => mine() ? retryFiveAtAdapter(request, next) : next(), { global: true }));
      return retryFiveWithin(attempt, open);
    },
    stop() {
      for (const stop of stops) stop();
    },
    seen() {
      const all = [...sent.values()];
      const own = all.filter((request) => request.own);
      const tries = own.filter(({ status: status2 = 0 }, i) => i === own.length - 1 || status2 < 200 || status2 >= 400 || watched && status2 < 300);
      const { status = 0, retryAfter } = own.at(-1) ?? all.at(-1) ?? {};
      const asked = String(status >= 400 && retryAfter).trim();
      const retryAfterMs = /^[\d.]+$/.test(asked) ? Number(asked) * 1e3 : Date.parse(asked.replace(/(?<!GMT)$/, " GMT")) - Date.now();
      return {
        requests: tries.length,
        silent: watched && all.length === 0,
        retryAfterMs: retryAfterMs > 0 && Number.isFinite(retryAfterMs) ? retryAfterMs : void 0
      };
    }
  };
}
function retryFiveArguments(streamed, finished) {
  const bare = streamed.replace(/"(?:[^"\\]+|\\.)*("|\\?$)/gs, (_, end) => end === '"' ? "" : '"');
  const letters = (json) => json.replace(/\\(?:u([\da-f]{4})|[\\nrtbf])/gi, (_, code) => code ? String.fromCharCode(parseInt(code, 16)) : "").replace(/[^\p{L}\p{N}]/gu, "");
  if (!/^\s*\{/.test(bare)) return void 0;
  if (/\}\s*\{/.test(bare) && letters(streamed).replaceAll(letters(finished), "") !== "") return "two tool calls with one id";
  if (bare.split(/[[{]/).length <= bare.split(/[\]}]/).length) return void 0;
  const word = /[a-z]+$/.exec(bare)?.[0] ?? ".";
  const rest = ["true", "false", "null"].find((literal) => literal.startsWith(word))?.slice(word.length) ?? "";
  const [have, whole] = [letters(streamed + rest), letters(finished)];
  return whole !== have && whole.startsWith(have) ? void 0 : "a tool call that was cut short";
}
function retryFiveReply() {
  const open = /* @__PURE__ */ new Map();
  const ids = /* @__PURE__ */ new Set();
  let said = false, reasoned = false, thought = false;
  let broken;
  function judge({ id = "", name: name2, arguments: finished }, streamed) {
    if (!name2 || /^(undefined|null)?(\||$)/.test(id)) broken = "a tool call with no id or no name";
    broken ??= ids.has(id) ? "two tool calls with one id" : retryFiveArguments(streamed || finished, finished);
    ids.add(id);
  }
  return {
    admits(chunk) {
      const part = chunk.type === "block-end" ? chunk.block : chunk;
      if (part.type === "text" || part.type === "text-delta") {
        said ||= /\S/.test(part.text);
      } else if (part.type === "reasoning" || part.type === "reasoning-delta") {
        thought = true;
        reasoned ||= /\S/.test(part.text);
      } else if (part.type === "usage") {
        thought ||= Boolean(part.usage.reasoningTokens) || part.usage.outputTokens >= 256;
      } else if (part.type === "block-start" && part.blockType === "tool-call") {
        open.set(part.index, { arguments: "" });
      } else if (part.type === "tool-call-delta") {
        const call = open.get(part.index);
        open.set(part.index, { id: part.id, name: part.name || call?.name, arguments: (call?.arguments ?? "") + part.argumentsDelta });
      } else if (chunk.type === "block-end" && part.type === "tool-call") {
        judge(part, open.get(chunk.index)?.arguments);
        open.delete(chunk.index);
        return broken === void 0;
      } else {
        said ||= chunk.type === "block-end";
      }
      return true;
    },
    flaw(kind) {
      const flaw = (what, code, tolerable = false) => ({ failure: { message: `The model sent ${what}`, code }, tolerable });
      for (const call of open.values()) judge(call);
      if (kind === "max-tokens" && (said || thought || ids.size > 0)) return void 0;
      if (broken !== void 0) return flaw(broken, "MALFORMED_RESPONSE");
      if (ids.size > 0) return void 0;
      if (!said) return flaw(reasoned ? "reasoning and no answer" : "an empty reply", "EMPTY_RESPONSE", reasoned);
      return kind === "tool-calls" ? flaw("no tool call, though it announced one", "EMPTY_RESPONSE", true) : void 0;
    }
  };
}
const retryFiveSteps = /* @__PURE__ */ new WeakMap();
function retryFiveListener(ctx) {
  return ctx.events?._hooks?.["agent/request-error"]?.find((hook) => hook.ctx.fiber.name === "llm-retry")?.callback;
}
function retryFiveIsLocal(failure, depth = 0) {
  const { name: name2, code, message, syscall, cause } = Object(failure);
  const beforeSending = /^((MISSING|INVALID)_CREDENTIAL|NO_ADAPTER|ACCOUNT_SIGN_IN_REQUIRED|UNKNOWN_MODEL|UNSUPPORTED_\w+|ATTACHMENT_\w+|IMAGE_OFFLOAD_REQUIRED|INVALID_PREPARED_CALL|INVARIANT)$/;
  const file = /^(E(ACCES|BADF|BUSY|DQUOT|EXIST|FBIG|IO|ISDIR|LOOP|[MN]FILE|NAMETOOLONG|NOENT|NOSPC|NOTDIR|NOTEMPTY|PERM|ROFS|XDEV)|(ERR_)?SQLITE_\w+)\b/;
  return beforeSending.test(String(code)) && !/response/.test(String(message)) || /^Session\w+Error$/.test(String(name2)) || syscall !== "connect" && file.test(String(code === "UNKNOWN" ? message : code)) || cause !== void 0 && depth < 4 && retryFiveIsLocal(cause, depth + 1);
}
async function* retryFiveGuard(ctx, agent, request, open) {
  const earlier = retryFiveSteps.get(agent);
  const before = earlier?.signal?.aborted ? void 0 : earlier;
  retryFiveSteps.delete(agent);
  const wire = retryFiveWire(ctx, request);
  const reply = retryFiveReply();
  let finish;
  let failure;
  let begun = false;
  try {
    for await (const chunk of wire.read(open)) {
      begun ||= chunk.type !== "finish" && chunk.type !== "usage";
      if (chunk.type === "finish") finish = chunk;
      else if (reply.admits(chunk)) yield chunk;
    }
  } catch (error) {
    if (request.signal?.aborted || retryFiveIsLocal(error)) throw error;
    failure = retryFiveFailure(error);
  } finally {
    wire.stop();
  }
  const { requests, silent, retryAfterMs } = wire.seen();
  const failed = (origin) => retryFiveSteps.set(agent, { local: 0, upstream: 0, requests: 0, ...before, latest: { origin, requests: origin === "local" ? 0 : requests || 1 } });
  if (failure === void 0 && finish !== void 0) {
    if ("failure" in finish.reason) {
      failure = finish.reason.failure;
      const reached = requests > 0 || begun || failure.status !== void 0;
      const unsent = silent && failure.code !== "TIMEOUT" && !failure.message.startsWith("OAuth refresh failed");
      if (!reached && (unsent || retryFiveIsLocal(failure))) {
        failed("local");
        return yield finish;
      }
    } else {
      const flaw = reply.flaw(finish.reason.kind);
      const last = (before?.requests ?? 0) + (requests || 1) >= 6 || retryFiveListener(ctx) === void 0;
      if (flaw === void 0 || flaw.tolerable && last) return yield finish;
      failure = flaw.failure;
    }
  }
  failure ??= { message: "The model stream ended before its finish frame", code: "STREAM_CLOSED" };
  const { message, code } = retryFiveFailure({ message: failure.message, code: failure.code === "UNKNOWN" ? "" : failure.code });
  failed("upstream");
  const asked = retryAfterMs === void 0 ? {} : { providerRetryAfterMs: retryAfterMs };
  yield { type: "finish", reason: { kind: "error", failure: { ...asked, ...failure, message, code } } };
}
function retryFiveCount(agent, at) {
  const step = retryFiveSteps.get(agent) ?? { local: 0, upstream: 0, requests: 0, latest: { origin: "upstream", requests: 1 } };
  retryFiveSteps.set(agent, step);
  const id = `${at.turn}.${at.step}`;
  if (step.id !== id) Object.assign(step, { id, signal: at.signal, local: 0, upstream: 0, requests: 0 });
  const { origin, requests } = step.latest;
  step.requests += requests;
  if (++step[origin] <= 5 && step.requests < 6) return { origin, attempt: step[origin] };
  retryFiveSteps.delete(agent);
  return void 0;
}
function retryFiveSetting(always, now) {
  return { toJSON: () => always, valueOf: () => now };
}
async function retryFiveDecide({ origin, attempt }, payload, others, retry) {
  if (origin === "local") return others();
  const action = await Promise.resolve().then(others).catch(() => void 0);
  if (action?.kind === "retry" && /^(CONTEXT_WINDOW_EXCEEDED|IMAGE_OFFLOAD_REQUIRED)$/.test(payload.failure.code)) return action;
  const { providerRetryAfterMs: asked = 0, ...unhurried } = payload.failure;
  const wait = asked > 0 ? 1e4 : 500 * 2 ** (attempt - 1) * (0.9 + Math.random() * 0.2);
  const retryPolicy = {
    mode: "normal",
    maxRetries: 5,
    initialDelayMs: retryFiveSetting(500, wait),
    maxDelayMs: retryFiveSetting(1e4, wait),
    jitterRatio: retryFiveSetting(0.1, 0),
    retryableCodes: Object.assign([], { includes: () => true })
  };
  return retry({ ...payload, failure: asked > 1e4 ? unhurried : payload.failure, retryPolicy }, async () => action);
}
export const name = "dsh-retry-five";
export function apply(ctx) {
  let warned = false;
  function giveUp() {
    if (!warned) console.warn("dsh-retry-five: this DSH lacks llm-retry or an event that the plugin needs, so the plugin does nothing.");
    warned = true;
  }
  function attempt(work) {
    try {
      return work();
    } catch {
      giveUp();
      return void 0;
    }
  }
  const asking = /* @__PURE__ */ new WeakSet();
  const known = /* @__PURE__ */ new WeakSet();
  let patched = false;
  const first = { prepend: true, global: true };
  const mount = () => [
    ctx.on("llm/stream", (request, next) => {
      const { purpose, sessionId } = request;
      const agent = attempt(() => purpose === void 0 && sessionId !== void 0 && ctx.get("agents")?.get(sessionId));
      if (agent) known.add(agent);
      return agent && asking.delete(agent) ? retryFiveGuard(ctx, agent, request, next) : next();
    }, first),
    ctx.on("llm/stream", (request, next) => retryFiveReading.getStore() ? retryFiveAtAdapter(request, next) : next(), { global: true }),
    ctx.on("agent/request-error", async (payload, next) => {
      patched ||= "origin" in payload;
      if (patched || !known.has(payload.agent)) return next();
      const retry = attempt(() => retryFiveSteps.has(payload.agent) && retryFiveListener(ctx));
      if (!retry || !Reflect.set(payload, "retryPolicy", void 0)) {
        giveUp();
        return next();
      }
      const counted = retryFiveCount(payload.agent, payload);
      return counted && retryFiveDecide(counted, payload, next, retry);
    }, first)
  ];
  attempt(() => {
    let mounted = mount();
    ctx.on("agent/request", async (payload, next) => {
      const config = await next();
      attempt(() => {
        known.add(payload.agent);
        patched ||= String(payload.agent.constructor).includes("retryFive");
        if (patched) return;
        if (retryFiveListener(ctx) === void 0) return giveUp();
        for (const unmount of mounted) unmount();
        mounted = mount();
        asking.add(payload.agent);
      });
      return config;
    }, first);
  });
}
