// What is known of the requests that an attempt makes.

import { onFailure, onStop, type Fetched } from './connection.ts'
import type { Finish, ModelRequest } from './dsh.ts'
import { maybe } from './maybe.ts'
import { peek } from './private.ts'

/** What one attempt did at the wire. */
export type Wire = {
  provider: string
  /** The last message of the request that last reached an adapter, and whether that adapter succeeded. */
  question?: unknown
  succeeded?: boolean
  /** Whether a request would show, had one been made. Middleware and other adapters may ask a child process. */
  watched?: boolean
  /** Whether any request was made, be it an upload or a sign-in. */
  sent?: boolean
  /** Whether a request to the model is under way or has succeeded. Until it fails, any other is somebody else's. */
  busy?: boolean
  /** The requests to the model that have succeeded or failed. */
  requests: number
  /** The latest request, as Node or undici has it. */
  request?: object | undefined
  /** The latest request to the model that fetch has sent. */
  fetched?: Fetched | undefined
  /** The status of the latest request to the model, and how long its answer asks us to wait. */
  status?: number
  retryAfterMs?: number | undefined
  /** What the system calls its failure, if it got no status. */
  code?: string | undefined
  /** The start of its answer's body, for as long as that may be a short JSON object. */
  body?: Buffer | undefined
  /** The headers that it was sent with, names and values by turns. */
  headers?: unknown[]
  /** How long the attempt may be silent, if a doubtful reply is waiting behind it. */
  quietMs?: number | undefined
  /** Whether it was given up for its silence. */
  hung?: boolean
}

/** A request of an attempt. It is `own` if it asks the model, unlike an upload or a sign-in. */
export type Asked = { wire: Wire, own: boolean, answered?: true, heard?: Uint8Array }

/** The attempts that are being read, by purpose and signal. Middleware that copies a request keeps both. */
const wires = new Map([undefined, 'compaction'].map(purpose => [purpose, new WeakMap<object, Wire>()]))

/** The attempt whose adapter is running. */
export const reading = new (process.getBuiltinModule('node:async_hooks').AsyncLocalStorage)<Wire>()

/** The providers that may speak over a WebSocket, which shows nothing when it is used again. */
export const sockets = new Set(['openai-codex'])

/** Returns the attempt that a request is part of. A title has none. */
export function wireOf({ purpose, signal }: ModelRequest): Wire | undefined {
  return signal && wires.get(purpose)?.get(signal)
}

/** Begins an attempt, and returns its wire and the function that ends it, given its finish frame if it has one. */
export function watchWire({ provider, purpose, signal }: ModelRequest): [Wire, (finish?: Finish) => void] {
  const wire: Wire = { provider, requests: 0 }
  const stop = () => onStop(wire.fetched)
  if (signal) wires.get(purpose)?.set(signal, wire)
  signal?.addEventListener('abort', stop)
  return [wire, finish => {
    if (signal) wires.get(purpose)?.delete(signal)
    signal?.removeEventListener('abort', stop)
    if (!signal?.aborted && (!finish || 'failure' in finish.reason)) onFailure(wire.fetched)
    // Sockets and timers outlive the attempt, and hold its wire.
    wire.question = wire.request = wire.fetched = undefined
  }]
}

/** Whether a request of this attempt would show, if its adapter is one of DSH's own. */
export function shows({ provider }: Wire): boolean {
  return !sockets.has(provider) && Boolean(maybe(() => peek.fetchShows()))
}
