// Finds DSH's retry plugin, and hands it failures. It does a step's waiting and logging.

import type { Action, Context, Listener, Payload } from './dsh.ts'
import { maybe } from './maybe.ts'
import { peek } from './private.ts'
import { RETRY_EVENT } from './signals.ts'
import type { Ours } from './waits.ts'

type Otherwise = () => Promise<Action>

/** The two ways to hand a failure on. Each ends in `otherwise` if nobody answers. */
export type Ways = {
  /** To all listeners in their order. llm-retry retries by `ours`, and stands aside if that is not given. */
  offer(ours: Ours | undefined, otherwise: Otherwise): Promise<Action>
  /** To llm-retry alone. */
  retry(ours: Ours, otherwise: Otherwise): Promise<Action>
}

/** Marks, for every copy, the payloads that we dispatch ourselves. DSH does not promise that its own can be changed. */
export const HANDED_ON = Symbol.for('dsh-retry-five')

/** Returns llm-retry's listener, if it can be found. */
export function retryListener(ctx: Context) {
  return maybe(() => peek.hooks(ctx, 'agent/request-error', 'llm-retry')[0]?.callback)
}

export function hasRetry(ctx: Context): boolean {
  return Boolean(retryListener(ctx) || maybe(() => peek.runs(ctx, 'llm-retry')))
}

/** Returns the ways for one failure. `scope` is the `this` of its event, which says whose listeners hear it. */
export function waysFor(ctx: Context, scope: ThisParameterType<Listener>, payload: Payload): Ways {
  const changed = (changes: object): Payload => Object.assign({ [HANDED_ON]: true }, payload, changes)
  // A plugin that has replaced llm-retry goes by the provider's policy, and hears of a failure once.
  const replaced = !hasRetry(ctx)

  async function offer(ours: Ours | undefined, otherwise: Otherwise): Promise<Action> {
    // llm-retry passes on what it has no retries for. Other listeners may still read the provider's codes.
    const theirs = payload.retryPolicy
    const spent = { retryPolicy: theirs && { retryableCodes: [], ...theirs, mode: 'normal', maxRetries: 0 } }
    return ctx.waterfall(scope ?? null, 'agent/request-error', changed(replaced ? {} : ours ?? spent), otherwise)
  }

  async function retry(ours: Ours, otherwise: Otherwise): Promise<Action> {
    const unpatched = () => retryListener(ctx)?.(changed(ours), otherwise) ?? offer(ours, otherwise)
    return ctx.waterfall(scope ?? null, RETRY_EVENT, changed(ours), replaced ? otherwise : unpatched)
  }

  return { offer, retry }
}
