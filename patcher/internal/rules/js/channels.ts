// Sees the requests that an attempt makes, through Node's diagnostics channels.
// It replaces nothing.

import type { Fetched } from './connection.ts'
import type { Context } from './dsh.ts'
import { maybe } from './maybe.ts'
import { seen } from './seen.ts'
import { channels, PROGRESS_CHANNEL, type Progress } from './signals.ts'
import { reading, shows, sockets, type Asked } from './wire.ts'
import { codeOf, hear } from './words.ts'

const tracked = new WeakMap<object, Asked>()

/** Returns the wait in ms that a response's headers ask for. */
export function retryAfter(header: (name: string) => unknown, now: number): number | undefined {
  const text = String(header('retry-after')).trim()
  const date = Date.parse(text.endsWith('GMT') ? text : `${text} GMT`)
  const waits = [Number(String(header('retry-after-ms'))), /^[\d.]+$/.test(text) ? Number(text) * 1000 : date - now]
  return waits.find(ms => ms > 0 && Number.isFinite(ms))
}

function onStart(request: object, method: unknown, path: unknown, upgrade?: unknown): void {
  const wire = reading.getStore()
  if (wire === undefined) return
  wire.sent = true
  seen.wire = true
  if (upgrade) sockets.add(wire.provider)
  if (wire.busy) return
  const models = /(\/(completions|messages|responses|converse-stream|interactions(:\w+)?)|:stream\w+)\/?(\?|$)/
  const own = method === 'POST' && models.test(String(path))
  wire.busy = own
  wire.request = request
  if (own) wire.code = undefined
  tracked.set(request, { wire, own })
}

function onSend({ request, socket }: Fetched): void {
  const asked = tracked.get(request)
  if (asked?.own) asked.wire.fetched = { request, socket }
}

/** Notes a request's answer, or with no status that it got none. */
function onAnswer(request: object, status = 0, headers: any = {}): void {
  const asked = tracked.get(request)
  if (asked === undefined || asked.answered || (status >= 100 && status < 200)) return
  asked.answered = true
  const { wire, own } = asked
  // Over HTTP/1, undici lists names and values by turns.
  const header = (name: string) => Array.isArray(headers)
    ? headers.find((_, i) => i % 2 === 1 && String(headers[i - 1]).toLowerCase() === name)
    : headers[name]
  wire.retryAfterMs = status >= 400 ? retryAfter(header, Date.now()) : undefined
  if (!own) return
  wire.status = status
  wire.busy = status >= 200 && status < 300
  wire.body = wire.busy ? Buffer.alloc(0) : undefined
  const redirected = status >= 300 && status < 400
  if (!redirected) wire.requests++
}

/** Notes a request's error. An HTTP/2 stream has closed by then. */
function onError(request: object, error: unknown): void {
  onAnswer(request)
  const asked = tracked.get(request)
  if (asked?.own && asked.wire.request === request && asked.wire.status === 0) asked.wire.code ??= codeOf(error)
}

/** Notes what a patched pi-ai tells. */
function onProgress(progress: Progress): void {
  const wire = reading.getStore()
  if (wire === undefined) return
  // While pi-ai prepares, nothing has been sent. Codex may then send over a WebSocket.
  if ('preparing' in progress) wire.watched = true
  else wire.watched = !progress.sendsBy.includes('codex') && shows(wire)
}

/** Listens to the wire for as long as the plugin of ctx lives. */
export function listen(ctx: Context): void {
  const onResponse = ({ request, response }: any) => onAnswer(request, response.statusCode, response.headers)
  const listeners: Record<string, (message: any) => void> = {
    'undici:request:create': ({ request }) => onStart(request, request.method, request.path, request.upgrade),
    'undici:client:sendHeaders': onSend,
    'undici:request:headers': onResponse,
    'undici:request:bodyChunkReceived': ({ request, chunk }) => hear(tracked.get(request), request, chunk),
    'undici:request:error': ({ request, error }) => onError(request, error),
    'http.client.request.created': ({ request }) => onStart(request, request.method, request.path),
    'http.client.response.finish': onResponse,
    'http.client.request.error': ({ request, error }) => onError(request, error),
    'http2.client.stream.created': ({ stream, headers }) => onStart(stream, headers[':method'], headers[':path']),
    'http2.client.stream.finish': ({ stream, headers }) => onAnswer(stream, headers[':status'], headers),
    'http2.client.stream.error': ({ stream, error }) => onError(stream, error.cause ?? error),
    'http2.client.stream.close': ({ stream }) => onAnswer(stream),
    [PROGRESS_CHANNEL]: onProgress,
  }
  for (const [channel, listener] of Object.entries(listeners)) {
    // A subscriber's throw would end the process.
    const safely = (message: unknown) => maybe(() => listener(message))
    ctx.effect(() => {
      channels.subscribe(channel, safely)
      return () => channels.unsubscribe(channel, safely)
    })
  }
}
