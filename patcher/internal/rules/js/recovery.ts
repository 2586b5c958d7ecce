// Carries out the decision on a step's failure.

import { decide, follow } from './decision.ts'
import type { Action, Context, Listener, Payload } from './dsh.ts'
import { halve } from './halve.ts'
import { waysFor } from './llm-retry.ts'
import { maybe } from './maybe.ts'
import { mayPass, patienceOf } from './patience.ts'
import { overflows, type Failed, type Step } from './step.ts'
import { oursFor, type Waiting } from './waits.ts'

const decline = async () => undefined

/** Returns the answer to a failure that a step has counted, once any wait is over. `scope` is its event's `this`. */
export async function recover(
  ctx: Context,
  scope: ThisParameterType<Listener>,
  payload: Payload,
  step: Step,
  failed: Failed,
): Promise<Action> {
  const { failure, retryPolicy, signal } = payload
  const ways = waysFor(ctx, scope, payload)
  const ours = (waiting: Waiting) => oursFor(payload, step.upstream + step.doubt - step.repaired, waiting)
  const plain = { ...step.wait, hintMs: failure.providerRetryAfterMs }
  const brief = { ...plain, backoff: retryPolicy }
  const full = { ...brief, patienceMinutes: mayPass(failed) ? patienceOf(ctx) : 0 }

  const choice = decide(step, failed, payload, full.patienceMinutes > 0)
  if (choice === 'others-only') return ways.offer(undefined, decline)
  if (choice === 'retry-only') return ways.retry(ours(plain), decline)
  if (choice === 'all-in-order') return ways.offer(ours(full), decline)

  const retried = step.retries
  async function retry(waiting: Waiting, action?: Action): Promise<Action> {
    step.retries++
    return ways.retry(ours(waiting), async () => action)
  }
  const told = choice === 'others-as-overflow' ? { ...failure, code: 'CONTEXT_WINDOW_EXCEEDED' } : failure
  if (told.code === 'CONTEXT_WINDOW_EXCEEDED') maybe(() => overflows.set(signal, step))
  async function ifNobody(): Promise<Action> {
    if (choice !== 'others-as-overflow') return choice === 'others-round-retry' ? retry(full) : undefined
    // Here too, those before llm-retry must not see an unlimited policy decline.
    const unlimited = retryPolicy?.mode === 'always' && !step.last
    return await halve(step.refusedCompaction, payload) ?? (unlimited ? retry(full) : undefined)
  }
  const action = await waysFor(ctx, scope, { ...payload, failure: told }).offer(undefined, ifNobody)
    .catch(error => void ctx.logger.warn('dsh-retry-five: ignored a failure of another recovery plugin: %o', error))
  overflows.delete(signal)
  if (step.retries > retried) return action

  const taken = action?.kind === 'retry'
  const sequel = follow(step, payload, choice, taken)
  if (sequel === 'as-answered') {
    step.repaired++
    return action
  }
  step.takenUp ||= taken
  return retry(sequel === 'brief-wait' ? brief : { ...full, last: sequel === 'last-wait' }, action)
}
