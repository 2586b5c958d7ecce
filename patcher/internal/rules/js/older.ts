// All that serves copies which our earlier releases stored, and which may share a DSH with this one.

import type { Action, Context, Payload } from './dsh.ts'
import { retryListener, type Ways } from './llm-retry.ts'
import { maybe } from './maybe.ts'
import { peek } from './private.ts'
import { seeAnew, seen } from './seen.ts'
import { RETRY_EVENT } from './signals.ts'
import type { Ours } from './waits.ts'

/** By the class of an agent: whether its loop has a patch. */
export const patchedLoops = new WeakMap<object, boolean>()

/** An older patch decides in the loop, and leaves it to its llm-retry to apply `ours`, or else to stand aside. */
type OlderPayload = Payload & { ours?: Ours }

export function isOfOlderLoop(payload: object): boolean {
  return 'origin' in payload
}

/** Hands on a failure as an older patch has decided, so that an llm-retry with no patch obeys too. */
export async function obeyOlderLoop(payload: OlderPayload, ways: Ways, next: () => Promise<Action>): Promise<Action> {
  patchedLoops.set(payload.agent.constructor, true)
  return 'ours' in payload ? ways.offer(payload.ours, async () => undefined) : next()
}

/** Stands in for an older patch's llm-retry, where the one that runs is not patched. */
export function serveOlderLoop(ctx: Context): void {
  ctx.on(RETRY_EVENT, (payload: OlderPayload, next) => {
    const listener = payload.ours && retryListener(ctx)
    return listener ? listener({ ...payload, ...payload.ours }, next) : next()
  })
}

/**
 * Older plugins find each other by agent/request, work only if it fires, and leave the work to its first listener.
 * The event is deprecated, so we listen only beside one. Returns the function that names that first listener's plugin.
 * With `expected`, it does so before the event has been seen to fire.
 */
export function meetOlderPlugins(ctx: Context, names: string[]): (expected: boolean) => string | undefined {
  const listening = () => names.flatMap(name => maybe(() => peek.hooks(ctx, 'agent/request', name)) ?? [])
  let met = false
  let heard = false
  function meet(): void {
    if (met) return
    met = true
    seeAnew()
    ctx.on('agent/request', (_payload, next) => {
      heard = true
      return next()
    }, { prepend: true, global: true })
  }
  maybe(() => listening().length > 0 && meet())
  maybe(() => peek.onListener(ctx, (event, plugin) => {
    if (event === 'agent/request' && names.includes(plugin)) meet()
  }))

  return expected => {
    const fires = heard || (expected && !seen.stream)
    return fires ? listening()[0]?.ctx.fiber.name : undefined
  }
}
