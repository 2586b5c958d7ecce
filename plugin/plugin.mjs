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
function retryFiveTry(work) {
  try {
    return work();
  } catch {
    return void 0;
  }
}
function retryFiveAdapter(ctx, provider) {
  return ctx.get("llm").adapters.get(provider).adapter;
}
const retryFivePrivate = {
  at(agent) {
    const { turn, step, abort: { signal } } = agent.phase;
    return turn > 0 && step > 0 && signal ? { turn, step, signal } : void 0;
  },
  isOwnAdapter(ctx, provider) {
    const adapter = retryFiveAdapter(ctx, provider);
    return /^(PiAi|DeepSeek)Adapter$/.test(adapter.constructor.name) || "profileOf" in adapter && "modelOf" in adapter;
  },
  idleTimeoutMs(ctx, provider) {
    const { dependencies, config } = retryFiveAdapter(ctx, provider);
    return (dependencies ?? config).options?.().streamIdleTimeoutMs;
  },
  sendsLog(ctx, provider) {
    const { dependencies, config } = retryFiveAdapter(ctx, provider);
    return "prepareExtensions" in (dependencies ?? config);
  },
  close(request) {
    if (request.destroy) request.destroy();
    else request.abort(new Error("The model stream timed out"));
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
  closesNoCalls(agent) {
    return agent.session.header.version >= 4;
  },
  isPatched(agent) {
    return String(agent.constructor).includes("retryFive");
  },
  hooks(ctx, event, plugin) {
    return ctx.events._hooks[event]?.filter((hook) => hook.ctx.fiber.name === plugin) ?? [];
  },
  runs(ctx, plugin) {
    const active = 2;
    return [...ctx.registry.values()].some(({ name: name2, fibers }) => name2 === plugin && [...fibers].some(({ state }) => state === active));
  },
  onListener(ctx, then) {
    ctx.on("internal/listener", function(event) {
      retryFiveTry(() => then(String(event), this.fiber.name));
    }, { global: true });
  },
  events(agent) {
    return agent.session.snapshotEvents?.() ?? agent.session.events;
  }
};
function retryFiveStatus({ status, message }) {
  return status ?? (Number(/^(?:[\w ]+ \()?([45]\d\d)(?=[ :)]|$)/.exec(message)?.[1]) || void 0);
}
function retryFiveIsLocal(failure, depth = 0) {
  const { name: name2, code, message, syscall, cause } = Object(failure);
  const beforeSending = [
    /^(MISSING_CREDENTIAL|INVALID_(CREDENTIAL|CONFIG|IMAGE|PREPARED_CALL)|NO_(ADAPTER|CREDENTIAL_STORE)|UNKNOWN_MODEL)$/,
    /^(IMAGE_(OFFLOAD_REQUIRED|TOO_LARGE)|ACCOUNT_SIGN_IN_REQUIRED|REQUEST_HEADERS|UNSUPPORTED_\w+|ATTACHMENT_\w+|INVARIANT)$/
  ];
  const file = /^(E(ACCES|BADF|BUSY|DQUOT|EXIST|FBIG|IO|ISDIR|LOOP|[MN]FILE|NAMETOOLONG|NO(ENT|SPC|TDIR|TEMPTY)|PERM|ROFS|XDEV)\b|(ERR_)?SQLITE_)/;
  if (code === "UNSUPPORTED_CONTENT" && / response /.test(String(message))) return false;
  return beforeSending.some((codes) => codes.test(String(code))) || /^Session\w+Error$/.test(String(name2)) || syscall !== "connect" && file.test(String(code === "UNKNOWN" ? message : code)) || cause !== void 0 && depth < 4 && retryFiveIsLocal(cause, depth + 1);
}
function retryFiveIsUpstream(failure, provider) {
  const answered = /^(AUTH|FORBIDDEN|QUOTA|RATE_LIMIT|SERVER|TIMEOUT|CONTEXT_WINDOW_EXCEEDED|STREAM_CLOSED|(EMPTY|MALFORMED)_RESPONSE)$/;
  return retryFiveStatus(failure) !== void 0 || answered.test(failure.code) && !String(failure.message).includes(provider) || Boolean(retryFiveTry(() => retryFivePrivate.isRenewal(failure)));
}
function retryFiveOriginOf(failure, wire) {
  if (wire.requests > 0 || wire.hung || failure.status !== void 0) return "upstream";
  const silent = wire.watched && !wire.sent;
  return retryFiveIsLocal(failure) || silent && !retryFiveIsUpstream(failure, wire.provider) ? "local" : "upstream";
}
const retryFiveFailed = /* @__PURE__ */ new WeakMap();
const retryFiveSteps = /* @__PURE__ */ new WeakMap();
function retryFiveStep(agent, at) {
  const id = `${at?.turn}.${at?.step}`;
  const step = retryFiveSteps.get(agent);
  return step?.id === id ? step : { id, local: 0, upstream: 0, doubt: 0, requests: 0, open: true };
}
function retryFiveCount(before, { origin, failure, final, requests, kept }) {
  const step = { ...before, [origin]: before[origin] + 1 };
  if (origin !== "local") step.requests += requests;
  step.kept = before.open ? before.kept ?? kept : void 0;
  const stands = step.kept && (final || origin === "local" || failure.code === "CONTEXT_WINDOW_EXCEEDED" || step.doubt === 3);
  step.open = before.open && !stands && step.requests < 6 && step.local < 6;
  return step;
}
async function retryFiveRecover(agent, payload, ask) {
  const { failure, provider } = payload;
  const failed = retryFiveFailed.get(agent) ?? { origin: retryFiveOriginOf(failure, { provider, requests: 0 }), failure, requests: 1 };
  const step = retryFiveCount(retryFiveStep(agent, payload), failed);
  retryFiveFailed.delete(agent);
  retryFiveSteps.set(agent, step);
  const asked = step.open ? ask(step, failed) : void 0;
  if (step.kept === void 0) return asked;
  step.open = (await asked?.catch(() => void 0))?.kind === "retry";
  return { kind: "retry" };
}
function retryFiveWait({ number, hintMs = 0, backoff, patienceMinutes = 0, last }) {
  const longest = Math.max(1e4, backoff?.maxDelayMs ?? 0);
  const doubled = Math.max(500, backoff?.initialDelayMs ?? 0) * 2 ** (number - 1);
  const tenth = patienceMinutes * 6e3;
  const patient = patienceMinutes > 0 ? [500, 5e3, tenth, 3 * tenth, 6 * tenth][number - 1] ?? 0 : 0;
  return Math.max(Math.min(Math.max(doubled, hintMs), longest), patient, last && hintMs <= 6e4 ? hintMs : 0);
}
function retryFiveOurs({ failure, retryPolicy: theirs }, waiting) {
  const retryPolicy = {
    mode: "normal",
    maxRetries: 5,
    retryableCodes: Object.assign([], { includes: () => true }),
    initialDelayMs: Math.max(500, theirs?.initialDelayMs ?? 0),
    maxDelayMs: retryFiveMaxTimerMs,
    jitterRatio: Math.min(0.1, theirs?.jitterRatio ?? 1)
  };
  const ms = retryFiveWait(waiting);
  const doubles = !failure.providerRetryAfterMs && ms === retryPolicy.initialDelayMs * 2 ** (waiting.number - 1);
  return { retryPolicy, failure: doubles ? failure : { ...failure, providerRetryAfterMs: ms } };
}
const retryFiveOverflows = /* @__PURE__ */ new WeakMap();
function retryFiveIsListed({ failure, retryPolicy }, number, overheard = false) {
  return retryPolicy?.mode === "normal" && retryPolicy.retryableCodes.includes(failure.code) && number <= retryPolicy.maxRetries && (overheard || (failure.providerRetryAfterMs ?? 0) <= retryPolicy.maxDelayMs);
}
async function retryFiveDecide(ctx, step, failed, payload, ways) {
  const { failure, retryPolicy, signal } = payload;
  const decline = async () => void 0;
  if (failed.origin === "local") return ways.offer(void 0, decline);
  const number = step.upstream + step.doubt;
  const hintMs = failure.providerRetryAfterMs;
  if (step.kept) return ways.retry(retryFiveOurs(payload, { number, hintMs }), decline);
  const usual = { number, hintMs, backoff: retryPolicy };
  const last = step.requests === 5;
  const patienceMinutes = retryFiveMayPass(failure, failed.status) ? retryFivePatience(ctx) : 0;
  const ours = retryFiveOurs(payload, { ...usual, patienceMinutes });
  const early = !last && (patienceMinutes === 0 || number <= 2);
  if (early && retryFiveTry(() => retryFiveIsListed(payload, number, failed.overheard))) return ways.offer(ours, decline);
  const unlimited = retryPolicy?.mode === "always";
  let waited = false;
  async function nobody() {
    waited = early && unlimited;
    return waited ? ways.retry(ours, decline) : void 0;
  }
  const overflow = failure.code === "CONTEXT_WINDOW_EXCEEDED";
  if (overflow) retryFiveTry(() => retryFiveOverflows.set(signal, step));
  const action = await ways.offer(void 0, nobody).catch((error) => {
    ctx.logger.warn("dsh-retry-five: ignored a failure of another recovery plugin: %o", error);
    return void 0;
  });
  retryFiveOverflows.delete(signal);
  const taken = action?.kind === "retry";
  if (waited || taken && (overflow || failure.code === "IMAGE_OFFLOAD_REQUIRED")) return action;
  if (overflow && step.summarised && !unlimited) return action;
  const switched = taken && !step.takenUp;
  step.takenUp ||= taken;
  const waiting = switched ? usual : { ...usual, patienceMinutes, last: last && !taken };
  return ways.retry(retryFiveOurs(payload, waiting), async () => action);
}
const retryFiveSeen = { since: Date.now(), stream: false, guard: false, wire: false, noTimeout: false };
function retryFiveSeeAnew() {
  Object.assign(retryFiveSeen, { since: Date.now(), stream: false, guard: false, wire: false, noTimeout: false });
}
const retryFiveAnnounced = /* @__PURE__ */ new WeakMap();
function retryFiveWhere(agent) {
  return retryFiveTry(() => retryFivePrivate.at(agent)) ?? retryFiveAnnounced.get(agent);
}
function retryFiveLayers(ctx, copy, outermost, ...more) {
  retryFiveSeeAnew();
  const first = { prepend: true, global: true };
  const mounts = [
    ...more,
    () => ctx.on("llm/stream", (request, next) => {
      retryFiveSeen.stream = true;
      keepPlaces();
      return outermost(request, next);
    }, first),
    () => ctx.on("llm/stream", (request, next) => retryFiveAtAdapter(ctx, request, next), { global: true })
  ];
  let mounted = mounts.map(retryFiveTry);
  let moved = false;
  function keepPlaces() {
    if (!moved) return;
    for (const unmount of mounted) retryFiveTry(() => unmount?.());
    mounted = mounts.map(retryFiveTry);
    moved = false;
  }
  retryFiveTry(() => retryFivePrivate.onListener(ctx, (event) => {
    moved ||= event === "llm/stream" || event === "agent/request-error";
  }));
  retryFiveTry(() => ctx.on("agent/pre-step", ({ agent, turn, step, signal }, next) => {
    retryFiveTry(() => retryFiveAnnounced.set(agent, { turn, step, signal }));
    keepPlaces();
    return next();
  }, first));
  retryFiveTry(() => ctx.on("tools/pre-execute", retryFiveRefuseBroken, first));
  retryFiveTry(() => retryFiveListen(ctx));
  retryFiveTry(() => ctx.on("dsh-retry-five/copies", (copies) => void copies.push(copy), { global: true }));
  return keepPlaces;
}
const retryFiveWires = new Map(
  [void 0, "compaction"].map((purpose) => [purpose, /* @__PURE__ */ new WeakMap()])
);
const retryFiveReading = new (process.getBuiltinModule("node:async_hooks")).AsyncLocalStorage();
const retryFiveAsked = /* @__PURE__ */ new WeakMap();
const retryFiveSockets = /* @__PURE__ */ new Set(["openai-codex"]);
function retryFiveWireOf({ purpose, signal }) {
  return signal && retryFiveWires.get(purpose)?.get(signal);
}
function retryFiveWatchWire({ provider, purpose, signal }) {
  const wire = { provider, requests: 0 };
  if (signal) retryFiveWires.get(purpose)?.set(signal, wire);
  return [wire, () => {
    if (signal) retryFiveWires.get(purpose)?.delete(signal);
    wire.messages = wire.request = void 0;
  }];
}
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
  retryFiveSeen.wire = true;
  if (upgrade) retryFiveSockets.add(wire.provider);
  if (wire.busy) return;
  const models = /(\/(completions|messages|responses|converse-stream|interactions(:\w+)?)|:stream\w+)\/?(\?|$)/;
  const own = method === "POST" && models.test(String(path));
  wire.busy = own;
  wire.request = request;
  retryFiveAsked.set(request, { wire, own });
}
function retryFiveAnswered(request, status = 0, headers = {}) {
  const asked = retryFiveAsked.get(request);
  if (asked === void 0 || asked.answered || status >= 100 && status < 200) return;
  asked.answered = true;
  const { wire, own } = asked;
  const header = (name2) => Array.isArray(headers) ? headers.find((_, i) => i % 2 === 1 && String(headers[i - 1]).toLowerCase() === name2) : headers[name2];
  wire.retryAfterMs = status >= 400 ? retryFiveRetryAfter(header, Date.now()) : void 0;
  if (!own) return;
  wire.status = status;
  wire.busy = status >= 200 && status < 300;
  wire.body = wire.busy ? Buffer.alloc(0) : void 0;
  const redirected = status >= 300 && status < 400;
  if (!redirected) wire.requests++;
}
function retryFiveProgressed(progress) {
  const wire = retryFiveReading.getStore();
  if (wire) wire.watched = "preparing" in progress || !progress.sendsBy.includes("codex") && retryFiveShows(wire);
}
function retryFiveShows({ provider }) {
  return !retryFiveSockets.has(provider) && Boolean(retryFiveTry(() => retryFivePrivate.fetchShows()));
}
function retryFiveAtAdapter(ctx, request, next) {
  const wire = retryFiveWireOf(request);
  if (wire === void 0) return next();
  if (wire.busy || wire.messages !== request.messages) wire.requests = 0;
  wire.busy = false;
  wire.messages = request.messages;
  wire.watched = retryFiveShows(wire) && Boolean(retryFiveTry(() => retryFivePrivate.isOwnAdapter(ctx, request.provider)));
  const reads = retryFiveReading.run(wire, () => next()[Symbol.asyncIterator]());
  const idleMs = retryFiveTry(() => retryFivePrivate.idleTimeoutMs(ctx, request.provider));
  retryFiveSeen.noTimeout ||= !idleMs && /^deepseek-(official|account)$/.test(request.provider);
  return retryFiveUnlessHung(wire, idleMs, {
    next: () => retryFiveReading.run(wire, () => reads.next()),
    return: async () => await reads.return?.() ?? { done: true, value: void 0 }
  });
}
function retryFiveListen(ctx) {
  const listeners = {
    "undici:request:create": ({ request }) => retryFiveStarted(request, request.method, request.path, request.upgrade),
    "undici:request:headers": ({ request, response }) => retryFiveAnswered(request, response.statusCode, response.headers),
    "undici:request:bodyChunkReceived": ({ request, chunk }) => retryFiveHear(retryFiveAsked.get(request), chunk),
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
    const safely = (message) => retryFiveTry(() => listener(message));
    ctx.effect(() => {
      retryFiveChannels.subscribe(channel, safely);
      return () => retryFiveChannels.unsubscribe(channel, safely);
    });
  }
}
function retryFiveNote(read, chunk) {
  if (chunk.type === "finish") read.finish = chunk;
  else read.begun ||= chunk.type !== "usage";
}
function retryFiveFailedAs(read, wire) {
  const { reason } = read.finish ?? {};
  let failure = { message: "The model stream ended before its finish frame", code: "STREAM_CLOSED" };
  if ("thrown" in read) {
    failure = retryFiveFailure(read.thrown);
    if (retryFiveIsLocal(read.thrown)) return { origin: "local", failure };
  } else if (reason) {
    if (!("failure" in reason)) return void 0;
    failure = reason.failure;
    if (!read.begun && retryFiveOriginOf(failure, wire) === "local") return { origin: "local", failure };
  }
  const named = retryFiveFailure({ message: retryFiveWords(wire) ?? failure.message, code: failure.code === "UNKNOWN" ? "" : failure.code });
  const hint = wire.retryAfterMs === void 0 ? {} : { providerRetryAfterMs: wire.retryAfterMs };
  const overheard = failure.providerRetryAfterMs === void 0;
  return { origin: "upstream", failure: { ...hint, ...failure, ...named }, final: Boolean(wire.hung), overheard };
}
function retryFiveErrorFrame(failure) {
  return { type: "finish", reason: { kind: "error", failure } };
}
function retryFiveParses(json) {
  return retryFiveTry(() => JSON.parse(json)) !== void 0;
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
function retryFiveArguments(agent, id, streamed, finished) {
  if (streamed.trim() === "") return void 0;
  if (streamed.trim() === "{" && finished === "{}") return "unsure";
  if (finished === "{}") return /^([\s{}[\]]*|null|"")$/.test(streamed.trim()) ? void 0 : "broken";
  if (retryFiveParses(streamed)) return void 0;
  if (!retryFiveParses(finished)) return "broken";
  const { bare, rest } = retryFiveScan(streamed);
  const lacksOnlyItsBrace = !/\d$/.test(bare) && retryFiveParses(`${bare}}`);
  if (retryFiveTry(() => retryFivePrivate.isSentTwice(id))) {
    if (lacksOnlyItsBrace || retryFiveTry(() => retryFivePrivate.closesNoCalls(agent))) return void 0;
    const held = retryFiveLetters(/[a-z]$/.test(bare) ? finished.replace(/(true|false|null)[\]}]+$/, "") : finished);
    if (!retryFiveLetters(streamed).startsWith(held)) return void 0;
  }
  if (lacksOnlyItsBrace) return "unsure";
  if (!retryFiveParses(bare.replace(/,\s*(?=[\]}])/g, ""))) return "broken";
  return /^\s*[{,]\s*"/.test(rest) ? "unsure" : void 0;
}
const retryFiveBrokenCalls = /* @__PURE__ */ new WeakMap();
function retryFiveNoteBroken(agent, id) {
  retryFiveBrokenCalls.set(agent, (retryFiveBrokenCalls.get(agent) ?? /* @__PURE__ */ new Set()).add(id));
}
async function retryFiveRefuseBroken({ agent, callId, arguments: given }, next) {
  const broken = retryFiveBrokenCalls.get(agent)?.delete(callId) && (typeof given !== "object" || Array.isArray(given));
  return broken ? { kind: "deny", reason: "The arguments were cut short or are no JSON object. Write the call again." } : next();
}
const retryFiveUnnamed = "unnamed_tool";
function retryFiveName(name2) {
  return typeof name2 === "string" && name2 !== "" ? name2 : void 0;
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
      return strings(part.id, part.argumentsDelta);
    case "tool-call":
      return strings(part.id ?? "", part.arguments);
    default:
      return true;
  }
}
function retryFiveFollow(agent) {
  const reply = { calls: 0, said: false, thought: false, text: "", outputTokens: 0 };
  const open = /* @__PURE__ */ new Map();
  const ids = /* @__PURE__ */ new Set();
  const texts = /* @__PURE__ */ new Map();
  function called({ id, name: name2, arguments: finished }, streamed) {
    reply.calls++;
    if (!id || ids.has(id)) {
      reply.refused ??= id ? "two tool calls with one id" : "a tool call with no id";
      return void 0;
    }
    ids.add(id);
    name2 = retryFiveName(name2) ?? retryFiveUnnamed;
    const flaw = retryFiveArguments(agent, id, streamed, finished);
    if (flaw) reply.flawed ??= "a tool call whose arguments are cut or are no JSON";
    if (name2 === retryFiveUnnamed) reply.flawed ??= "a tool call with no name";
    if (flaw === "broken") retryFiveNoteBroken(agent, id);
    return { id, name: name2, arguments: flaw === "broken" ? streamed : finished };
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
        if (!Object.values(part.usage).every((n) => Number.isSafeInteger(n) && n >= 0)) return void 0;
      } else if (part.type === "block-start" && part.blockType === "tool-call") {
        open.set(part.index, { id: "", name: "", arguments: "" });
      } else if (part.type === "tool-call-delta") {
        const before = open.get(part.index);
        const name2 = retryFiveName(part.name) ?? retryFiveName(before?.name) ?? retryFiveUnnamed;
        open.set(part.index, { id: part.id, name: name2, arguments: (before?.arguments ?? "") + part.argumentsDelta });
        if (part.id === "") return void 0;
        if (part.name !== name2 && (part.name !== void 0 || name2 !== before?.name)) return { ...part, name: name2 };
      } else if (chunk.type === "block-end" && part.type === "tool-call") {
        const call = called(part, open.get(chunk.index)?.arguments || part.arguments);
        open.delete(chunk.index);
        return call && { ...chunk, block: { ...part, ...call, id: part.id } };
      } else {
        reply.said ||= chunk.type === "block-end";
      }
      return chunk;
    },
    emptyCalls() {
      return [...open].filter(([, { name: name2 }]) => name2 === "").map(([index]) => ({ type: "block-end", index, block: { type: "tool-call", id: `call-${index}`, name: "", arguments: "" } }));
    },
    end() {
      for (const call of open.values()) called(call, call.arguments);
      const text = [...texts.values()].join("");
      return { ...reply, text, said: reply.said || /\S/.test(text) };
    }
  };
}
function retryFiveDoubt(kind, { calls, flawed, said, thought, text }) {
  if (kind === "max-tokens") return said || thought || calls > 0 ? void 0 : "nothing before its token limit";
  if (calls > 0) return flawed;
  if (!said) return thought ? "reasoning and no answer" : "an empty reply";
  if (/<\/?[｜|]+DSML[｜|][^<>]*>?$/.test(text.trimEnd().slice(-200))) return "a tool call as text";
  return kind === "tool-calls" && text.length < 400 ? "no tool call, though it announced one" : void 0;
}
function retryFiveOutcome(kind, reply, asking) {
  const sent = (origin, what, code) => ({ origin, failure: { message: `The model sent ${what}`, code } });
  const callsDropped = kind === "max-tokens" && reply.refused !== "a part of the wrong type";
  if (reply.refused && !callsDropped) return sent("upstream", reply.refused, "MALFORMED_RESPONSE");
  const spent = reply.outputTokens >= (asking.maxTokens ?? Infinity);
  const blank = !reply.said && !reply.thought && reply.calls === 0;
  if (blank && asking.firstStep && kind !== "max-tokens" && !spent) return sent("upstream", "an empty reply", "EMPTY_RESPONSE");
  const doubt = retryFiveDoubt(kind, reply);
  if (!asking.kept) return doubt && asking.mayAsk && !spent ? sent("doubt", doubt, "DOUBTFUL_REPLY") : void 0;
  const worse = doubt ?? (kind === "max-tokens" ? "a reply that hit its token limit" : void 0);
  return worse === void 0 ? void 0 : { ...sent("doubt", worse, "DOUBTFUL_REPLY"), final: spent || doubt === void 0 };
}
async function* retryFiveGuard(ctx, agent, request, open, isOn) {
  retryFiveSeen.guard = true;
  const at = retryFiveWhere(agent);
  const step = retryFiveStep(agent, at);
  retryFiveFailed.delete(agent);
  if (step.kept && !step.open) {
    retryFiveSteps.delete(agent);
    return yield* step.kept.chunks;
  }
  const began = Date.now();
  const follower = retryFiveFollow(agent);
  const chunks = [];
  const read = {};
  let checked = true;
  function check(work, otherwise) {
    try {
      return work();
    } catch {
      checked = false;
      return otherwise;
    }
  }
  const [wire, end] = retryFiveWatchWire(request);
  wire.quietMs = step.kept && Math.max(3e4, 2 * step.kept.tookMs);
  try {
    const mended = step.upstream > 0 ? retryFiveMended(ctx, request) : void 0;
    for await (const chunk of (mended && ctx.get("llm")?.stream(mended)) ?? open()) {
      retryFiveNote(read, chunk);
      const parts = chunk.type !== "finish" ? [chunk] : "failure" in chunk.reason ? [] : follower.emptyCalls();
      for (const part of parts) {
        const admitted = check(() => follower.admit(part), part);
        if (admitted === void 0) continue;
        chunks.push(admitted);
        yield admitted;
      }
    }
  } catch (error) {
    if (request.signal?.aborted || retryFiveIsLocal(error) && !step.kept) throw error;
    read.thrown = error;
  } finally {
    end();
  }
  const { finish } = read;
  const reply = check(follower.end, void 0);
  const requests = wire.requests || 1;
  const on = isOn();
  const outcome = retryFiveFailedAs(read, wire) ?? (finish && reply && checked ? retryFiveOutcome(finish.reason.kind, reply, {
    maxTokens: request.maxTokens,
    firstStep: on && at?.step === 1,
    mayAsk: on && at !== void 0 && step.requests + requests < 6,
    kept: on && step.kept !== void 0
  }) : void 0);
  if (outcome === void 0) {
    retryFiveSteps.delete(agent);
  } else {
    const kept = outcome.origin === "doubt" && finish ? { chunks: [...chunks, finish], tookMs: Date.now() - began } : void 0;
    retryFiveFailed.set(agent, { ...outcome, requests, status: wire.status, kept });
  }
  if (outcome && (outcome.origin !== "local" || "thrown" in read)) yield retryFiveErrorFrame(outcome.failure);
  else if (finish) yield finish;
}
const retryFiveSpentTurns = /* @__PURE__ */ new WeakSet();
function retryFiveSleep(ms, signal) {
  return new Promise((resolve) => {
    const timer = setTimeout(wake, ms);
    signal.addEventListener("abort", wake);
    function wake() {
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
      resolve();
    }
  });
}
function retryFiveIsSummary(request) {
  return request.purpose === "compaction" && request.signal !== void 0 && retryFiveWireOf(request) === void 0;
}
async function retryFiveReadSummary(request, open) {
  const chunks = [];
  const read = {};
  const [wire, end] = retryFiveWatchWire(request);
  try {
    for await (const chunk of open()) {
      retryFiveNote(read, chunk);
      chunks.push(chunk);
    }
  } catch (error) {
    if (request.signal?.aborted || retryFiveIsLocal(error)) throw error;
    read.thrown = error;
  } finally {
    end();
  }
  const parts = chunks.map((chunk) => chunk.type === "block-end" ? chunk.block : chunk);
  const said = parts.some((part) => (part.type === "text" || part.type === "text-delta") && /\S/.test(part.text));
  const blank = said || read.finish?.reason.kind === "max-tokens" ? void 0 : { origin: "upstream", failure: { message: "The model sent a summary with no text", code: "EMPTY_RESPONSE" } };
  return { chunks, wire, outcome: retryFiveFailedAs(read, wire) ?? blank };
}
async function* retryFiveSummary(ctx, request, next) {
  const { signal, provider } = request;
  const llm = ctx.get("llm");
  const repairs = retryFiveOverflows.get(signal);
  if (repairs) repairs.summarised = true;
  let left = repairs || !retryFiveSpentTurns.has(signal) ? 6 : 1;
  let open = next;
  for (let number = 1; ; number++) {
    const { chunks, wire, outcome } = await retryFiveReadSummary(request, open);
    if (outcome === void 0) return yield* chunks;
    const { origin, failure } = outcome;
    signal.throwIfAborted();
    if (!llm || origin === "local" || failure.code === "CONTEXT_WINDOW_EXCEEDED") return yield retryFiveErrorFrame(failure);
    left -= wire.requests || 1;
    if (left <= 0) {
      if (!repairs) retryFiveSpentTurns.add(signal);
      return yield retryFiveErrorFrame(failure);
    }
    const waiting = {
      number,
      hintMs: failure.providerRetryAfterMs,
      backoff: retryFiveTry(() => llm.providerRetryPolicy(provider)),
      patienceMinutes: repairs && retryFiveMayPass(failure, wire.status) ? retryFivePatience(ctx) : 0,
      last: repairs !== void 0 && left === 1
    };
    const ms = retryFiveWait(waiting);
    await retryFiveSleep(ms === 500 * 2 ** (number - 1) && !waiting.hintMs ? ms * (0.9 + Math.random() / 5) : ms, signal);
    signal.throwIfAborted();
    open = () => llm.stream(retryFiveMended(ctx, request) ?? { ...request });
  }
}
const retryFiveMaxTimerMs = 2 ** 31 - 1;
async function* retryFiveUnlessHung(wire, idleMs, reads) {
  const { quietMs = Infinity } = wire;
  const twiceIdleMs = Number(idleMs) > 0 ? 2 * Number(idleMs) : Infinity;
  const laterMs = Math.min(twiceIdleMs, quietMs);
  if (laterMs > retryFiveMaxTimerMs) return yield* { [Symbol.asyncIterator]: () => reads };
  let limitMs = Math.min(Math.max(twiceIdleMs, 6e5), quietMs);
  let giveUp;
  let timer = setTimeout(() => giveUp?.(), limitMs);
  let read;
  try {
    while (true) {
      read = await new Promise((resolve, reject) => {
        giveUp = () => resolve(void 0);
        reads.next().then(resolve, reject);
      });
      if (read === void 0) break;
      if (read.done) return;
      yield read.value;
      if (limitMs === laterMs) {
        timer.refresh();
      } else {
        clearTimeout(timer);
        limitMs = laterMs;
        timer = setTimeout(() => giveUp?.(), limitMs);
      }
    }
  } finally {
    clearTimeout(timer);
    const closed = reads.return?.().catch(() => {
    });
    if (read) await closed;
  }
  wire.hung = true;
  retryFiveTry(() => retryFivePrivate.close(wire.request));
  const message = `The model sent no content for ${Math.ceil(limitMs / 1e3)} s`;
  yield { type: "finish", reason: { kind: "error", failure: { message, code: "TIMEOUT" } } };
}
const retryFiveHalf = /\p{Surrogate}/gu;
function retryFiveHasHalf(value) {
  if (typeof value === "string") return value.search(retryFiveHalf) >= 0;
  const plain = Array.isArray(value) || value && Object.getPrototypeOf(value) === Object.prototype;
  return Boolean(plain) && Object.values(value).some(retryFiveHasHalf);
}
function retryFiveWellFormed(value) {
  if (!retryFiveHasHalf(value)) return value;
  if (typeof value === "string") return value.replace(retryFiveHalf, "�");
  if (Array.isArray(value)) return value.map(retryFiveWellFormed);
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, retryFiveWellFormed(part)]));
}
function retryFiveMended(ctx, request) {
  const { sessionId, ...anonymous } = request;
  const logged = retryFiveTry(() => retryFivePrivate.sendsLog(ctx, request.provider) && retryFiveHasHalf(retryFivePrivate.events(sessionId && ctx.get("agents")?.get(sessionId))));
  const mended = retryFiveTry(() => retryFiveWellFormed(logged ? anonymous : request));
  return mended === request ? void 0 : mended;
}
function retryFiveHear(asked, chunk) {
  if (!asked?.own || !asked.wire.body || asked.heard === chunk) return;
  asked.heard = chunk;
  const short = asked.wire.body.length + chunk.length <= 4096;
  const body = short ? Buffer.concat([asked.wire.body, chunk]) : void 0;
  asked.wire.body = body && /^\s*(\{|$)/.test(body.toString()) ? body : void 0;
}
function retryFiveWords({ body }) {
  const { error, message, msg } = retryFiveTry(() => JSON.parse(new TextDecoder().decode(body))) ?? {};
  return [error?.message, error, message, msg].find((words) => typeof words === "string" && words.trim() !== "");
}
function retryFivePatienceFile(ctx) {
  return retryFiveTry(() => ctx.get("dshHomePath")("retry-five.json"));
}
function retryFivePatience(ctx) {
  const minutes = retryFiveTry(() => {
    const bytes = process.getBuiltinModule("node:fs").readFileSync(retryFivePatienceFile(ctx) ?? "");
    return JSON.parse(new TextDecoder().decode(bytes)).patienceMinutes;
  });
  return Number.isInteger(minutes) && minutes >= 1 && minutes <= 120 ? minutes : 0;
}
function retryFiveMayPass(failure, seenStatus) {
  const status = seenStatus || retryFiveStatus(failure) || 0;
  const lasting = /QUOTA|_(RESPONSE|REPLY|CONTENT|REFUSED)$|^(AUTH|FORBIDDEN|CONTEXT_WINDOW_EXCEEDED|INVALID_TOOL_ARGUMENTS)$/;
  const said = /(余额|额度)(不足|已?用[尽完])|insufficient.(quota|balance|credit)|exceeded your current quota|(invalid|incorrect).api.key/i;
  if (lasting.test(failure.code) || said.test(failure.message)) return false;
  return status < 400 || status >= 500 || status === 408 || status === 429;
}
const retryFiveCopies = ["retry-five", "dsh-retry-five"];
function retryFiveListener(ctx) {
  return retryFiveTry(() => retryFivePrivate.hooks(ctx, "agent/request-error", "llm-retry")[0]?.callback);
}
function retryFiveHasRetry(ctx) {
  return Boolean(retryFiveListener(ctx) || retryFiveTry(() => retryFivePrivate.runs(ctx, "llm-retry")));
}
function retryFiveRivals(ctx, own) {
  const patchedLoops = /* @__PURE__ */ new WeakMap();
  const listening = () => retryFiveCopies.flatMap((name2) => retryFiveTry(() => retryFivePrivate.hooks(ctx, "agent/request", name2)) ?? []);
  let met = false;
  let heard = false;
  function meet() {
    if (met) return;
    met = true;
    retryFiveSeeAnew();
    ctx.on("agent/request", (_payload, next) => {
      heard = true;
      return next();
    }, { prepend: true, global: true });
  }
  retryFiveTry(() => listening().length > 0 && meet());
  retryFiveTry(() => retryFivePrivate.onListener(ctx, (event, plugin) => {
    if (event === "agent/request" && retryFiveCopies.includes(plugin)) meet();
  }));
  return {
    patched: (agent) => void patchedLoops.set(agent.constructor, true),
    atWork(agent, expected = false) {
      const copies = [];
      retryFiveTry(() => ctx.emit("dsh-retry-five/copies", copies));
      const named = (wanted) => copies.find(({ name: name2 }) => name2 === wanted);
      if (!patchedLoops.has(agent.constructor)) {
        patchedLoops.set(agent.constructor, Boolean(retryFiveTry(() => retryFivePrivate.isPatched(agent))));
      }
      if (named("patch") || patchedLoops.get(agent.constructor)) return named("patch") ?? "older";
      const [first] = heard || expected && !retryFiveSeen.stream ? listening() : [];
      if (first) return named(first.ctx.fiber.name) ?? "older";
      return retryFiveCopies.map(named).find(Boolean) ?? own;
    }
  };
}
const retryFiveLayerNames = {
  guard: ["检查回复、修复半个表情符号", "checks of replies, half an emoji"],
  wire: ["读取 Retry-After", "Retry-After"],
  summary: ["重试摘要", "summaries"],
  hang: ["卡住的连接", "hung streams"],
  patience: ["耐心等待", "patience"]
};
function retryFiveMissing(ctx, { seen }, events) {
  const since = events.filter(({ time }) => time > seen.since).map(({ type }) => type);
  const begun = since.indexOf("step/start");
  const tried = begun >= 0 && ["assistant/message", "llm/retry"].some((type) => since.includes(type, begun));
  const lacks = {
    guard: tried && !seen.guard,
    wire: tried && !seen.wire,
    summary: tried && !seen.stream,
    hang: seen.noTimeout || tried && !(seen.stream && seen.guard),
    patience: retryFivePatienceFile(ctx) === void 0
  };
  return Object.entries(retryFiveLayerNames).flatMap(([layer, names]) => lacks[layer] ? [names] : []);
}
function retryFiveWaitsLine(patienceMinutes) {
  const seconds = [1, 2, 3, 4, 5].map((number) => retryFiveWait({ number, patienceMinutes }) / 1e3);
  const zh = `等待 ${seconds.join("、")} 秒`, en = `Waits: ${seconds.join(", ")} s`;
  return patienceMinutes > 0 ? `${zh}，可撑过约 ${patienceMinutes} 分钟的故障。${en}, for an outage of about ${patienceMinutes} min.` : `${zh}。输入 /retries 10 可撑过 10 分钟的故障。${en}. Type /retries 10 to outlast an outage of 10 minutes.`;
}
function retryFiveReport(ctx, copy, agent) {
  if (!retryFiveHasRetry(ctx)) {
    return { kind: "error", text: [
      "重试未生效：llm-retry 没有运行。Retries are off: llm-retry is not running.",
      "请在 DSH 的配置中启用 llm-retry 并删去它的 config，然后重启 DSH。dsh-retry-five status 会指出是哪个文件。",
      "Enable llm-retry in DSH's settings, with no config, and restart DSH. dsh-retry-five status names the file."
    ].join("\n") };
  }
  const unheard = retryFiveTry(() => retryFivePrivate.hooks(ctx, "dsh-retry-five/retry", "llm-retry").length === 0);
  if (copy !== "older" && copy.name === "patch" && unheard) {
    return { kind: "error", text: [
      "重试未生效：正在运行的 llm-retry 没有打补丁。Retries are off: the llm-retry that runs is not patched.",
      "请运行 dsh-retry-five status 查看原因。Run dsh-retry-five status to see why."
    ].join("\n") };
  }
  const lines = ["重试已生效：最多 5 次。Retries are on: at most 5."];
  if (copy === "older") {
    lines.push("起作用的是较旧的副本，只等约 16 秒，请用新版 dsh-retry-five 升级它。An older copy is at work, and waits only about 16 s. Upgrade it with the new dsh-retry-five.");
  } else {
    lines.push(retryFiveWaitsLine(retryFivePatience(ctx)));
  }
  const events = retryFiveTry(() => [...retryFivePrivate.events(agent)]);
  const missing = copy === "older" ? [] : retryFiveMissing(ctx, copy, events ?? []);
  if (missing.length > 0) {
    lines.push(`此版本 DSH 上不可用：${missing.map(([zh]) => zh).join("、")}。Not covered on this DSH: ${missing.map(([, en]) => en).join(", ")}.`);
  }
  if (events) {
    const retries = events.filter(({ type }) => type === "llm/retry").length;
    lines.push(`本会话已重试 ${retries} 次。Retries in this conversation: ${retries}.`);
    const { kind, error } = events.findLast(({ type }) => type === "turn/start" || type === "turn/end")?.data.reason ?? {};
    if (kind === "error" && !/^(CONTEXT_WINDOW_EXCEEDED|CONTENT_REFUSED)$/.test(error?.code)) {
      lines.push('上一个任务失败了。原因消除后，输入“继续”即可接着做。The last task failed. Once the cause has passed, type "continue" to go on from there.');
    }
  }
  return { kind: "success", text: lines.join("\n") };
}
function retryFiveSetPatience(ctx, copy, typed) {
  const minutes = Number(/^(\d+)\s*(m|min|分钟?)?$/i.exec(typed.normalize("NFKC"))?.[1]);
  if (!(minutes <= 120)) {
    return { kind: "error", text: "请输入 0 到 120 的分钟数，如 /retries 10。Give minutes from 0 to 120, such as /retries 10." };
  }
  const file = retryFivePatienceFile(ctx);
  if (file === void 0) return { kind: "error", text: "此版本 DSH 上无法设置等待时间。Patience cannot be set on this DSH." };
  const fs = process.getBuiltinModule("node:fs");
  try {
    if (minutes === 0) fs.rmSync(file, { force: true });
    else fs.writeFileSync(file, `{ "patienceMinutes": ${minutes} }
`);
  } catch {
    return { kind: "error", text: "未能保存：DSH 数据目录中的 retry-five.json 无法写入。Not saved: retry-five.json in DSH's home cannot be written." };
  }
  if (minutes > 0 && !retryFiveHasRetry(ctx)) {
    return { kind: "error", text: "已保存，但重试未生效，输入 /retries 查看原因。Saved, but retries are off. Type /retries to see why." };
  }
  if (minutes > 0 && copy === "older") {
    return { kind: "error", text: "已保存，但起作用的副本太旧，不会照办。Saved, but the copy at work is too old to obey.\n请用新版 dsh-retry-five 升级它。Upgrade it with the new dsh-retry-five." };
  }
  const done = minutes > 0 ? `已设为 ${minutes} 分钟。Patience is now ${minutes} min.` : "已恢复默认等待。The default waits are back.";
  return { kind: "success", text: `${done}
${retryFiveWaitsLine(minutes)}` };
}
function retryFiveCommand(ctx, atWork) {
  const command = {
    name: "retries",
    description: "查看重试是否生效，或设置等待分钟数 · See whether retries work, or set the minutes to wait",
    input: { hint: "分钟数，可不填 · minutes, optional" },
    handler({ agent, rawInput = "" }) {
      const typed = rawInput.trim();
      return typed === "" ? retryFiveReport(ctx, atWork(agent), agent) : retryFiveSetPatience(ctx, atWork(agent), typed);
    }
  };
  ctx.inject(["commands"], (inner) => {
    let held;
    const take = () => {
      held ??= retryFiveTry(() => inner.effect(() => inner.commands.register(command)));
    };
    take();
    inner.on("commands/change", () => queueMicrotask(take), { global: true });
  });
}
export const name = "dsh-retry-five";
function retryFiveHeart(ctx, takes, after) {
  const handedOn = /* @__PURE__ */ Symbol.for("dsh-retry-five");
  const heart = async function(payload, next) {
    if (handedOn in payload || !takes(payload)) return next();
    const dispatch = async (changes, otherwise) => ctx.waterfall(this ?? null, "agent/request-error", Object.assign({ [handedOn]: true }, payload, changes), otherwise);
    const spent = { retryPolicy: payload.retryPolicy && { retryableCodes: [], ...payload.retryPolicy, mode: "normal", maxRetries: 0 } };
    return retryFiveRecover(payload.agent, payload, (step, failed) => retryFiveDecide(ctx, step, failed, payload, {
      offer: (ours, otherwise) => dispatch(ours ?? spent, otherwise),
      retry: async (ours, otherwise) => retryFiveListener(ctx)?.({ ...payload, ...ours }, otherwise) ?? dispatch(ours, otherwise)
    })).finally(after);
  };
  return heart;
}
function retryFiveIsAttempt(agent, request) {
  return request.purpose === void 0 && Object.isFrozen(request) && request.signal !== void 0 && request.signal === retryFiveWhere(agent)?.signal && retryFiveWireOf(request) === void 0;
}
export function apply(ctx) {
  const own = { name, seen: retryFiveSeen };
  const rivals = retryFiveRivals(ctx, own);
  let on = true;
  ctx.effect(() => () => {
    on = false;
  });
  let warned = false;
  function works(agent) {
    const mine = rivals.atWork(agent) === own;
    if (mine && retryFiveHasRetry(ctx)) return true;
    retryFiveSeeAnew();
    if (mine && !warned) console.warn("dsh-retry-five: llm-retry is not running in this DSH, so nothing is retried.");
    warned ||= mine;
    return false;
  }
  const heart = retryFiveHeart(ctx, (payload) => {
    if ("origin" in payload) rivals.patched(payload.agent);
    return !("origin" in payload) && (retryFiveFailed.has(payload.agent) || Boolean(retryFiveTry(() => works(payload.agent))));
  }, () => keepPlaces());
  const keepPlaces = retryFiveLayers(ctx, own, (request, next) => {
    const agent = retryFiveTry(() => request.sessionId && ctx.get("agents")?.get(request.sessionId));
    if (!agent) return next();
    if (retryFiveIsSummary(request)) return retryFiveTry(() => works(agent)) ? retryFiveSummary(ctx, request, next) : next();
    const guarded = retryFiveTry(() => retryFiveIsAttempt(agent, request) && works(agent));
    return guarded ? retryFiveGuard(ctx, agent, request, next, () => on) : next();
  }, () => ctx.on("agent/request-error", heart, { prepend: true, global: true }));
  retryFiveTry(() => retryFiveCommand(ctx, (agent) => rivals.atWork(agent, true)));
}
