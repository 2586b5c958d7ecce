// Sees the requests that an attempt makes, through Node's diagnostics channels.
// It replaces nothing.

type RetryFiveRequest = import('@deepseek-ai/dsh-llm').GenerateOptions
type RetryFiveStream = AsyncIterable<RetryFiveChunk>

/** What one attempt did at the wire. */
type RetryFiveWire = {
  provider: string
  /** The messages that last reached an adapter. */
  messages?: unknown
  /** Whether a request would show, had one been made. Middleware and other adapters may ask a child process. */
  watched?: boolean
  /** Whether any request was made, be it an upload or a sign-in. */
  sent?: boolean
  /** Whether a request to the model is under way or has succeeded. Until it fails, any other request is somebody else's. */
  busy?: boolean
  /** The requests to the model that have succeeded or failed. */
  requests: number
  /** The latest request, as Node or undici has it. */
  request?: object | undefined
  /** The status of the latest request to the model, and how long its answer asks us to wait. */
  status?: number
  retryAfterMs?: number | undefined
  /** The start of its body, for as long as that may be a short JSON object. */
  body?: Buffer | undefined
  /** How long the attempt may be silent, if a doubtful reply is waiting behind it. */
  quietMs?: number | undefined
  /** Whether it was given up for its silence. */
  hung?: boolean
}

/** The attempts that are being read, by their purpose and their signal. Middleware that copies a request keeps both. */
const retryFiveWires = new Map(
  [undefined, 'compaction'].map(purpose => [purpose, new WeakMap<object, RetryFiveWire>()]))

/** The attempt whose adapter is running. */
const retryFiveReading = new (process.getBuiltinModule('node:async_hooks').AsyncLocalStorage)<RetryFiveWire>()

/** A request of an attempt. It is `own` if it asks the model, unlike an upload or a sign-in. */
type RetryFiveAsked = { wire: RetryFiveWire, own: boolean, answered?: true, heard?: Uint8Array }

const retryFiveAsked = new WeakMap<object, RetryFiveAsked>()

/** The providers that may speak over a WebSocket, which shows nothing when it is used again. */
const retryFiveSockets = new Set(['openai-codex'])

/** Returns the attempt that a request is part of. A title has none. */
function retryFiveWireOf({ purpose, signal }: RetryFiveRequest): RetryFiveWire | undefined {
  return signal && retryFiveWires.get(purpose)?.get(signal)
}

/** Begins an attempt, and returns its wire and the function that ends it. */
function retryFiveWatchWire({ provider, purpose, signal }: RetryFiveRequest): [RetryFiveWire, () => void] {
  const wire: RetryFiveWire = { provider, requests: 0 }
  if (signal) retryFiveWires.get(purpose)?.set(signal, wire)
  return [wire, () => {
    if (signal) retryFiveWires.get(purpose)?.delete(signal)
    // Sockets and timers outlive the attempt, and hold its wire.
    wire.messages = wire.request = undefined
  }]
}

/** Returns the wait in ms that a response's headers ask for. */
function retryFiveRetryAfter(header: (name: string) => unknown, now: number): number | undefined {
  const text = String(header('retry-after')).trim()
  const date = Date.parse(text.endsWith('GMT') ? text : `${text} GMT`)
  const waits = [Number(String(header('retry-after-ms'))), /^[\d.]+$/.test(text) ? Number(text) * 1000 : date - now]
  return waits.find(ms => ms > 0 && Number.isFinite(ms))
}

function retryFiveStarted(request: object, method: unknown, path: unknown, upgrade?: unknown): void {
  const wire = retryFiveReading.getStore()
  if (wire === undefined) return
  wire.sent = true
  retryFiveSeen.wire = true
  if (upgrade) retryFiveSockets.add(wire.provider)
  if (wire.busy) return
  const models = /(\/(completions|messages|responses|converse-stream|interactions(:\w+)?)|:stream\w+)\/?(\?|$)/
  const own = method === 'POST' && models.test(String(path))
  wire.busy = own
  wire.request = request
  retryFiveAsked.set(request, { wire, own })
}

/** Notes a request's answer, or with no status that it got none. */
function retryFiveAnswered(request: object, status = 0, headers: any = {}): void {
  const asked = retryFiveAsked.get(request)
  if (asked === undefined || asked.answered || (status >= 100 && status < 200)) return
  asked.answered = true
  const { wire, own } = asked
  // Over HTTP/1, undici lists names and values by turns.
  const header = (name: string) => Array.isArray(headers)
    ? headers.find((_, i) => i % 2 === 1 && String(headers[i - 1]).toLowerCase() === name)
    : headers[name]
  wire.retryAfterMs = status >= 400 ? retryFiveRetryAfter(header, Date.now()) : undefined
  if (!own) return
  wire.status = status
  wire.busy = status >= 200 && status < 300
  wire.body = wire.busy ? Buffer.alloc(0) : undefined
  const redirected = status >= 300 && status < 400
  if (!redirected) wire.requests++
}

/** Notes what a patched pi-ai tells. */
function retryFiveProgressed(progress: RetryFiveProgress): void {
  const wire = retryFiveReading.getStore()
  if (wire) wire.watched = 'preparing' in progress || (!progress.sendsBy.includes('codex') && retryFiveShows(wire))
}

function retryFiveShows({ provider }: RetryFiveWire): boolean {
  return !retryFiveSockets.has(provider) && Boolean(retryFiveTry(() => retryFivePrivate.fetchShows()))
}

/** Runs an adapter in the name of its attempt, if it has one. */
function retryFiveAtAdapter(ctx: RetryFiveContext, request: RetryFiveRequest, next: () => RetryFiveStream): RetryFiveStream {
  const wire = retryFiveWireOf(request)
  if (wire === undefined) return next()
  // Middleware may have asked a model for something else first.
  if (wire.busy || wire.messages !== request.messages) wire.requests = 0
  wire.busy = false
  wire.messages = request.messages
  wire.watched = retryFiveShows(wire) && Boolean(retryFiveTry(() => retryFivePrivate.isOwnAdapter(ctx, request.provider)))

  const reads = retryFiveReading.run(wire, () => next()[Symbol.asyncIterator]())
  const idleMs = retryFiveTry(() => retryFivePrivate.idleTimeoutMs(ctx, request.provider))
  retryFiveSeen.noTimeout ||= !idleMs && /^deepseek-(official|account)$/.test(request.provider)
  return retryFiveUnlessHung(wire, idleMs, {
    next: () => retryFiveReading.run(wire, () => reads.next()),
    return: async () => await reads.return?.() ?? { done: true, value: undefined },
  })
}

/** Listens to the wire for as long as the plugin of ctx lives. */
function retryFiveListen(ctx: RetryFiveContext): void {
  const listeners: Record<string, (message: any) => void> = {
    'undici:request:create': ({ request }) => retryFiveStarted(request, request.method, request.path, request.upgrade),
    'undici:request:headers': ({ request, response }) => retryFiveAnswered(request, response.statusCode, response.headers),
    'undici:request:bodyChunkReceived': ({ request, chunk }) => retryFiveHear(retryFiveAsked.get(request), chunk),
    'undici:request:error': ({ request }) => retryFiveAnswered(request),
    'http.client.request.created': ({ request }) => retryFiveStarted(request, request.method, request.path),
    'http.client.response.finish': ({ request, response }) => retryFiveAnswered(request, response.statusCode, response.headers),
    'http.client.request.error': ({ request }) => retryFiveAnswered(request),
    'http2.client.stream.created': ({ stream, headers }) => retryFiveStarted(stream, headers[':method'], headers[':path']),
    'http2.client.stream.finish': ({ stream, headers }) => retryFiveAnswered(stream, headers[':status'], headers),
    'http2.client.stream.close': ({ stream }) => retryFiveAnswered(stream),
    'dsh-retry-five': retryFiveProgressed,
  }
  for (const [channel, listener] of Object.entries(listeners)) {
    // A subscriber's throw would end the process.
    const safely = (message: unknown) => retryFiveTry(() => listener(message))
    ctx.effect(() => {
      retryFiveChannels.subscribe(channel, safely)
      return () => retryFiveChannels.unsubscribe(channel, safely)
    })
  }
}
