// Sees the requests that an attempt makes, through Node's diagnostics channels.
// It replaces nothing.

type RetryFiveRequest = import('@deepseek-ai/dsh-llm').GenerateOptions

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
  retryAfterMs?: number | undefined
}

/** The attempts that are being read, by their turn's signal. Middleware that copies a request keeps that. */
const retryFiveWires = new WeakMap<object, RetryFiveWire>()

/** The attempt whose adapter is running. */
const retryFiveReading = new (process.getBuiltinModule('node:async_hooks').AsyncLocalStorage)<RetryFiveWire>()

/** The requests that are yet to be answered. One is `own` if it asks the model, unlike an upload or a sign-in. */
const retryFiveAsked = new WeakMap<object, { wire: RetryFiveWire, own: boolean }>()

/** The providers that may speak over a WebSocket, which shows nothing when it is used again. */
const retryFiveSockets = new Set(['openai-codex'])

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
  if (upgrade) retryFiveSockets.add(wire.provider)
  if (wire.busy) return
  const own = method === 'POST' && /(\/(completions|messages|responses|converse-stream)|:stream\w+)\/?(\?|$)/.test(String(path))
  wire.busy = own
  retryFiveAsked.set(request, { wire, own })
}

/** Notes a request's answer, or with no status that it got none. */
function retryFiveAnswered(request: object, status = 0, headers: any = {}): void {
  const { wire, own } = retryFiveAsked.get(request) ?? {}
  if (wire === undefined || (status >= 100 && status < 200)) return
  retryFiveAsked.delete(request)
  // Over HTTP/1, undici lists names and values by turns.
  const header = (name: string) => Array.isArray(headers)
    ? headers.find((_, i) => i % 2 === 1 && String(headers[i - 1]).toLowerCase() === name)
    : headers[name]
  wire.retryAfterMs = status >= 400 ? retryFiveRetryAfter(header, Date.now()) : undefined
  if (!own) return
  wire.busy = status >= 200 && status < 300
  const redirected = status >= 300 && status < 400
  if (!redirected) wire.requests++
}

/** Notes what a patched pi-ai tells. */
function retryFiveProgressed(progress: RetryFiveProgress): void {
  const wire = retryFiveReading.getStore()
  if (wire) wire.watched = 'preparing' in progress || (!progress.sendsBy.includes('codex') && retryFiveShows(wire))
}

function retryFiveShows({ provider }: RetryFiveWire): boolean {
  return !retryFiveSockets.has(provider) && retryFivePrivate.fetchShows()
}

/** Runs an adapter in the name of its attempt, if it has one. A title or a summary is no part of an attempt. */
function retryFiveAtAdapter(ctx: RetryFiveContext, request: RetryFiveRequest, next: () => AsyncIterable<RetryFiveChunk>): AsyncIterable<RetryFiveChunk> {
  const wire = request.signal && retryFiveWires.get(request.signal)
  if (wire === undefined || request.purpose !== undefined) return next()
  // Middleware may have asked a model for something else first.
  if (wire.busy || wire.messages !== request.messages) wire.requests = 0
  wire.busy = false
  wire.messages = request.messages
  wire.watched = retryFiveShows(wire) && retryFivePrivate.isOwnAdapter(ctx, request.provider)

  const reads = retryFiveReading.run(wire, () => next()[Symbol.asyncIterator]())
  // Middleware may use all that a generator has, so this is one.
  return (async function* () {
    yield* {
      [Symbol.asyncIterator]: () => ({
        next: () => retryFiveReading.run(wire, () => reads.next()),
        return: async () => await reads.return?.() ?? { done: true, value: undefined },
      }),
    }
  })()
}

/** Listens to the wire for as long as the plugin of ctx lives. */
function retryFiveListen(ctx: RetryFiveContext): void {
  const listeners: Record<string, (message: any) => void> = {
    'undici:request:create': ({ request }) => retryFiveStarted(request, request.method, request.path, request.upgrade),
    'undici:request:headers': ({ request, response }) => retryFiveAnswered(request, response.statusCode, response.headers),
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
    const safely = (message: unknown) => { try { listener(message) } catch {} }
    ctx.effect(() => {
      retryFiveChannels.subscribe(channel, safely)
      return () => retryFiveChannels.unsubscribe(channel, safely)
    })
  }
}
