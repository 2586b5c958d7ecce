// Mounts the retries, for the patch and the plugin alike. Their heart needs only agent/request-error and
// llm-retry. All else is a layer, so a listener that a release does not take costs only its own.

import { atAdapter } from './adapter.ts'
import { listen } from './channels.ts'
import { addCommand } from './command.ts'
import { joinCopies, PATCH, type Running } from './copies.ts'
import type { Context, Listener, ModelRequest, Stream } from './dsh.ts'
import { guard } from './guard.ts'
import { HANDED_ON, hasRetry, waysFor } from './llm-retry.ts'
import { maybe } from './maybe.ts'
import { isOfOlderLoop, obeyOlderLoop, serveOlderLoop } from './older.ts'
import { keepOrder } from './order.ts'
import { announced, placeOf } from './place.ts'
import { peek } from './private.ts'
import { recover } from './recovery.ts'
import { refuseBroken } from './refusal.ts'
import { seeAnew, seen } from './seen.ts'
import { cap, failures } from './step.ts'
import { isSummary, retrySummary } from './summary.ts'
import { wireOf } from './wire.ts'

/** Returns the stream of an agent's attempt, in place of the one that `open` makes. */
export type Attempt = (agent: object, request: ModelRequest, open: () => Stream) => Stream

/** Whether a request is an agent's own next attempt, and not a title, or something that a plugin asks in its name. */
function isAttempt(agent: object, request: ModelRequest): boolean {
  return request.purpose === undefined && Object.isFrozen(request) && wireOf(request) === undefined
    && request.signal !== undefined && request.signal === placeOf(agent)?.signal
}

/**
 * Starts the copy of this name, for as long as the plugin of ctx lives. A patched loop passes each attempt through
 * the result, since it knows for certain what a plugin must tell from llm/stream.
 */
export function start(ctx: Context, name: string): Attempt {
  const own = { name, seen }
  const atWork = joinCopies(ctx, own)
  const lifetime = new AbortController()
  ctx.effect(() => () => lifetime.abort())
  seeAnew()

  let warned = false
  function works(agent: object): boolean {
    const mine = maybe(() => atWork(agent)) === own
    // The patch holds the cap even where another plugin has replaced llm-retry.
    if (mine && (name === PATCH || hasRetry(ctx))) return true
    seeAnew()
    // By these words, status knows a loop that holds the whole program.
    if (mine && !warned) console.warn('dsh-retry-five: llm-retry is not running in this DSH, so nothing is retried.')
    warned ||= mine
    return false
  }

  const onFailure: Listener = async function (payload, next) {
    if (HANDED_ON in payload) return next()
    if (isOfOlderLoop(payload)) return obeyOlderLoop(payload, waysFor(ctx, this, payload), next)
    if (!failures.has(payload.agent) && !works(payload.agent)) return next()
    return cap(payload, (step, failed) => recover(ctx, this, payload, step, failed)).finally(reorder)
  }

  const attempt: Attempt = (agent, request, open) => {
    reorder()
    return works(agent) ? guard(ctx, agent, request, open, running) : open()
  }

  function onRequest(this: unknown, request: ModelRequest, next: () => Stream): Stream {
    seen.stream = true
    reorder()
    const agent = maybe(() => request.sessionId && ctx.get('agents')?.get(request.sessionId))
    if (!agent) return next()
    if (isSummary(request) && works(agent)) {
      return retrySummary(ctx, agent, request, next, running, maybe(() => peek.compaction(this)))
    }
    return isAttempt(agent, request) ? attempt(agent, request, next) : next()
  }

  const first = { prepend: true, global: true }
  const reorder = keepOrder(ctx, [
    () => ctx.on('agent/request-error', onFailure, first),
    () => ctx.on('llm/stream', onRequest, first),
    () => ctx.on('llm/stream', (request, next) => atAdapter(ctx, request, next), { global: true }),
  ])
  const running: Running = { lifetime: lifetime.signal, works, reorder }
  maybe(() => ctx.on('agent/pre-step', ({ agent, turn, step, signal }, next) => {
    maybe(() => announced.set(agent, { turn, step, signal }))
    reorder()
    return next()
  }, first))
  maybe(() => ctx.on('tools/pre-execute' as any, refuseBroken, first))
  maybe(() => listen(ctx))
  maybe(() => addCommand(ctx, agent => atWork(agent, true)))
  maybe(() => serveOlderLoop(ctx))
  return attempt
}
