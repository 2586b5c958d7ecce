// Sees the requests that one attempt makes, through Node's diagnostics
// channels. It replaces nothing, and listens only while the attempt lasts.

type RetryFiveContext = import('@deepseek-ai/cordis').Context
type RetryFiveRequest = import('@deepseek-ai/dsh-llm').GenerateOptions

/** One request at the wire. It is `own` if it asks a model for an answer, unlike an upload or a sign-in. */
type RetryFiveSent = { own: boolean, status?: number, retryAfter?: unknown }

/** Names the attempt whose stream is being read. Sockets and timers outlive it and keep the name, so it holds nothing. */
const retryFiveReading = new (process.getBuiltinModule('node:async_hooks').AsyncLocalStorage)<symbol | undefined>()

/** The providers that may speak over a WebSocket, which shows nothing when it is used again. */
const retryFiveSockets = new Set(['openai-codex'])

/** Whether an adapter is one of DSH's own two. Minified, pi-ai's is known by its methods. */
function retryFiveIsOwn(adapter: object = {}): boolean {
  return /^(PiAi|DeepSeek)Adapter$/.test(adapter.constructor.name) || ('profileOf' in adapter && 'modelOf' in adapter)
}

/** Opens a stream and makes each read of it under the name of an attempt, or of none. */
function retryFiveWithin(attempt: symbol | undefined, open: () => AsyncIterable<RetryFiveChunk>): AsyncIterable<RetryFiveChunk> {
  const reads = retryFiveReading.run(attempt, () => open()[Symbol.asyncIterator]())
  return {
    [Symbol.asyncIterator]: () => ({
      next: () => retryFiveReading.run(attempt, () => reads.next()),
      return: async () => await reads.return?.() ?? { done: true, value: undefined },
    }),
  }
}

/** Listens on llm/stream, next to the adapter. A title is asked for from inside an attempt, at the same address, and is no part of it. */
function retryFiveAtAdapter({ provider, purpose }: RetryFiveRequest, next: () => AsyncIterable<RetryFiveChunk>): AsyncIterable<RetryFiveChunk> {
  if (purpose !== undefined) return retryFiveWithin(undefined, next)
  retryFiveTell({ provider })
  return retryFiveWithin(retryFiveReading.getStore(), next)
}

/** Watches one attempt, from `read` until `stop`. */
function retryFiveWire(ctx: RetryFiveContext, { provider }: RetryFiveRequest) {
  const attempt = Symbol()
  const mine = () => retryFiveReading.getStore() === attempt
  const sent = new Map<object, RetryFiveSent>()
  const stops: (() => unknown)[] = []

  /** Whether a request would show, had one been made. Middleware and other adapters may ask a child process. */
  let watched = false
  function progressed(progress: RetryFiveProgress): void {
    if (!mine()) return
    // Middleware may have asked a model for something else first.
    if ('provider' in progress) for (const earlier of sent.values()) earlier.own &&= earlier.status !== 200
    const visible = !retryFiveSockets.has(provider) && String(globalThis.fetch).includes('internal/deps/undici')
    const { adapters } = ctx.get('llm') as unknown as { adapters: Map<string, { adapter: object }> }
    watched = 'preparing' in progress
      || (visible && ('sendsBy' in progress ? !progress.sendsBy.includes('codex') : retryFiveIsOwn(adapters?.get(progress.provider)?.adapter)))
  }
  function started(request: object, method: unknown, path: unknown, upgrade?: unknown): void {
    if (!mine()) return
    if (upgrade) retryFiveSockets.add(provider)
    const asksModel = /(\/(completions|messages|responses|converse-stream)|:stream\w+)\/?(\?|$)/
    sent.set(request, { own: method === 'POST' && asksModel.test(String(path)) })
  }
  function answered(request: object, status: number, retryAfter: unknown): void {
    Object.assign(sent.get(request) ?? {}, { status, retryAfter })
  }
  function listen(channel: string, listener: (message: any) => void): void {
    // A subscriber's throw would end the process.
    const safely = (message: unknown) => { try { listener(message) } catch {} }
    retryFiveChannels.subscribe(channel, safely)
    stops.push(() => retryFiveChannels.unsubscribe(channel, safely))
  }

  return {
    read(open: () => AsyncIterable<RetryFiveChunk>): AsyncIterable<RetryFiveChunk> {
      listen('undici:request:create', ({ request }) => started(request, request.method, request.path, request.upgrade))
      listen('undici:request:headers', ({ request, response: { statusCode, headers } }) => sent.has(request) && answered(request, statusCode,
        headers['retry-after'] ?? headers.find?.((_: unknown, i: number) => i % 2 && /^retry-after$/i.test(headers[i - 1]))))
      listen('http.client.request.created', ({ request }) => started(request, request.method, request.path))
      listen('http.client.response.finish', ({ request, response }) => answered(request, response.statusCode, response.headers['retry-after']))
      listen('http2.client.stream.created', ({ stream, headers }) => started(stream, headers[':method'], headers[':path']))
      listen('http2.client.stream.finish', ({ stream, headers }) => answered(stream, headers[':status'], headers['retry-after']))
      listen('dsh-retry-five', progressed)
      stops.push(ctx.on('llm/stream', (request, next) => mine() ? retryFiveAtAdapter(request, next) : next(), { global: true }))
      return retryFiveWithin(attempt, open)
    },

    stop(): void {
      for (const stop of stops) stop()
    },

    /** Says what was seen. Requests are the model's own, without redirects. */
    seen() {
      const all = [...sent.values()]
      const own = all.filter(request => request.own)
      // Another's adapter may run a whole agent, whose earlier answers are not tries at this one.
      const tries = own.filter(({ status = 0 }, i) => i === own.length - 1 || status < 200 || status >= 400 || (watched && status < 300))
      const { status = 0, retryAfter } = own.at(-1) ?? all.at(-1) ?? {}
      const asked = String(status >= 400 && retryAfter).trim()
      const retryAfterMs = /^[\d.]+$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked.replace(/(?<!GMT)$/, ' GMT')) - Date.now()
      return {
        requests: tries.length,
        /** No request was made, where one would have shown. */
        silent: watched && all.length === 0,
        retryAfterMs: retryAfterMs > 0 && Number.isFinite(retryAfterMs) ? retryAfterMs : undefined,
      }
    },
  }
}
