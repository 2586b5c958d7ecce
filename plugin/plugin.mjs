// Generated from the TypeScript in patcher/internal/rules/js. Do not edit.
const retryFiveChannels = process.getBuiltinModule("node:diagnostics_channel");
function retryFiveFailure(thrown) {
  const { message, code, failure } = Object(thrown);
  if (failure?.message && failure.code && failure.code === code) return failure;
  return {
    message: String(message ?? thrown ?? "") || "The model request failed",
    code: typeof code === "string" && code || "UPSTREAM_ERROR"
  };
}
const retryFivePrivate = {
  at(agent) {
    return agent.phase ?? {};
  },
  isOwnAdapter(ctx, provider) {
    const llm = ctx.get("llm");
    const adapter = llm?.adapters?.get?.(provider)?.adapter ?? {};
    return /^(PiAi|DeepSeek)Adapter$/.test(adapter.constructor?.name) || "profileOf" in adapter && "modelOf" in adapter;
  },
  fetchShows() {
    return String(globalThis.fetch).includes("internal/deps/undici") && [1, 2].every((version) => {
      const dispatcher = Reflect.get(globalThis, /* @__PURE__ */ Symbol.for(`undici.globalDispatcher.${version}`));
      return !dispatcher || /^(Agent|Dispatcher1Wrapper)$/.test(dispatcher.constructor?.name) && dispatcher.dispatch === dispatcher.constructor.prototype.dispatch && !Object.getOwnPropertySymbols(dispatcher).some((key) => dispatcher[key]?.connections);
    });
  },
  isRenewal({ message }) {
    return String(message).startsWith("OAuth refresh failed");
  },
  isSentTwice(callId) {
    return callId.includes("|");
  },
  isPatched(agent) {
    return String(agent.constructor).includes("retryFive");
  },
  hooks(ctx, event, plugin) {
    return ctx.events?._hooks?.[event]?.filter((hook) => hook.ctx.fiber.name === plugin) ?? [];
  },
  change(payload, changes) {
    return Object.entries(changes).every(([key, value]) => Reflect.set(payload, key, value));
  }
};
const retryFiveWires = /* @__PURE__ */ new WeakMap();
const retryFiveReading = new (process.getBuiltinModule("node:async_hooks")).AsyncLocalStorage();
const retryFiveAsked = /* @__PURE__ */ new WeakMap();
const retryFiveSockets = /* @__PURE__ */ new Set(["openai-codex"]);
function retryFiveRetryAfter(header, now) {
  const text = String(header("retry-after")).trim();
  const date = Date.parse(text.endsWith("GMT") ? text : `${text} GMT`);
  const waits = [Number(String(header("retry-after-ms"))), /^[\d.]+$/.test(text) ? Number(text) * 1e3 : date - now];
  return waits.find((ms) => ms > 0 && Number.isFinite(ms));
}
function retryFiveStarted(request, method, path, upgrade) {
  const wire = retryFiveReading.getStore();
  if (wire === void 0) return;
  wire.sent = true;
  if (upgrade) retryFiveSockets.add(wire.provider);
  if (wire.busy) return;
  const own = method === "POST" && /(\/(completions|messages|responses|converse-stream)|:stream\w+)\/?(\?|$)/.test(String(path));
  wire.busy = own;
  retryFiveAsked.set(request, { wire, own });
}
function retryFiveAnswered(request, status = 0, headers = {}) {
  const { wire, own } = retryFiveAsked.get(request) ?? {};
  if (wire === void 0 || status >= 100 && status < 200) return;
  retryFiveAsked.delete(request);
  const header = (name2) => Array.isArray(headers) ? headers.find((_, i) => i % 2 === 1 && String(headers[i - 1]).toLowerCase() === name2) : headers[name2];
  wire.retryAfterMs = status >= 400 ? retryFiveRetryAfter(header, Date.now()) : void 0;
  if (!own) return;
  wire.busy = status >= 200 && status < 300;
  const redirected = status >= 300 && status < 400;
  if (!redirected) wire.requests++;
}
function retryFiveProgressed(progress) {
  const wire = retryFiveReading.getStore();
  if (wire) wire.watched = "preparing" in progress || !progress.sendsBy.includes("codex") && retryFiveShows(wire);
}
function retryFiveShows({ provider }) {
  return !retryFiveSockets.has(provider) && retryFivePrivate.fetchShows();
}
function retryFiveAtAdapter(ctx, request, next) {
  const wire = request.signal && retryFiveWires.get(request.signal);
  if (wire === void 0 || request.purpose !== void 0) return next();
  if (wire.busy || wire.messages !== request.messages) wire.requests = 0;
  wire.busy = false;
  wire.messages = request.messages;
  wire.watched = retryFiveShows(wire) && retryFivePrivate.isOwnAdapter(ctx, request.provider);
  const reads = retryFiveReading.run(wire, () => next()[Symbol.asyncIterator]());
  return (async function* () {
    yield* {
      [Symbol.asyncIterator]: () => ({
        next: () => retryFiveReading.run(wire, () => reads.next()),
        return: async () => await reads.return?.() ?? { done: true, value: void 0 }
      })
    };
  })();
}
function retryFiveListen(ctx) {
  const listeners = {
    "undici:request:create": ({ request }) => retryFiveStarted(request, request.method, request.path, request.upgrade),
    "undici:request:headers": ({ request, response }) => retryFiveAnswered(request, response.statusCode, response.headers),
    "undici:request:error": ({ request }) => retryFiveAnswered(request),
    "http.client.request.created": ({ request }) => retryFiveStarted(request, request.method, request.path),
    "http.client.response.finish": ({ request, response }) => retryFiveAnswered(request, response.statusCode, response.headers),
    "http.client.request.error": ({ request }) => retryFiveAnswered(request),
    "http2.client.stream.created": ({ stream, headers }) => retryFiveStarted(stream, headers[":method"], headers[":path"]),
    "http2.client.stream.finish": ({ stream, headers }) => retryFiveAnswered(stream, headers[":status"], headers),
    "http2.client.stream.close": ({ stream }) => retryFiveAnswered(stream),
    "dsh-retry-five": retryFiveProgressed
  };
  for (const [channel, listener] of Object.entries(listeners)) {
    const safely = (message) => {
      try {
        listener(message);
      } catch {
      }
    };
    ctx.effect(() => {
      retryFiveChannels.subscribe(channel, safely);
      return () => retryFiveChannels.unsubscribe(channel, safely);
    });
  }
}
function retryFivePlaces(ctx, mount) {
  const mountAll = () => [...mount(), ctx.on("llm/stream", (request, next) => retryFiveAtAdapter(ctx, request, next), { global: true })];
  let mounted = mountAll();
  let moved = false;
  retryFiveListen(ctx);
  ctx.on("internal/listener", (event) => {
    moved ||= event === "llm/stream" || event === "agent/request-error";
  }, { global: true });
  return () => {
    if (!moved) return;
    for (const unmount of mounted) unmount();
    mounted = mountAll();
    moved = false;
  };
}
function retryFiveParses(json) {
  try {
    JSON.parse(json);
    return true;
  } catch {
    return false;
  }
}
function retryFiveScan(text) {
  let bare = "", depth = 0, quoted = false, at = 0;
  while (at < text.length) {
    const char = text.charAt(at++);
    if (char === '"') quoted = !quoted;
    if (char === '"' || !quoted) bare += char;
    if (quoted && char === "\\") at++;
    if (!quoted && "{[".includes(char)) depth++;
    if (!quoted && "}]".includes(char) && --depth === 0) break;
  }
  return { bare, rest: text.slice(at) };
}
function retryFiveLetters(json) {
  return json.replace(/\\(?:u([\da-f]{0,4})|[\\nrtbf])/gi, (_, code) => code?.length === 4 ? String.fromCharCode(parseInt(code, 16)) : "").replace(/\d+(\.\d+)?(e[+-]?\d+)?/gi, (number) => String(Number(number))).replace(/[^\p{L}\p{N}]/gu, "");
}
function retryFiveArguments(id, streamed, finished) {
  if (streamed.trim() === "" || retryFiveParses(streamed)) return void 0;
  const { bare, rest } = retryFiveScan(streamed);
  if (retryFivePrivate.isSentTwice(id)) {
    const held = retryFiveLetters(/[a-z]$/.test(bare) ? finished.replace(/(true|false|null)[\]}]+$/, "") : finished);
    if (!retryFiveLetters(streamed).startsWith(held)) return void 0;
  }
  if (!retryFiveParses(bare.replace(/,\s*(?=[\]}])/g, ""))) return "cut";
  return rest.trim() === "" ? void 0 : "joined";
}
function retryFiveIsTyped(chunk) {
  const strings = (...values) => values.every((value) => typeof value === "string");
  const part = chunk.type === "block-end" ? chunk.block : chunk;
  switch (part.type) {
    case "text":
    case "text-delta":
    case "reasoning":
    case "reasoning-delta":
      return strings(part.text);
    case "tool-call-delta":
      return strings(part.id, part.name ?? "", part.argumentsDelta);
    case "tool-call":
      return strings(part.id ?? "", part.name ?? "", part.arguments);
    case "usage":
      return Object.values(part.usage).every((count) => typeof count === "number" ? Number.isFinite(count) : count !== void 0);
    default:
      return true;
  }
}
function retryFiveFollow() {
  const reply = { calls: 0, said: false, thought: false, text: "", outputTokens: 0 };
  const open = /* @__PURE__ */ new Map();
  const ids = /* @__PURE__ */ new Set();
  const texts = /* @__PURE__ */ new Map();
  function called({ id, name: name2, arguments: finished }, streamed) {
    reply.calls++;
    if (!id || !name2 || ids.has(id)) {
      reply.refused ??= id && name2 ? "two tool calls with one id" : "a tool call with no id or no name";
      return void 0;
    }
    ids.add(id);
    const flawed = retryFiveArguments(id, streamed || finished, finished);
    reply.flawed ??= flawed;
    return flawed === "cut" && retryFiveParses(finished) ? "{}" : finished;
  }
  return {
    admit(chunk) {
      if (!retryFiveIsTyped(chunk)) {
        reply.refused = "a part of the wrong type";
        return void 0;
      }
      const part = chunk.type === "block-end" ? chunk.block : chunk;
      if (part.type === "text-delta") {
        texts.set(part.index, (texts.get(part.index) ?? "") + part.text);
      } else if (chunk.type === "block-end" && part.type === "text") {
        texts.set(chunk.index, part.text);
      } else if (part.type === "reasoning" || part.type === "reasoning-delta") {
        reply.thought = true;
      } else if (part.type === "usage") {
        reply.outputTokens = part.usage.outputTokens;
        reply.thought ||= Boolean(part.usage.reasoningTokens) || part.usage.outputTokens >= 256;
      } else if (part.type === "block-start" && part.blockType === "tool-call") {
        open.set(part.index, { id: "", name: "", arguments: "" });
      } else if (part.type === "tool-call-delta") {
        const { name: name2 = "", arguments: streamed = "" } = open.get(part.index) ?? {};
        open.set(part.index, { id: part.id, name: part.name || name2, arguments: streamed + part.argumentsDelta });
        if (part.id === "") return void 0;
        if (!part.name) return { type: part.type, index: part.index, id: part.id, argumentsDelta: part.argumentsDelta };
      } else if (chunk.type === "block-end" && part.type === "tool-call") {
        const whole = called(part, open.get(chunk.index)?.arguments ?? "");
        open.delete(chunk.index);
        return whole === void 0 ? void 0 : { ...chunk, block: { ...part, arguments: whole } };
      } else {
        reply.said ||= chunk.type === "block-end";
      }
      return chunk;
    },
    end() {
      for (const call of open.values()) called(call, call.arguments);
      const text = [...texts.values()].join("");
      return { ...reply, text, said: reply.said || /\S/.test(text) };
    }
  };
}
function retryFiveIsLocal(failure, depth = 0) {
  const { name: name2, code, message, syscall, cause } = Object(failure);
  const beforeSending = /^(MISSING_CREDENTIAL|INVALID_(CREDENTIAL|CONFIG|IMAGE|PREPARED_CALL)|NO_(ADAPTER|CREDENTIAL_STORE)|IMAGE_(OFFLOAD_REQUIRED|TOO_LARGE)|ACCOUNT_SIGN_IN_REQUIRED|UNKNOWN_MODEL|REQUEST_HEADERS|UNSUPPORTED_\w+|ATTACHMENT_\w+|INVARIANT)$/;
  const file = /^(E(ACCES|BADF|BUSY|DQUOT|EXIST|FBIG|IO|ISDIR|LOOP|[MN]FILE|NAMETOOLONG|NOENT|NOSPC|NOTDIR|NOTEMPTY|PERM|ROFS|XDEV)|(ERR_)?SQLITE_\w+)\b/;
  return beforeSending.test(String(code)) && !/response/.test(String(message)) || /^Session\w+Error$/.test(String(name2)) || syscall !== "connect" && file.test(String(code === "UNKNOWN" ? message : code)) || cause !== void 0 && depth < 4 && retryFiveIsLocal(cause, depth + 1);
}
function retryFiveIsUpstream(failure) {
  const answered = /^(AUTH|FORBIDDEN|QUOTA|RATE_LIMIT|SERVER|TIMEOUT|CONTEXT_WINDOW_EXCEEDED|STREAM_CLOSED|(EMPTY|MALFORMED)_RESPONSE)$/;
  return answered.test(failure.code) || /\b[45]\d\d\b/.test(failure.message) || retryFivePrivate.isRenewal(failure);
}
function retryFiveDoubt(kind, { calls, flawed, said, thought, text }) {
  if (kind === "max-tokens") return said || thought || calls > 0 ? void 0 : "nothing before its token limit";
  if (calls > 0) return flawed && (flawed === "cut" ? "a tool call that was cut short" : "two tool calls in one");
  if (!said) return thought ? "reasoning and no answer" : "an empty reply";
  if (kind === "tool-calls") return "no tool call, though it announced one";
  return /<\/?[｜|]+DSML[｜|][^<>]*>?$/.test(text.trimEnd().slice(-200)) ? "a tool call as text" : void 0;
}
function retryFiveOutcome(seen) {
  const { kind, failure, reply, keptKind } = seen;
  const sent = (origin, what, code) => ({ origin, failure: { message: `The model sent ${what}`, code } });
  if (failure) {
    if (seen.thrown || seen.reached || failure.status !== void 0) return { origin: "upstream", failure };
    return { origin: retryFiveIsLocal(failure) || seen.silent && !retryFiveIsUpstream(failure) ? "local" : "upstream", failure };
  }
  if (kind === void 0) return { origin: "upstream", failure: { message: "The model stream ended before its finish frame", code: "STREAM_CLOSED" } };
  if (reply === void 0) return void 0;
  const callsDropped = kind === "max-tokens" && reply.refused !== "a part of the wrong type";
  if (reply.refused && !callsDropped) return sent("upstream", reply.refused, "MALFORMED_RESPONSE");
  const spent = reply.outputTokens >= (seen.maxTokens ?? Infinity);
  const blank = !reply.said && !reply.thought && reply.calls === 0;
  if (blank && seen.firstStep && kind !== "max-tokens" && !spent) return sent("upstream", "an empty reply", "EMPTY_RESPONSE");
  const doubt = retryFiveDoubt(kind, reply);
  if (keptKind === void 0) return doubt && seen.mayAsk && !spent ? sent("doubt", doubt, "DOUBTFUL_REPLY") : void 0;
  const worse = doubt ?? (kind === "max-tokens" && keptKind !== kind ? "a reply that hit its token limit" : void 0);
  return worse === void 0 ? void 0 : sent(doubt && !spent ? "doubt" : "upstream", worse, "DOUBTFUL_REPLY");
}
const retryFiveFailed = /* @__PURE__ */ new WeakMap();
const retryFiveSteps = /* @__PURE__ */ new WeakMap();
function retryFiveStep(agent, at) {
  const id = `${at.turn}.${at.step}`;
  const step = retryFiveSteps.get(agent);
  return step?.id === id ? step : { id, local: 0, upstream: 0, doubt: 0, requests: 0, open: true };
}
function retryFiveCount(before, { origin, requests, reply }) {
  const step = { ...before, [origin]: before[origin] + 1, requests: before.requests + requests, kept: before.open ? before.kept ?? reply : void 0 };
  const allowed = step.kept ? origin === "doubt" && step.doubt <= 2 : step[origin] <= 5;
  return { ...step, open: before.open && allowed && step.requests < 6 };
}
async function retryFiveRecover(agent, at, ask) {
  const failed = retryFiveFailed.get(agent) ?? { origin: "upstream", requests: 1 };
  const step = retryFiveCount(retryFiveStep(agent, at), failed);
  retryFiveFailed.delete(agent);
  retryFiveSteps.set(agent, step);
  const asked = step.open ? ask({ origin: failed.origin, attempt: step[failed.origin] }) : void 0;
  if (step.kept === void 0) return asked;
  step.open = (await asked?.catch(() => void 0))?.kind === "retry";
  return { kind: "retry" };
}
async function* retryFiveGuard(agent, at, request, open) {
  const step = retryFiveStep(agent, at);
  retryFiveFailed.delete(agent);
  if (step.kept && !step.open) {
    retryFiveSteps.delete(agent);
    return yield* step.kept.chunks;
  }
  const wire = { provider: request.provider, requests: 0 };
  const follower = retryFiveFollow();
  const chunks = [];
  let finish;
  let thrown;
  let begun = false;
  let checked = true;
  function check(work, otherwise) {
    try {
      return work();
    } catch {
      checked = false;
      return otherwise;
    }
  }
  try {
    if (request.signal) retryFiveWires.set(request.signal, wire);
    for await (const chunk of open()) {
      begun ||= chunk.type !== "finish" && chunk.type !== "usage";
      if (chunk.type === "finish") finish = chunk;
      const admitted = chunk.type === "finish" ? void 0 : check(() => follower.admit(chunk), chunk);
      if (admitted === void 0) continue;
      chunks.push(admitted);
      yield admitted;
    }
  } catch (error) {
    if (request.signal?.aborted || retryFiveIsLocal(error) && !step.kept) throw error;
    thrown = retryFiveFailure(error);
  } finally {
    if (request.signal) retryFiveWires.delete(request.signal);
    wire.messages = void 0;
  }
  const reply = check(follower.end, void 0);
  const requests = wire.requests || 1;
  const outcome = retryFiveOutcome({
    kind: finish?.reason.kind,
    failure: thrown ?? (finish && "failure" in finish.reason ? finish.reason.failure : void 0),
    thrown: thrown !== void 0,
    reply: checked ? reply : void 0,
    reached: begun || wire.requests > 0,
    silent: Boolean(wire.watched && !wire.sent),
    maxTokens: request.maxTokens,
    firstStep: at.step === 1,
    mayAsk: at.step !== void 0 && step.requests + requests < 6,
    keptKind: step.kept?.kind
  });
  if (finish) chunks.push(finish);
  if (outcome === void 0) {
    retryFiveSteps.delete(agent);
  } else if (outcome.origin === "local") {
    retryFiveFailed.set(agent, { origin: "local", requests: 0 });
  } else {
    const { origin, failure } = outcome;
    retryFiveFailed.set(agent, { origin, requests, reply: origin === "doubt" ? { chunks, kind: finish?.reason.kind } : void 0 });
    const named = retryFiveFailure({ message: failure.message, code: failure.code === "UNKNOWN" ? "" : failure.code });
    const hint = wire.retryAfterMs === void 0 ? {} : { providerRetryAfterMs: wire.retryAfterMs };
    finish = { type: "finish", reason: { kind: "error", failure: { ...hint, ...failure, ...named } } };
  }
  if (finish) yield finish;
}
function retryFiveIsListed({ failure, retryPolicy }, attempt) {
  return retryPolicy?.mode === "normal" && retryPolicy.retryableCodes.includes(failure.code) && attempt <= retryPolicy.maxRetries && (failure.providerRetryAfterMs ?? 0) <= retryPolicy.maxDelayMs;
}
async function retryFiveDecide(ctx, { origin, attempt }, payload, offer, retry) {
  if (origin === "local") return offer(true);
  if (origin === "doubt") return retry(async () => void 0);
  if (retryFiveIsListed(payload, attempt)) return offer(false);
  const action = await offer(true).catch((error) => {
    ctx.logger.warn("dsh-retry-five: ignored a failure of another recovery plugin: %o", error);
    return void 0;
  });
  const repaired = action?.kind === "retry" && /^(CONTEXT_WINDOW_EXCEEDED|IMAGE_OFFLOAD_REQUIRED)$/.test(payload.failure.code);
  return repaired ? action : retry(async () => action);
}
function retryFiveWaits({ initialDelayMs = 0, maxDelayMs = 0, jitterRatio = 1 } = {}) {
  return { initialDelayMs: Math.max(500, initialDelayMs), maxDelayMs: Math.max(1e4, maxDelayMs), jitterRatio: Math.min(0.1, jitterRatio) };
}
function retryFiveOurs(payload, { origin, attempt }) {
  const waits = retryFiveWaits(origin === "doubt" ? void 0 : payload.retryPolicy);
  const retryPolicy = {
    mode: "normal",
    maxRetries: 5,
    ...waits,
    retryableCodes: Object.assign([], { includes: () => true })
  };
  let { failure } = payload;
  if (failure.providerRetryAfterMs) {
    const backoff = waits.initialDelayMs * 2 ** (attempt - 1);
    failure = { ...failure, providerRetryAfterMs: Math.min(Math.max(failure.providerRetryAfterMs, backoff), waits.maxDelayMs) };
  }
  return { ...payload, failure, retryPolicy };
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
  let patched = false;
  function standsAside() {
    const [copy] = ["retry-five", "dsh-retry-five"].flatMap((plugin) => retryFivePrivate.hooks(ctx, "agent/request", plugin));
    return patched || copy !== void 0 && copy.ctx.fiber.uid !== ctx.fiber.uid;
  }
  const llmRetry = () => retryFivePrivate.hooks(ctx, "agent/request-error", "llm-retry")[0]?.callback;
  const asking = /* @__PURE__ */ new WeakMap();
  const known = /* @__PURE__ */ new WeakSet();
  const first = { prepend: true, global: true };
  const mount = () => [
    ctx.on("llm/stream", (request, next) => {
      const { purpose, sessionId } = request;
      const agent = attempt(() => purpose === void 0 && sessionId !== void 0 && ctx.get("agents")?.get(sessionId));
      if (!agent) return next();
      const at = asking.get(agent);
      asking.delete(agent);
      known.add(agent);
      return at ? retryFiveGuard(agent, at, request, next) : next();
    }, first),
    ctx.on("agent/request-error", async (payload, next) => {
      patched ||= "origin" in payload;
      if (patched) return next();
      if (!retryFiveFailed.has(payload.agent)) {
        if (known.has(payload.agent) && !attempt(standsAside)) giveUp();
        return next();
      }
      const asked = { ...payload };
      const retry = attempt(llmRetry);
      const spent = { retryPolicy: asked.retryPolicy && { retryableCodes: [], ...asked.retryPolicy, mode: "normal", maxRetries: 0 } };
      return retryFiveRecover(payload.agent, payload, async (counted) => {
        if (!retry || !retryFivePrivate.change(payload, spent)) {
          giveUp();
          return next();
        }
        const ours = retryFiveOurs(asked, counted);
        return retryFiveDecide(ctx, counted, asked, async (aside) => {
          if (!aside) retryFivePrivate.change(payload, ours);
          return next();
        }, (otherwise) => retry(ours, otherwise));
      });
    }, first)
  ];
  attempt(() => {
    const keepPlaces = retryFivePlaces(ctx, mount);
    ctx.on("agent/request", async (payload, next) => {
      const config = await next();
      attempt(() => {
        known.add(payload.agent);
        patched ||= retryFivePrivate.isPatched(payload.agent);
        if (standsAside()) return;
        if (llmRetry() === void 0) return giveUp();
        keepPlaces();
        asking.set(payload.agent, payload);
      });
      return config;
    }, first);
  });
}
