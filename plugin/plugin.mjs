// Generated from the TypeScript in patcher/internal/rules/js. Do not edit.
function failureOf(thrown) {
  const { message, code, failure } = Object(thrown);
  if (failure?.message && failure.code && failure.code === code) return failure;
  return {
    message: String(message ?? thrown ?? "") || "The model request failed",
    code: typeof code === "string" && code || "UPSTREAM_ERROR"
  };
}
function errorFrame(failure) {
  return { type: "finish", reason: { kind: "error", failure } };
}

function maybe(work) {
  try {
    return work();
  } catch {
    return void 0;
  }
}

function adapterOf(ctx, provider) {
  return ctx.get("llm").adapters.get(provider).adapter;
}
function hidden(owner, name2) {
  const key = Object.getOwnPropertySymbols(owner).find(({ description }) => description === name2);
  return key && owner[key];
}
var peek = {
  at(agent) {
    const { turn, step, abort: { signal } } = agent.phase;
    return turn > 0 && step > 0 && signal ? { turn, step, signal } : void 0;
  },
  isOwnAdapter(ctx, provider) {
    const adapter = adapterOf(ctx, provider);
    return /^(PiAi|DeepSeek)Adapter$/.test(adapter.constructor.name) || "profileOf" in adapter && "modelOf" in adapter;
  },
  idleTimeoutMs(ctx, provider) {
    const { dependencies, config } = adapterOf(ctx, provider);
    return (dependencies ?? config).options?.().streamIdleTimeoutMs;
  },
  sendsLog(ctx, provider) {
    const { dependencies, config } = adapterOf(ctx, provider);
    return "prepareExtensions" in (dependencies ?? config);
  },
  close(request) {
    if (request.destroy) request.destroy();
    else request.abort(new Error("The request was given up"));
  },
  retire(socket) {
    const session = hidden(socket, "http2Session");
    const client = session && hidden(session, "client");
    client?.emit("connectionError", hidden(client, "url"), [client], new Error("The connection may be dead"));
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
      maybe(() => then(String(event), this.fiber.name));
    }, { global: true });
  },
  messages(agent) {
    const events = peek.events(agent);
    return agent.session.surface.nodes.map((seq) => events[seq]);
  },
  compaction(llm) {
    return llm[/* @__PURE__ */ Symbol.for("cordis.original")].ctx.get("compaction");
  },
  events(agent) {
    return agent.session.snapshotEvents?.() ?? agent.session.events;
  }
};

var MAX_TIMER_MS = 2 ** 31 - 1;
var initialOf = (backoff) => Math.max(500, backoff?.initialDelayMs ?? 0);
var jitterOf = (backoff) => Math.min(0.1, backoff?.jitterRatio ?? 1);
function waitMs(waiting, jitter = 0, draw = Math.random()) {
  const { number, from = number, hintMs = 0, backoff, patienceMinutes = 0, last } = waiting;
  const longest = Math.max(1e4, backoff?.maxDelayMs ?? 0);
  const tenth = patienceMinutes * 6e3;
  const patient = patienceMinutes > 0 ? [0, 5e3, tenth, 3 * tenth, 6 * tenth] : [];
  const spread = 1 + jitter * (2 * draw - 1);
  let sum = 0;
  for (let i = from - 1; i < number; i++) {
    const doubled = Math.min(initialOf(backoff) * 2 ** i, longest);
    sum += Math.max(doubled * spread, (patient[i] ?? 0) * (1 + jitter * draw));
  }
  sum ||= initialOf(backoff) * spread;
  const limit = last && hintMs <= 6e4 ? Math.max(longest, 6e4) : longest;
  const least = hintMs > limit ? limit * (1 - jitter) : hintMs;
  const most = Math.min(hintMs * (1 + jitter), limit);
  return Math.round(Math.max(sum, least + (most - least) * draw));
}
function oursFor({ failure, retryPolicy: theirs }, attempts, waiting) {
  const retryPolicy = {
    mode: "normal",
    maxRetries: 5,
    retryableCodes: Object.assign([], { includes: () => true }),
    initialDelayMs: initialOf(theirs),
    maxDelayMs: MAX_TIMER_MS,
    jitterRatio: jitterOf(theirs)
  };
  const { initialDelayMs, jitterRatio } = retryPolicy;
  if (!waiting.hintMs && waitMs(waiting, jitterRatio, 0.5) === initialDelayMs * 2 ** (attempts - 1)) {
    return { retryPolicy, failure };
  }
  return { retryPolicy, failure: { ...failure, providerRetryAfterMs: waitMs(waiting, jitterRatio) } };
}

async function* unlessHung(wire, idleMs, reads) {
  const { quietMs = Infinity } = wire;
  const twiceIdleMs = Number(idleMs) > 0 ? 2 * Number(idleMs) : Infinity;
  const laterMs = Math.min(twiceIdleMs, quietMs);
  if (laterMs > MAX_TIMER_MS) return yield* { [Symbol.asyncIterator]: () => reads };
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
  maybe(() => peek.close(wire.request));
  yield errorFrame({ message: `The model sent no content for ${Math.ceil(limitMs / 1e3)} s`, code: "TIMEOUT" });
}

var nothing = () => ({ since: Date.now(), stream: false, guard: false, wire: false, noTimeout: false });
var seen = nothing();
function seeAnew() {
  Object.assign(seen, nothing());
}

function onStop(fetched) {
  if (fetched) queueMicrotask(() => maybe(() => peek.close(fetched.request)));
}
function onFailure(fetched) {
  if (fetched === void 0 || fetched.request.completed) return;
  maybe(() => peek.close(fetched.request));
  maybe(() => peek.retire(fetched.socket));
}

var wires = new Map([void 0, "compaction"].map((purpose) => [purpose, /* @__PURE__ */ new WeakMap()]));
var reading = new (process.getBuiltinModule("node:async_hooks")).AsyncLocalStorage();
var sockets = /* @__PURE__ */ new Set(["openai-codex"]);
function wireOf({ purpose, signal }) {
  return signal && wires.get(purpose)?.get(signal);
}
function watchWire({ provider, purpose, signal }) {
  const wire = { provider, requests: 0 };
  const stop = () => onStop(wire.fetched);
  if (signal) wires.get(purpose)?.set(signal, wire);
  signal?.addEventListener("abort", stop);
  return [wire, (finish) => {
    if (signal) wires.get(purpose)?.delete(signal);
    signal?.removeEventListener("abort", stop);
    if (!signal?.aborted && (!finish || "failure" in finish.reason)) onFailure(wire.fetched);
    wire.question = wire.request = wire.fetched = void 0;
  }];
}
function shows({ provider }) {
  return !sockets.has(provider) && Boolean(maybe(() => peek.fetchShows()));
}

function atAdapter(ctx, request, next) {
  const wire = wireOf(request);
  if (wire === void 0) return next();
  const question = request.messages?.at(-1);
  if (wire.succeeded || wire.question !== question) wire.requests = 0;
  wire.busy = wire.succeeded = false;
  wire.code = void 0;
  wire.question = question;
  wire.watched = shows(wire) && Boolean(maybe(() => peek.isOwnAdapter(ctx, request.provider)));
  const reads = reading.run(wire, () => next()[Symbol.asyncIterator]());
  const idleMs = maybe(() => peek.idleTimeoutMs(ctx, request.provider));
  seen.noTimeout ||= !idleMs && /^deepseek-(official|account)$/.test(request.provider);
  const note2 = (read) => {
    if (read.value?.type === "finish") wire.succeeded = !("failure" in read.value.reason);
    return read;
  };
  return unlessHung(wire, idleMs, {
    next: () => (wire.busy ? reads.next() : reading.run(wire, () => reads.next())).then(note2),
    return: async () => await reads.return?.() ?? { done: true, value: void 0 }
  });
}

var RETRY_EVENT = "dsh-retry-five/retry";
var AGENT_CHANNEL = "dsh-retry-five/agent";
var PROGRESS_CHANNEL = "dsh-retry-five";
var channels = process.getBuiltinModule("node:diagnostics_channel");

function hear(asked, { headers }, chunk) {
  if (!asked?.own || !asked.wire.body || asked.heard === chunk) return;
  asked.heard = chunk;
  asked.wire.headers = headers;
  const short = asked.wire.body.length + chunk.length <= 4096;
  const body = short ? Buffer.concat([asked.wire.body, chunk]) : void 0;
  asked.wire.body = body && /^\s*(\{|$)/.test(body.toString()) ? body : void 0;
}
function keysOf(headers) {
  return headers.filter((_, i) => i % 2 === 1 && /auth|key|token|secret/i.test(String(headers[i - 1]))).map((value) => String(value).trim().replace(/^(Bearer|Basic|Token) +/i, "")).filter((key) => key.length >= 8).sort((one, other) => other.length - one.length);
}
function wordsOf({ body, headers = [] }) {
  const { error, message, msg } = maybe(() => JSON.parse(new TextDecoder().decode(body))) ?? {};
  const words = [error?.message, error, message, msg].find((text) => typeof text === "string" && text.trim() !== "");
  return words && maybe(() => keysOf(headers).reduce((text, key) => text.replaceAll(key, "***"), words));
}
function codeOf(error) {
  const { name: name2, code } = Object(error);
  return /^[A-Z][A-Z\d_/]+$/.test(code) && name2 !== "AbortError" && name2 !== "TimeoutReason" ? code : void 0;
}
function withCode({ message }, { code }) {
  return code && message && !String(message).includes(code) ? `${message} (${code})` : message;
}

var tracked = /* @__PURE__ */ new WeakMap();
function retryAfter(header, now) {
  const text = String(header("retry-after")).trim();
  const date = Date.parse(text.endsWith("GMT") ? text : `${text} GMT`);
  const waits = [Number(String(header("retry-after-ms"))), /^[\d.]+$/.test(text) ? Number(text) * 1e3 : date - now];
  return waits.find((ms) => ms > 0 && Number.isFinite(ms));
}
function onStart(request, method, path, upgrade) {
  const wire = reading.getStore();
  if (wire === void 0) return;
  wire.sent = true;
  seen.wire = true;
  if (upgrade) sockets.add(wire.provider);
  if (wire.busy) return;
  const models = /(\/(completions|messages|responses|converse-stream|interactions(:\w+)?)|:stream\w+)\/?(\?|$)/;
  const own = method === "POST" && models.test(String(path));
  wire.busy = own;
  wire.request = request;
  if (own) wire.code = void 0;
  tracked.set(request, { wire, own });
}
function onSend({ request, socket }) {
  const asked = tracked.get(request);
  if (asked?.own) asked.wire.fetched = { request, socket };
}
function onAnswer(request, status = 0, headers = {}) {
  const asked = tracked.get(request);
  if (asked === void 0 || asked.answered || status >= 100 && status < 200) return;
  asked.answered = true;
  const { wire, own } = asked;
  const header = (name2) => Array.isArray(headers) ? headers.find((_, i) => i % 2 === 1 && String(headers[i - 1]).toLowerCase() === name2) : headers[name2];
  wire.retryAfterMs = status >= 400 ? retryAfter(header, Date.now()) : void 0;
  if (!own) return;
  wire.status = status;
  wire.busy = status >= 200 && status < 300;
  wire.body = wire.busy ? Buffer.alloc(0) : void 0;
  const redirected = status >= 300 && status < 400;
  if (!redirected) wire.requests++;
}
function onError(request, error) {
  onAnswer(request);
  const asked = tracked.get(request);
  if (asked?.own && asked.wire.request === request && asked.wire.status === 0) asked.wire.code ??= codeOf(error);
}
function onProgress(progress) {
  const wire = reading.getStore();
  if (wire === void 0) return;
  if ("preparing" in progress) wire.watched = true;
  else wire.watched = !progress.sendsBy.includes("codex") && shows(wire);
}
function listen(ctx) {
  const onResponse = ({ request, response }) => onAnswer(request, response.statusCode, response.headers);
  const listeners = {
    "undici:request:create": ({ request }) => onStart(request, request.method, request.path, request.upgrade),
    "undici:client:sendHeaders": onSend,
    "undici:request:headers": onResponse,
    "undici:request:bodyChunkReceived": ({ request, chunk }) => hear(tracked.get(request), request, chunk),
    "undici:request:error": ({ request, error }) => onError(request, error),
    "http.client.request.created": ({ request }) => onStart(request, request.method, request.path),
    "http.client.response.finish": onResponse,
    "http.client.request.error": ({ request, error }) => onError(request, error),
    "http2.client.stream.created": ({ stream, headers }) => onStart(stream, headers[":method"], headers[":path"]),
    "http2.client.stream.finish": ({ stream, headers }) => onAnswer(stream, headers[":status"], headers),
    "http2.client.stream.error": ({ stream, error }) => onError(stream, error.cause ?? error),
    "http2.client.stream.close": ({ stream }) => onAnswer(stream),
    [PROGRESS_CHANNEL]: onProgress
  };
  for (const [channel, listener] of Object.entries(listeners)) {
    const safely = (message) => maybe(() => listener(message));
    ctx.effect(() => {
      channels.subscribe(channel, safely);
      return () => channels.unsubscribe(channel, safely);
    });
  }
}

function writesChinese(events) {
  return events.some(({ type, data }) => type === "user/message" && data.source?.kind === "user" && data.content.some(({ text = "" }) => /\p{Script=Han}/u.test(text)));
}
function askedIn(ctx, copy, agent) {
  const events = maybe(() => [...peek.events(agent)]);
  const chinese = maybe(() => writesChinese(events ?? []));
  return { ctx, copy, events, say: (en, zh) => chinese ? zh : en };
}

var HANDED_ON = /* @__PURE__ */ Symbol.for("dsh-retry-five");
function retryListener(ctx) {
  return maybe(() => peek.hooks(ctx, "agent/request-error", "llm-retry")[0]?.callback);
}
function hasRetry(ctx) {
  return Boolean(retryListener(ctx) || maybe(() => peek.runs(ctx, "llm-retry")));
}
function waysFor(ctx, scope, payload) {
  const changed = (changes) => Object.assign({ [HANDED_ON]: true }, payload, changes);
  const replaced = !hasRetry(ctx);
  async function offer(ours, otherwise) {
    const theirs = payload.retryPolicy;
    const spent = { retryPolicy: theirs && { retryableCodes: [], ...theirs, mode: "normal", maxRetries: 0 } };
    return ctx.waterfall(scope ?? null, "agent/request-error", changed(replaced ? {} : ours ?? spent), otherwise);
  }
  async function retry(ours, otherwise) {
    const unpatched = () => retryListener(ctx)?.(changed(ours), otherwise) ?? offer(ours, otherwise);
    return ctx.waterfall(scope ?? null, RETRY_EVENT, changed(ours), replaced ? otherwise : unpatched);
  }
  return { offer, retry };
}

function patienceFile(ctx) {
  return maybe(() => ctx.get("dshHomePath")("retry-five.json"));
}
function patienceOf(ctx) {
  const minutes = maybe(() => {
    const bytes = process.getBuiltinModule("node:fs").readFileSync(patienceFile(ctx) ?? "");
    return JSON.parse(new TextDecoder().decode(bytes)).patienceMinutes;
  });
  return Number.isInteger(minutes) && minutes >= 1 && minutes <= 120 ? minutes : 0;
}
function mayPass({ failure, status = 0, unasked }) {
  return !unasked && ![401, 402, 404, 413].includes(status) && !["CONTEXT_WINDOW_EXCEEDED", "MALFORMED_RESPONSE", "INVALID_TOOL_ARGUMENTS"].includes(failure.code);
}

function minutesIn(typed) {
  const minutes = Number(/^(\d+)\s*(m|min|分钟?)?$/i.exec(typed.normalize("NFKC").trim())?.[1]);
  return minutes <= 120 ? minutes : void 0;
}
function save(file, minutes) {
  const fs = process.getBuiltinModule("node:fs");
  if (minutes === 0) return fs.rmSync(file, { force: true });
  const staged = `${file}.${process.pid}.tmp`;
  try {
    fs.writeFileSync(staged, `{ "patienceMinutes": ${minutes} }
`, { flush: true });
    fs.renameSync(staged, file);
  } finally {
    maybe(() => fs.rmSync(staged, { force: true }));
  }
}
function inWords(say, minutes) {
  return say(minutes === 1 ? "1 minute" : `${minutes} minutes`, `${minutes} 分钟`);
}
function waitsLine(say, patienceMinutes) {
  const seconds = [1, 2, 3, 4, 5].map((number) => waitMs({ number, patienceMinutes }) / 1e3);
  const waits = say(`Waits: ${seconds.join(", ")} s`, `依次等待 ${seconds.join("、")} 秒`);
  const outage = inWords(say, patienceMinutes);
  return patienceMinutes > 0 ? say(
    `${waits}, for an outage of about ${outage}. Type /retries 0 to undo that.`,
    `${waits}，能撑过约 ${outage}的故障。输入 /retries 0 可恢复默认。`
  ) : say(
    `${waits}. Type /retries 10min to outlast an outage of 10 minutes.`,
    `${waits}。输入 /retries 10分钟 可撑过 10 分钟的故障。`
  );
}
function upgradeLine(say) {
  return say(
    "An older patch or plugin is at work, and waits only about 16 s. Upgrade it with the new dsh-retry-five.",
    "正在起作用的补丁或插件是旧版，只等约 16 秒。请用新版 dsh-retry-five 升级它。"
  );
}
function setPatience({ ctx, copy, say }, typed) {
  const error = (en, zh) => ({ kind: "error", text: say(en, zh) });
  const minutes = minutesIn(typed);
  if (minutes === void 0) {
    return error(
      "Give minutes from 0 to 120, such as /retries 10min.",
      "请输入 0 到 120 的分钟数，如 /retries 10分钟。"
    );
  }
  const file = patienceFile(ctx);
  if (file === void 0) return error("Patience cannot be set on this DSH.", "此版本 DSH 上无法设置耐心等待。");
  try {
    save(file, minutes);
  } catch {
    return error(
      "Not saved: retry-five.json in DSH's home cannot be written. Is the disk full?",
      "未能保存：无法写入 DSH 数据目录中的 retry-five.json。请检查磁盘是否已满。"
    );
  }
  if (minutes > 0 && !hasRetry(ctx)) {
    return error(
      "Saved, but retries are off. Type /retries to see why.",
      "已保存，但重试未生效。输入 /retries 可查看原因。"
    );
  }
  if (minutes > 0 && copy === "older") {
    const unheeded = say(
      "Saved, but the patch or plugin is too old to obey.",
      "已保存，但补丁或插件太旧，不支持这项设置。"
    );
    return { kind: "error", text: `${unheeded}
${upgradeLine(say)}` };
  }
  const outage = inWords(say, minutes);
  const done = minutes > 0 ? say(
    `Patience is now ${outage}, in all conversations. There are still 5 retries.`,
    `耐心等待已设为 ${outage}，对所有会话有效。重试仍是 5 次。`
  ) : say("The default waits are back: about 16 seconds in all.", "已恢复默认的等待时间，共约 16 秒。");
  return { kind: "success", text: `${done}
${waitsLine(say, minutes)}` };
}

var causes_default = [
  {
    advice: "sign-in",
    when: [{ codes: ["ACCOUNT_TOKEN_INVALID", "ACCOUNT_SIGN_IN_REQUIRED"] }],
    en: 'You are signed out of DeepSeek: sign in, then type "continue".',
    zh: "DeepSeek 账号未登录：登录后输入“继续”。"
  },
  {
    advice: "outage",
    when: [
      {
        statuses: ["403", "429", "5xx", "none"],
        words: ["per minute", "per-minute", "perminute", "per_minute", "per min ", "每分钟"]
      }
    ],
    en: 'A limit per minute was reached: wait a minute, then type "continue".',
    zh: "达到了每分钟的用量上限：等一分钟，再输入“继续”。"
  },
  {
    advice: "quota",
    when: [{ statuses: ["429"], words: ["per day", "per-day", "perday", "per_day", "daily", "每日", "今日", "小时的使用上限"] }],
    en: 'A limit for hours or a day was reached: type "continue" once it has reset.',
    zh: "达到了几小时或一天的用量上限：等它重置后输入“继续”。"
  },
  {
    advice: "quota",
    when: [
      { statuses: ["429", "none"], words: ["exceeded your current quota", "allocated quota", "usage limit"] },
      { statuses: ["429"], words: ["quota exceeded"] },
      { statuses: ["400"], words: ["usage limit"] }
    ],
    en: 'Over a quota: type "continue" in a minute. If that fails, check the balance.',
    zh: "超出了配额：等一分钟再输入“继续”；若仍失败，请检查余额。"
  },
  {
    advice: "balance",
    when: [
      { statuses: ["402"] },
      { codes: ["QUOTA", "ACCOUNT_QUOTA"] },
      { words: ["余额不足", "额度不足", "余额已用", "额度已用", "额度用尽", "请充值", "欠费"] },
      { words: ["insufficient balance", "insufficient_balance", "insufficient_user_quota", "arrearage"] },
      { words: ["account balance", "credit balance", "your balance", "enough balance", "overdue balance"] },
      { words: ["balance insufficient", "balance is insufficient", "balance is too low", "balance is not enough"] },
      { words: ["budget has been exceeded", "budget_exceeded"] },
      { statuses: ["401", "403"], words: ["quota", "credits", "balance ", "balance.", "额度", "余额", "配额"] },
      { codes: ["FORBIDDEN"], words: ["quota", "额度", "余额", "配额"] }
    ],
    en: 'The balance or quota is spent: top up, then type "continue".',
    zh: "余额或额度已用完：充值后输入“继续”。"
  },
  {
    advice: "outage",
    when: [{ words: ["sticky_control_unavailable", "continuation routing failed"] }],
    en: 'The relay has a fault of its own: type "continue" later.',
    zh: "中转站自身出了故障：稍后输入“继续”。"
  },
  {
    advice: "outage",
    when: [
      { words: ["无可用渠道", "no available channel"] },
      { statuses: ["5xx"], words: ["model_not_found"] }
    ],
    en: 'The relay cannot serve this model: type "continue" later, or choose another.',
    zh: "中转站没有该模型的可用渠道：稍后输入“继续”，或换一个模型。"
  },
  {
    advice: "content",
    when: [
      { codes: ["CONTENT_REFUSED"] },
      { words: ["content_filter", "content_policy", "content exists risk", "inappropriate content"] },
      { words: ["data_inspection_failed", "敏感内容", "敏感词"] },
      { words: ["sensitive content", "sensitive words", "sensitive_words", "new_sensitive"] },
      { statuses: ["4xx", "none"], words: ["内容审核"] }
    ],
    en: "A content filter refused this conversation: start a new one, in other words.",
    zh: "会话被提供方的内容审核拒绝：请新建会话，换一种说法。"
  },
  {
    advice: "overflow",
    when: [
      { codes: ["CONTEXT_WINDOW_EXCEEDED"] },
      { codes: ["SUMMARY_FAILED"], statuses: ["400", "413", "422"] },
      {
        codes: ["SUMMARY_FAILED"],
        statuses: ["none"],
        words: [
          "context length",
          "context_length",
          "context window",
          "context size",
          "tokens",
          "too long",
          "too large",
          "上下文",
          "过长",
          "summar",
          "compaction"
        ]
      }
    ],
    en: 'Too long for the model: type "continue", or else start a new conversation.',
    zh: "会话对该模型来说太长：输入“继续”；若仍失败，请新建会话。"
  },
  {
    advice: "forbidden",
    when: [{ statuses: ["403"] }, { codes: ["FORBIDDEN"] }, { words: ["location is not supported"] }],
    en: `Access was denied: check the key's rights and any VPN, then type "continue".`,
    zh: "访问被拒绝：检查密钥的权限和代理（VPN），再输入“继续”。"
  },
  {
    advice: "key",
    when: [
      { statuses: ["401"] },
      { codes: ["AUTH", "MISSING_CREDENTIAL", "INVALID_CREDENTIAL"], statuses: ["none"] },
      {
        statuses: ["400", "none"],
        words: ["invalid api key", "incorrect api key", "invalid_api_key", "api key not valid", "无效的令牌"]
      }
    ],
    en: 'The key is missing or wrong: correct it in Settings, then type "continue".',
    zh: "密钥缺失或有误：在设置中改正后输入“继续”。"
  },
  {
    advice: "refused",
    when: [
      { statuses: ["404"] },
      { statuses: ["400"], words: ["model_not_found", "model not exist", "model does not exist", "模型不存在"] },
      { statuses: ["400"], words: ["not a valid model", "invalid model name"] }
    ],
    en: 'No such model or address: correct it in Settings, then type "continue".',
    zh: "模型名称或地址有误：在设置中改正后输入“继续”。"
  },
  {
    advice: "refused",
    when: [{ statuses: ["413"] }],
    en: "The request is too large for the provider: start a new conversation.",
    zh: "请求太大，提供方不接受：请新建会话。"
  },
  {
    advice: "certificate",
    when: [
      {
        codes: ["TRANSPORT", "PI_AI_ERROR", "UPSTREAM_ERROR", "SUMMARY_FAILED"],
        statuses: ["none"],
        words: ["_cert", "cert_", "certificate", "unable_to_verify_leaf"]
      }
    ],
    en: 'Untrusted certificate: check any antivirus or proxy, then type "continue".',
    zh: "证书不受信任：检查杀毒软件和代理，再输入“继续”。"
  },
  {
    advice: "outage",
    when: [
      {
        statuses: ["none"],
        words: ["enotfound", "eai_again", "econnrefused", "enetunreach", "ehostunreach", "und_err_connect_timeout"]
      }
    ],
    en: 'No connection: check the network, proxy and address, then type "continue".',
    zh: "连不上提供方：检查网络、代理和地址，再输入“继续”。"
  },
  {
    advice: "outage",
    when: [{ statuses: ["429"] }, { codes: ["RATE_LIMIT"] }],
    en: 'The provider is limiting requests: wait a minute, then type "continue".',
    zh: "请求被提供方限流：等一分钟，再输入“继续”。"
  },
  {
    advice: "outage",
    when: [{ codes: ["SUMMARY_FAILED"] }],
    en: 'The provider failed while DSH made a summary: type "continue" later.',
    zh: "压缩会话时提供方出了故障：稍后输入“继续”，不必新建会话。"
  },
  {
    advice: "outage",
    when: [{ statuses: ["5xx", "408"] }, { codes: ["SERVER", "TIMEOUT", "TRANSPORT", "STREAM_CLOSED"] }],
    en: 'The provider or the network was down: type "continue" later.',
    zh: "提供方或网络出了故障：稍后输入“继续”。"
  },
  {
    advice: "no-answer",
    when: [{ codes: ["DOUBTFUL_REPLY", "EMPTY_RESPONSE"] }],
    en: 'The model gave no answer: type "continue", or choose another model.',
    zh: "模型没有给出回答：输入“继续”，或换一个模型。"
  },
  {
    advice: "bad-reply",
    when: [{ codes: ["MALFORMED_RESPONSE", "INVALID_TOOL_ARGUMENTS", "INVALID_RESPONSE"] }],
    en: `The model's reply was broken: type "continue, in smaller steps".`,
    zh: "模型的回复格式有误：输入“继续，分成小步来做”。"
  },
  {
    advice: "refused",
    when: [{ statuses: ["4xx"] }, { codes: ["INVALID_REQUEST"] }],
    en: 'The request was refused: type "continue", or else start a new conversation.',
    zh: "提供方拒绝了请求：输入“继续”；若仍失败，请新建会话。"
  },
  {
    advice: "unclear",
    when: [{ codes: ["PI_AI_ERROR", "UPSTREAM_ERROR"] }],
    en: 'The provider reported an error: read it in the chat, then type "continue".',
    zh: "提供方报了错：先看对话中的错误信息，再输入“继续”。"
  },
  {
    advice: "open",
    when: [{}],
    en: 'The task failed: mend what the error in the chat says, then type "continue".',
    zh: "任务失败：按对话中的错误信息排除原因，再输入“继续”。"
  }
];

var BEFORE_SENDING = [
  /^(MISSING_CREDENTIAL|INVALID_(CREDENTIAL|CONFIG|IMAGE|PREPARED_CALL)|NO_(ADAPTER|CREDENTIAL_STORE)|UNKNOWN_MODEL)$/,
  /^(IMAGE_(OFFLOAD_REQUIRED|TOO_LARGE)|ACCOUNT_SIGN_IN_REQUIRED|REQUEST_HEADERS)$/,
  /^(UNSUPPORTED_\w+|ATTACHMENT_\w+|INVARIANT)$/
];
var OF_A_FILE = [
  /^E(ACCES|BADF|BUSY|DQUOT|EXIST|FBIG|IO|ISDIR|LOOP|[MN]FILE|NAMETOOLONG|NO(ENT|SPC|TDIR|TEMPTY)|PERM|ROFS|XDEV)\b/,
  /^(ERR_)?SQLITE_/
];
var ANSWERED = [
  /^(AUTH|FORBIDDEN|QUOTA|RATE_LIMIT|SERVER|TIMEOUT|CONTEXT_WINDOW_EXCEEDED)$/,
  /^(STREAM_CLOSED|EMPTY_RESPONSE|MALFORMED_RESPONSE)$/
];
var isAmong = (patterns, code) => patterns.some((pattern) => pattern.test(String(code)));
function statusOf({ status, message }) {
  return status ?? (Number(/^(?:[\w ]+ \()?([45]\d\d)(?=[ :)]|$)/.exec(message)?.[1]) || void 0);
}
function isLocal(failure, depth = 0) {
  const { name: name2, code, message, syscall, cause } = Object(failure);
  if (code === "UNSUPPORTED_CONTENT" && / response /.test(String(message))) return false;
  return isAmong(BEFORE_SENDING, code) || /^Session\w+Error$/.test(String(name2)) || syscall !== "connect" && isAmong(OF_A_FILE, code === "UNKNOWN" ? message : code) || cause !== void 0 && depth < 4 && isLocal(cause, depth + 1);
}
function isUpstream(failure, provider) {
  return statusOf(failure) !== void 0 || isAmong(ANSWERED, failure.code) && !String(failure.message).includes(provider) || Boolean(maybe(() => peek.isRenewal(failure)));
}
function originOf(failure, wire) {
  if (wire.requests > 0 || wire.hung || failure.status !== void 0) return "upstream";
  const silent = wire.watched && !wire.sent;
  return isLocal(failure) || silent && !isUpstream(failure, wire.provider) ? "local" : "upstream";
}

function answers(content) {
  return content.some(({ type, text }) => type === "text" ? text.trim() !== "" : type !== "reasoning");
}
function lastFailure(events) {
  const latest = (...types) => events.findLastIndex(({ type }) => types.includes(type));
  const step = events.slice(latest("turn/start", "step/start") + 1, latest("turn/end") + 1);
  const last = (wanted) => step.findLast(({ type }) => type === wanted)?.data;
  const { kind, error } = last("turn/end")?.reason ?? {};
  if (kind === "error") {
    const summaryError = last("compaction/end")?.error;
    return error.code === "CONTEXT_WINDOW_EXCEEDED" && summaryError ? { code: "SUMMARY_FAILED", message: summaryError } : error;
  }
  const reply = last("llm/retry") && last("assistant/message")?.message;
  const unanswered = (kind === "completed" || kind === "max-tokens") && reply && !answers(reply.content);
  return unanswered ? { code: "DOUBTFUL_REPLY", message: "" } : void 0;
}
function causeIn(events) {
  const failure = lastFailure(events);
  if (failure === void 0) return void 0;
  const status = statusOf(failure);
  const names = status ? [String(status), `${Math.floor(status / 100)}xx`] : ["none"];
  const message = String(failure.message).toLowerCase();
  const fits = ({ statuses, codes, words }) => (!statuses || statuses.some((name2) => names.includes(name2))) && (!codes || codes.includes(failure.code)) && (!words || words.some((word) => message.includes(word)));
  return causes_default.find(({ when }) => when.some(fits));
}

function missingLayers({ ctx, events = [], say }, { seen: seen2 }) {
  const since = events.filter(({ time }) => time > seen2.since).map(({ type }) => type);
  const begun = since.indexOf("step/start");
  const tried = begun >= 0 && ["assistant/message", "llm/retry"].some((type) => since.includes(type, begun));
  return [
    tried && !seen2.guard && say("checks of replies, half an emoji", "检查回复、修复残缺的表情符号"),
    tried && !seen2.wire && say("Retry-After", "按提供方要求的时间等待"),
    tried && !seen2.stream && say("summaries", "重试摘要"),
    (seen2.noTimeout || tried && !(seen2.stream && seen2.guard)) && say("hung streams", "重试卡住的连接"),
    patienceFile(ctx) === void 0 && say("patience", "耐心等待")
  ].filter((name2) => name2 !== false);
}
function report(asked) {
  const { ctx, copy, events, say } = asked;
  const cause = maybe(() => causeIn(events ?? []));
  const why = cause ? [say(cause.en, cause.zh)] : [];
  if (!hasRetry(ctx)) {
    const lines2 = [
      say("Retries are off: llm-retry, a part of DSH, is not running.", "重试未生效：DSH 自带的 llm-retry 没有运行。"),
      ...why,
      say(
        "Enable llm-retry in DSH's settings, with no config, and restart DSH. dsh-retry-five status names the file.",
        "请在 DSH 的配置中启用 llm-retry 并删去它的 config，然后重启 DSH。dsh-retry-five status 会指出是哪个文件。"
      )
    ];
    return { kind: "error", text: lines2.join("\n") };
  }
  const lines = [
    ...why,
    say("Retries are on: at most 5 for each request.", "重试已生效：每个请求最多重试 5 次。"),
    copy === "older" ? upgradeLine(say) : waitsLine(say, patienceOf(ctx))
  ];
  const missing = copy === "older" ? [] : missingLayers(asked, copy);
  if (missing.length > 0) {
    lines.push(say(`Not covered on this DSH: ${missing.join(", ")}.`, `此版本 DSH 上不可用：${missing.join("、")}。`));
  }
  if (events) {
    const retries = events.filter(({ type }) => type === "llm/retry").length;
    const summarised = events.some(({ type }) => type === "compaction/end");
    const but = summarised ? say(", summaries aside", "（不含摘要的重试）") : "";
    lines.push(say(`Retries in this conversation: ${retries}${but}.`, `本会话已重试 ${retries} 次${but}。`));
  }
  return { kind: "success", text: lines.join("\n") };
}

function addCommand(ctx, atWork) {
  const command = {
    name: "retries",
    description: "查看失败原因和重试状态，或设置等待时间 · See why a task failed, check retries, or set the waits",
    input: { hint: "分钟数，可不填 · minutes, optional" },
    handler({ agent, rawInput = "" }) {
      const asked = askedIn(ctx, atWork(agent), agent);
      return rawInput.trim() === "" ? report(asked) : setPatience(asked, rawInput);
    }
  };
  ctx.inject(["commands"], (inner) => {
    let held;
    const take = () => {
      held ??= maybe(() => inner.effect(() => inner.commands.register(command)));
    };
    take();
    inner.on("commands/change", () => queueMicrotask(take), { global: true });
  });
}

var patchedLoops = /* @__PURE__ */ new WeakMap();
function isOfOlderLoop(payload) {
  return "origin" in payload;
}
async function obeyOlderLoop(payload, ways, next) {
  patchedLoops.set(payload.agent.constructor, true);
  return "ours" in payload ? ways.offer(payload.ours, async () => void 0) : next();
}
function serveOlderLoop(ctx) {
  ctx.on(RETRY_EVENT, (payload, next) => {
    const listener = payload.ours && retryListener(ctx);
    return listener ? listener({ ...payload, ...payload.ours }, next) : next();
  });
}
function meetOlderPlugins(ctx, names) {
  const listening = () => names.flatMap((name2) => maybe(() => peek.hooks(ctx, "agent/request", name2)) ?? []);
  let met = false;
  let heard = false;
  function meet() {
    if (met) return;
    met = true;
    seeAnew();
    ctx.on("agent/request", (_payload, next) => {
      heard = true;
      return next();
    }, { prepend: true, global: true });
  }
  maybe(() => listening().length > 0 && meet());
  maybe(() => peek.onListener(ctx, (event, plugin) => {
    if (event === "agent/request" && names.includes(plugin)) meet();
  }));
  return (expected) => {
    const fires = heard || expected && !seen.stream;
    return fires ? listening()[0]?.ctx.fiber.name : void 0;
  };
}

var PATCH = "patch";
var PLUGINS = ["retry-five", "dsh-retry-five"];
var ROLL_CALL = "dsh-retry-five/copies";
function isPatched(agent) {
  if (!patchedLoops.has(agent.constructor)) {
    patchedLoops.set(agent.constructor, Boolean(maybe(() => peek.isPatched(agent))));
    channels.channel(AGENT_CHANNEL).publish(agent);
  }
  return Boolean(patchedLoops.get(agent.constructor));
}
function joinCopies(ctx, own) {
  maybe(() => ctx.on(ROLL_CALL, (copies) => void copies.push(own), { global: true }));
  const firstListener = meetOlderPlugins(ctx, PLUGINS);
  return (agent, expected = false) => {
    const patched = own.name === PATCH || isPatched(agent);
    const copies = [];
    maybe(() => ctx.emit(ROLL_CALL, copies));
    copies.push(own);
    const named = (wanted) => copies.find(({ name: name2 }) => name2 === wanted);
    const ahead = patched || named(PATCH) ? PATCH : firstListener(expected);
    if (ahead !== void 0) return named(ahead) ?? "older";
    return PLUGINS.map(named).find(Boolean) ?? own;
  };
}

function note(read, chunk) {
  if (chunk.type === "finish") read.finish = chunk;
  else read.begun ||= chunk.type !== "usage";
}
function failedAs(read, wire) {
  const { reason } = read.finish ?? {};
  let failure = { message: "The model stream ended before its finish frame", code: "STREAM_CLOSED" };
  if ("thrown" in read) {
    failure = failureOf(read.thrown);
    if (isLocal(read.thrown)) return { origin: "local", failure };
  } else if (reason) {
    if (!("failure" in reason)) return void 0;
    failure = reason.failure;
    if (!read.begun && originOf(failure, wire) === "local") return { origin: "local", failure };
  }
  const code = failure.code === "UNKNOWN" ? "" : failure.code;
  const named = failureOf({ message: wordsOf(wire) ?? withCode(failure, wire), code });
  const hint = wire.retryAfterMs === void 0 ? {} : { providerRetryAfterMs: wire.retryAfterMs };
  const overheard = failure.providerRetryAfterMs === void 0;
  return { origin: "upstream", failure: { ...hint, ...failure, ...named }, final: Boolean(wire.hung), overheard };
}
function tally(outcome, read, wire) {
  const status = wire.status || statusOf(outcome.failure);
  const unasked = !read.finish && !read.begun && !wire.sent;
  return { ...outcome, requests: wire.requests || 1, status, unasked };
}

var HALF = /\p{Surrogate}/gu;
function hasHalf(value) {
  if (typeof value === "string") return value.search(HALF) >= 0;
  const plain = Array.isArray(value) || value && Object.getPrototypeOf(value) === Object.prototype;
  return Boolean(plain) && Object.values(value).some(hasHalf);
}
function wellFormed(value) {
  if (!hasHalf(value)) return value;
  if (typeof value === "string") return value.replace(HALF, "�");
  if (Array.isArray(value)) return value.map(wellFormed);
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, wellFormed(part)]));
}
var isRefusal = (status) => status === 400 || status === 422;
function formAfter(form, status = 0) {
  if (form === "nameless") return status >= 400 ? "mended" : form;
  return isRefusal(status) ? "nameless" : form;
}
function mendedCopy(ctx, request, { form, last }) {
  if (form === "as-is" && !last) return void 0;
  const { sessionId, ...nameless } = request;
  const logged = form === "nameless" && !last && maybe(() => peek.sendsLog(ctx, request.provider) && hasHalf(peek.events(sessionId && ctx.get("agents")?.get(sessionId))));
  const mended = maybe(() => wellFormed(logged ? nameless : request));
  return mended === request ? void 0 : mended;
}

function sent(origin, what, code) {
  return { origin, failure: { message: `The model sent ${what}`, code } };
}
function doubtOf(kind, { calls, flawed, said, thought, text }) {
  if (kind === "max-tokens") return said || thought || calls > 0 ? void 0 : "nothing before its token limit";
  if (calls > 0) return flawed;
  if (!said) return thought ? "reasoning and no answer" : "an empty reply";
  if (/<\/?[｜|]+DSML[｜|][^<>]*>?$/.test(text.trimEnd().slice(-200))) return "a tool call as text";
  return kind === "tool-calls" && text.length < 400 ? "no tool call, though it announced one" : void 0;
}
function outcomeOf(kind, reply, asking) {
  const callsDropped = kind === "max-tokens" && reply.refused !== "a part of the wrong type";
  if (reply.refused && !callsDropped) return sent("upstream", reply.refused, "MALFORMED_RESPONSE");
  const spent = reply.outputTokens >= (asking.maxTokens ?? Infinity);
  const blank = !reply.said && !reply.thought && reply.calls === 0;
  if (blank && asking.firstStep && kind !== "max-tokens" && !spent) {
    return sent("upstream", "an empty reply", "EMPTY_RESPONSE");
  }
  const doubt = doubtOf(kind, reply);
  if (!asking.kept) return doubt && asking.mayAsk && !spent ? sent("doubt", doubt, "DOUBTFUL_REPLY") : void 0;
  const worse = doubt ?? (kind === "max-tokens" ? "a reply that hit its token limit" : void 0);
  if (worse === void 0) return void 0;
  return { ...sent("doubt", worse, "DOUBTFUL_REPLY"), final: spent || doubt === void 0 };
}

var announced = /* @__PURE__ */ new WeakMap();
function placeOf(agent) {
  return maybe(() => peek.at(agent)) ?? announced.get(agent);
}

function parses(json) {
  return maybe(() => JSON.parse(json)) !== void 0;
}
function scan(text) {
  let bare = "", depth = 0, quoted = false, at = 0;
  while (at < text.length) {
    const char = text.charAt(at++);
    if (char === '"') quoted = !quoted;
    if (char === '"' || !quoted) bare += char;
    if (quoted && char === "\\") at++;
    if (!quoted && "{[".includes(char)) depth++;
    if (!quoted && "}]".includes(char) && --depth === 0) break;
  }
  return { bare, rest: text.slice(at), cut: quoted || depth > 0 };
}
function letters(json) {
  const unescaped = (_, code) => code?.length === 4 ? String.fromCharCode(parseInt(code, 16)) : "";
  return json.replace(/\\(?:u([\da-f]{0,4})|[\\nrtbf])/gi, unescaped).replace(/\d+(\.\d+)?(e[+-]?\d+)?/gi, (number) => String(Number(number))).replace(/[^\p{L}\p{N}\p{S}\p{Ps}]/gu, "");
}
function holdsMore(finished, streamed, bare) {
  const cutInLiteral = /[a-z]$/.test(bare);
  const held = cutInLiteral ? finished.replace(/(true|false|null)[\]}]+$/, "") : finished;
  return !letters(streamed).startsWith(letters(held));
}
function holdsNoValue(text) {
  return text.length < 100 && /^(null|none|undefined)*$/i.test(text.replace(/[\s{}[\]()"'\\]/g, ""));
}
function flawOf(agent, id, streamed, finished, takesNothing2 = false) {
  if (/^(\{\s*\})?$/.test(streamed.trim())) return void 0;
  const damage = damageOf(agent, id, streamed, finished);
  if (streamed.trim() === "{") return damage;
  if (holdsNoValue(streamed) && holdsNoValue(finished)) {
    const cut = [streamed, streamed.replaceAll('"', "")].some((text) => scan(text).cut);
    return cut && (finished !== "{}" || /["']/.test(streamed)) ? damage : "empty";
  }
  return damage === "broken" && takesNothing2 && !scan(streamed).cut ? "empty" : damage;
}
function damageOf(agent, id, streamed, finished) {
  if (streamed.trim() === "{" && finished === "{}") return "unsure";
  if (finished === "{}") return "broken";
  if (parses(streamed)) return void 0;
  if (!parses(finished)) return "broken";
  const { bare, rest } = scan(streamed);
  const lacksOnlyItsBrace = !/\d$/.test(bare) && parses(`${bare}}`);
  if (maybe(() => peek.isSentTwice(id))) {
    if (lacksOnlyItsBrace || maybe(() => peek.closesNoCalls(agent))) return void 0;
    if (holdsMore(finished, streamed, bare)) return void 0;
  }
  if (lacksOnlyItsBrace) return "unsure";
  if (!parses(bare.replace(/,\s*(?=[\]}])/g, ""))) return "broken";
  return /^\s*[{,]\s*"/.test(rest) ? "unsure" : void 0;
}

function callIds() {
  const calls = [];
  return (id, name2, args) => {
    const [own = "", item] = (id ?? "").split("|").map((part) => part.replace(/^(undefined|null)$/, ""));
    const isTwin = (call) => call.id === id && call.name === name2 && call.args === args;
    if ((own || item) && calls.some(isTwin)) return void 0;
    const usable = own !== "" && !calls.some((call) => call.own === own);
    calls.push({ own, id, name: name2, args });
    return usable ? id : `call_${process.getBuiltinModule("node:crypto").randomBytes(12).toString("hex")}`;
  };
}

var brokenCalls = /* @__PURE__ */ new WeakMap();
function noteBroken(agent, id) {
  brokenCalls.set(agent, (brokenCalls.get(agent) ?? /* @__PURE__ */ new Set()).add(id));
}
async function refuseBroken(call, next) {
  const { agent, callId, arguments: given } = call;
  const broken = brokenCalls.get(agent)?.delete(callId) && (typeof given !== "object" || Array.isArray(given));
  if (!broken) return next();
  return { kind: "deny", reason: "The arguments were cut short or are no JSON object. Write the call again." };
}

var UNNAMED = "unnamed_tool";
function nameOf(name2) {
  return typeof name2 === "string" && name2 !== "" ? name2 : void 0;
}
function isTyped(chunk) {
  const strings = (...values) => values.every((value) => typeof value === "string");
  const part = chunk.type === "block-end" ? chunk.block : chunk;
  switch (part.type) {
    case "text":
    case "text-delta":
    case "reasoning":
    case "reasoning-delta":
      return strings(part.text);
    case "tool-call-delta":
      return strings(part.id ?? "", part.argumentsDelta);
    case "tool-call":
      return strings(part.id ?? "", part.arguments);
    default:
      return true;
  }
}
function takesNothing({ tools }, name2) {
  const schema = tools?.find((tool) => tool.name === name2)?.parameters;
  const allowsValues = ([key, value]) => key === "properties" ? Object.keys(Object(value)).length > 0 : value !== false && !["type", "required", "title", "description", "$schema"].includes(key);
  return schema !== void 0 && !Object.entries(schema).some(allowsValues);
}
function followReply(agent, request) {
  const reply = { calls: 0, said: false, thought: false, text: "", outputTokens: 0 };
  const open = /* @__PURE__ */ new Map();
  const idFor = callIds();
  const texts = /* @__PURE__ */ new Map();
  function called({ id: given, name: name2, arguments: finished }, streamed) {
    reply.calls++;
    name2 = nameOf(name2) ?? UNNAMED;
    const id = idFor(given, name2, finished);
    if (id === void 0) {
      reply.refused ??= "one tool call twice";
      return void 0;
    }
    const flaw = flawOf(agent, given ?? "", streamed, finished, takesNothing(request, name2));
    if (flaw === "broken" || flaw === "unsure") reply.flawed ??= "a tool call whose arguments are cut or are no JSON";
    if (name2 === UNNAMED) reply.flawed ??= "a tool call with no name";
    if (flaw === "broken") noteBroken(agent, id);
    return { id, name: name2, arguments: flaw === "broken" ? streamed : flaw === "empty" ? "{}" : finished };
  }
  function admit(chunk) {
    if (!isTyped(chunk)) {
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
      const name2 = nameOf(part.name) ?? nameOf(before?.name) ?? UNNAMED;
      const id = part.id || (before?.id ?? "");
      open.set(part.index, { id, name: name2, arguments: (before?.arguments ?? "") + part.argumentsDelta });
      if (!part.id) return void 0;
      if (part.name !== name2 && (part.name !== void 0 || name2 !== before?.name)) return { ...part, name: name2 };
    } else if (chunk.type === "block-end" && part.type === "tool-call") {
      const call = called(part, open.get(chunk.index)?.arguments || part.arguments);
      open.delete(chunk.index);
      return call && { ...chunk, block: { ...part, ...call } };
    } else {
      reply.said ||= chunk.type === "block-end";
    }
    return chunk;
  }
  function endOpenCalls() {
    return [...open].map(([index, call]) => ({ type: "block-end", index, block: { type: "tool-call", ...call } }));
  }
  let checked = true;
  function check(chunk) {
    try {
      const admitted = admit(chunk);
      return admitted ? [admitted] : [];
    } catch {
      checked = false;
      return [chunk];
    }
  }
  return {
    take(chunk) {
      if (chunk.type !== "finish") return check(chunk);
      return "failure" in chunk.reason ? [] : endOpenCalls().flatMap(check);
    },
    end() {
      const text = [...texts.values()].join("");
      return checked ? { ...reply, text, said: reply.said || /\S/.test(text) } : void 0;
    }
  };
}

var failures = /* @__PURE__ */ new WeakMap();
var steps = /* @__PURE__ */ new WeakMap();
var overflows = /* @__PURE__ */ new WeakMap();
function newStep(id) {
  const counts = { local: 0, upstream: 0, doubt: 0, requests: 0, tooLarge: 0, retries: 0, repaired: 0 };
  return { id, ...counts, wait: { from: 0, number: 0 }, last: false, form: "as-is", open: true };
}
function stepOf(agent, at) {
  const id = `${at?.turn}.${at?.step}`;
  const step = steps.get(agent);
  return step?.id === id ? step : newStep(id);
}
function count(before, { origin, failure, final, requests, status, kept }) {
  const step = { ...before, [origin]: before[origin] + 1 };
  if (origin !== "local") {
    step.requests += requests;
    if (status === 413) step.tooLarge += requests;
    step.last = step.requests + requests >= 6;
    const spent = before.wait.number;
    step.wait = { from: spent + 1, number: step.last ? 5 : Math.max(spent, step.requests) };
    step.form = formAfter(before.form, status);
  }
  step.kept = before.open ? before.kept ?? kept : void 0;
  const futile = final || origin === "local" || failure.code === "CONTEXT_WINDOW_EXCEEDED" || step.doubt === 3;
  const stands = step.kept && futile;
  step.open = before.open && !stands && step.requests < 6 && step.local < 6;
  return step;
}
async function cap(payload, ask) {
  const { agent, failure, provider } = payload;
  const failed = failures.get(agent) ?? { origin: originOf(failure, { provider, requests: 0 }), failure, requests: 1, status: statusOf(failure) };
  const step = count(stepOf(agent, payload), failed);
  failures.delete(agent);
  steps.set(agent, step);
  const asked = step.open ? ask(step, failed) : void 0;
  if (step.kept === void 0) return asked;
  step.open = (await asked?.catch(() => void 0))?.kind === "retry";
  return { kind: "retry" };
}

async function* guard(ctx, agent, request, open, copy) {
  seen.guard = true;
  const place = placeOf(agent);
  const step = stepOf(agent, place);
  failures.delete(agent);
  if (step.kept && !step.open) {
    steps.delete(agent);
    return yield* step.kept.chunks;
  }
  const began = Date.now();
  const follower = followReply(agent, request);
  const chunks = [];
  const read = {};
  const [wire, end] = watchWire(request);
  wire.quietMs = step.kept && Math.max(3e4, 2 * step.kept.tookMs);
  try {
    const mended = mendedCopy(ctx, request, step);
    const stream = (mended && ctx.get("llm")?.stream(mended)) ?? open();
    for await (const chunk of stream) {
      note(read, chunk);
      for (const admitted of follower.take(chunk)) {
        chunks.push(admitted);
        yield admitted;
      }
    }
  } catch (error) {
    if (request.signal?.aborted || isLocal(error) && !step.kept) throw error;
    read.thrown = error;
  } finally {
    end(read.finish);
  }
  const { finish } = read;
  const reply = follower.end();
  let outcome = failedAs(read, wire);
  if (!outcome && finish && reply) {
    const on = !copy.lifetime.aborted;
    outcome = outcomeOf(finish.reason.kind, reply, {
      maxTokens: request.maxTokens,
      firstStep: on && place?.step === 1,
      mayAsk: on && place !== void 0 && step.requests + (wire.requests || 1) < 6,
      kept: on && step.kept !== void 0
    });
  }
  if (outcome) {
    const doubted = outcome.origin === "doubt" && finish;
    const kept = doubted ? { chunks: [...chunks, finish], tookMs: Date.now() - began } : void 0;
    failures.set(agent, { ...tally(outcome, read, wire), kept });
    copy.reorder();
  } else {
    steps.delete(agent);
  }
  if (outcome && (outcome.origin !== "local" || "thrown" in read)) yield errorFrame(outcome.failure);
  else if (finish) yield finish;
}

function keepOrder(ctx, mounts) {
  let mounted = mounts.map(maybe);
  let moved = false;
  maybe(() => peek.onListener(ctx, (event) => {
    moved ||= event === "llm/stream" || event === "agent/request-error";
  }));
  return () => {
    if (!moved) return;
    for (const unmount of mounted) maybe(() => unmount?.());
    mounted = mounts.map(maybe);
    moved = false;
  };
}

function isListed({ failure, retryPolicy: policy }, number, overheard = false) {
  if (policy?.mode !== "normal" || !policy.retryableCodes.includes(failure.code)) return false;
  return number <= policy.maxRetries && (overheard || (failure.providerRetryAfterMs ?? 0) <= policy.maxDelayMs);
}
function decide(step, failed, payload, patient) {
  if (failed.origin === "local") return "others-only";
  if (step.kept) return "retry-only";
  const fourth = failed.status === 413 && step.tooLarge >= 4 && step.tooLarge - failed.requests < 4;
  if (fourth) return "others-as-overflow";
  if (step.last || patient && step.wait.number > 2) return "others-first";
  if (maybe(() => isListed(payload, step.upstream, failed.overheard))) return "all-in-order";
  return payload.retryPolicy?.mode === "always" ? "others-round-retry" : "others-first";
}
function follow(step, { failure, retryPolicy }, choice, taken) {
  const overflow = failure.code === "CONTEXT_WINDOW_EXCEEDED";
  const repairable = overflow || choice === "others-as-overflow" || failure.code === "IMAGE_OFFLOAD_REQUIRED";
  if (taken && repairable) return "as-answered";
  if (overflow && step.summarised && retryPolicy?.mode !== "always") return "as-answered";
  if (taken) return step.takenUp ? "wait" : "brief-wait";
  return step.last ? "last-wait" : "wait";
}

async function halve(compaction, { agent, signal }) {
  const messages = (compaction && maybe(() => peek.messages(agent))) ?? [];
  const from = messages[0]?.type === "system/message" ? 1 : 0;
  const cuts = messages.flatMap(({ type }, i) => type === "assistant/message" && i > from ? i : []);
  const first = messages[from];
  const last = messages[(cuts[Math.floor(cuts.length / 2)] ?? 0) - 1];
  if (!compaction || !first || !last) return void 0;
  await compaction.compactRegion(first.seq, last.seq, agent, signal);
  return { kind: "retry" };
}

var decline = async () => void 0;
async function recover(ctx, scope, payload, step, failed) {
  const { failure, retryPolicy, signal } = payload;
  const ways = waysFor(ctx, scope, payload);
  const ours = (waiting) => oursFor(payload, step.upstream + step.doubt - step.repaired, waiting);
  const plain = { ...step.wait, hintMs: failure.providerRetryAfterMs };
  const brief = { ...plain, backoff: retryPolicy };
  const full = { ...brief, patienceMinutes: mayPass(failed) ? patienceOf(ctx) : 0 };
  const choice = decide(step, failed, payload, full.patienceMinutes > 0);
  if (choice === "others-only") return ways.offer(void 0, decline);
  if (choice === "retry-only") return ways.retry(ours(plain), decline);
  if (choice === "all-in-order") return ways.offer(ours(full), decline);
  const retried = step.retries;
  async function retry(waiting, action2) {
    step.retries++;
    return ways.retry(ours(waiting), async () => action2);
  }
  const told = choice === "others-as-overflow" ? { ...failure, code: "CONTEXT_WINDOW_EXCEEDED" } : failure;
  if (told.code === "CONTEXT_WINDOW_EXCEEDED") maybe(() => overflows.set(signal, step));
  async function ifNobody() {
    if (choice !== "others-as-overflow") return choice === "others-round-retry" ? retry(full) : void 0;
    const unlimited = retryPolicy?.mode === "always" && !step.last;
    return await halve(step.refusedCompaction, payload) ?? (unlimited ? retry(full) : void 0);
  }
  const action = await waysFor(ctx, scope, { ...payload, failure: told }).offer(void 0, ifNobody).catch((error) => void ctx.logger.warn("dsh-retry-five: ignored a failure of another recovery plugin: %o", error));
  overflows.delete(signal);
  if (step.retries > retried) return action;
  const taken = action?.kind === "retry";
  const sequel = follow(step, payload, choice, taken);
  if (sequel === "as-answered") {
    step.repaired++;
    return action;
  }
  step.takenUp ||= taken;
  return retry(sequel === "brief-wait" ? brief : { ...full, last: sequel === "last-wait" }, action);
}

var spentTurns = /* @__PURE__ */ new WeakSet();
function sleep(ms, signal) {
  return new Promise((resolve) => {
    if (signal.aborted) return resolve();
    const timer = setTimeout(wake, ms);
    signal.addEventListener("abort", wake);
    function wake() {
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
      resolve();
    }
  });
}
function isSummary(request) {
  return request.purpose === "compaction" && request.signal !== void 0 && wireOf(request) === void 0;
}
async function readSummary(request, open) {
  const chunks = [];
  const read = {};
  const [wire, end] = watchWire(request);
  try {
    const stream = open();
    for await (const chunk of stream) {
      note(read, chunk);
      chunks.push(chunk);
    }
  } catch (error) {
    if (request.signal?.aborted || isLocal(error)) throw error;
    read.thrown = error;
  } finally {
    end(read.finish);
  }
  const parts = chunks.map((chunk) => chunk.type === "block-end" ? chunk.block : chunk);
  const said = parts.some((part) => (part.type === "text" || part.type === "text-delta") && /\S/.test(part.text));
  const blank = said || read.finish?.reason.kind === "max-tokens" ? void 0 : { origin: "upstream", failure: { message: "The model sent a summary with no text", code: "EMPTY_RESPONSE" } };
  const outcome = failedAs(read, wire) ?? blank;
  return { chunks, failed: outcome && tally(outcome, read, wire) };
}
async function* retrySummary(ctx, agent, request, next, copy, compaction) {
  const { signal, provider } = request;
  const llm = ctx.get("llm");
  const repairs = overflows.get(signal);
  if (repairs) repairs.summarised = true;
  const optional = !repairs && signal === placeOf(agent)?.signal;
  let step = newStep("summary");
  let open = next;
  while (true) {
    const { chunks, failed } = await readSummary(request, open);
    if (failed === void 0) return yield* chunks;
    const { origin, failure, status } = failed;
    signal.throwIfAborted();
    const sent2 = step.form;
    step = count(step, failed);
    const mended = mendedCopy(ctx, request, step);
    if (!repairs && !step.open) spentTurns.add(signal);
    if (repairs && status === 413) repairs.refusedCompaction = compaction;
    const futile = origin === "local" || failure.code === "CONTEXT_WINDOW_EXCEEDED" || status === 413;
    const refused = optional && isRefusal(status) && !(mended && sent2 === "as-is");
    const spent = !step.open || !repairs && spentTurns.has(signal);
    if (!llm || futile || refused || spent) return yield errorFrame(failure);
    const backoff = maybe(() => llm.providerRetryPolicy(provider));
    const patienceMinutes = repairs && mayPass(failed) && !isRefusal(status) ? patienceOf(ctx) : 0;
    const last = repairs !== void 0 && step.last;
    const waiting = { ...step.wait, hintMs: failure.providerRetryAfterMs, backoff, patienceMinutes, last };
    await sleep(waitMs(waiting, jitterOf(backoff)), AbortSignal.any([signal, copy.lifetime]));
    signal.throwIfAborted();
    if (copy.lifetime.aborted || !copy.works(agent)) return yield errorFrame(failure);
    open = () => llm.stream(mended ?? { ...request });
  }
}

function isAttempt(agent, request) {
  return request.purpose === void 0 && Object.isFrozen(request) && wireOf(request) === void 0 && request.signal !== void 0 && request.signal === placeOf(agent)?.signal;
}
function start(ctx, name2) {
  const own = { name: name2, seen };
  const atWork = joinCopies(ctx, own);
  const lifetime = new AbortController();
  ctx.effect(() => () => lifetime.abort());
  seeAnew();
  let warned = false;
  function works(agent) {
    const mine = maybe(() => atWork(agent)) === own;
    if (mine && (name2 === PATCH || hasRetry(ctx))) return true;
    seeAnew();
    if (mine && !warned) console.warn("dsh-retry-five: llm-retry is not running in this DSH, so nothing is retried.");
    warned ||= mine;
    return false;
  }
  const onFailure2 = async function(payload, next) {
    if (HANDED_ON in payload) return next();
    if (isOfOlderLoop(payload)) return obeyOlderLoop(payload, waysFor(ctx, this, payload), next);
    if (!failures.has(payload.agent) && !works(payload.agent)) return next();
    return cap(payload, (step, failed) => recover(ctx, this, payload, step, failed)).finally(reorder);
  };
  const attempt = (agent, request, open) => {
    reorder();
    return works(agent) ? guard(ctx, agent, request, open, running) : open();
  };
  function onRequest(request, next) {
    seen.stream = true;
    reorder();
    const agent = maybe(() => request.sessionId && ctx.get("agents")?.get(request.sessionId));
    if (!agent) return next();
    if (isSummary(request) && works(agent)) {
      return retrySummary(ctx, agent, request, next, running, maybe(() => peek.compaction(this)));
    }
    return isAttempt(agent, request) ? attempt(agent, request, next) : next();
  }
  const first = { prepend: true, global: true };
  const reorder = keepOrder(ctx, [
    () => ctx.on("agent/request-error", onFailure2, first),
    () => ctx.on("llm/stream", onRequest, first),
    () => ctx.on("llm/stream", (request, next) => atAdapter(ctx, request, next), { global: true })
  ]);
  const running = { lifetime: lifetime.signal, works, reorder };
  maybe(() => ctx.on("agent/pre-step", ({ agent, turn, step, signal }, next) => {
    maybe(() => announced.set(agent, { turn, step, signal }));
    reorder();
    return next();
  }, first));
  maybe(() => ctx.on("tools/pre-execute", refuseBroken, first));
  maybe(() => listen(ctx));
  maybe(() => addCommand(ctx, (agent) => atWork(agent, true)));
  maybe(() => serveOlderLoop(ctx));
  return attempt;
}

var name = "dsh-retry-five";
function apply(ctx) {
  start(ctx, name);
}
export {
  apply,
  name
};
