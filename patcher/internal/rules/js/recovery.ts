// Carries out the decision on a step's failure.

import { decide, follow } from './decision.ts'
import type { Action, Context, Payload } from './dsh.ts'
import type { Ways } from './llm-retry.ts'
import { maybe } from './maybe.ts'
import { mayPass, patienceOf } from './patience.ts'
import { overflows, type Failed, type Step } from './step.ts'
import { oursFor, type Waiting } from './waits.ts'

const decline = async () => undefined

/** Returns the answer to a failure that a step has counted, once any wait is over. */
export async function recover(ctx: Context, step: Step, failed: Failed, payload: Payload, ways: Ways): Promise<Action> {
  const { failure, retryPolicy, signal } = payload
  const patienceMinutes = mayPass(failure, failed.status) ? patienceOf(ctx) : 0
  const plain = { number: step.upstream + step.doubt, hintMs: failure.providerRetryAfterMs }
  const brief = { ...plain, backoff: retryPolicy }
  const full = { ...brief, patienceMinutes }

  const choice = decide(step, failed, payload, patienceMinutes > 0)
  if (choice === 'others-only') return ways.offer(undefined, decline)
  if (choice === 'retry-only') return ways.retry(oursFor(payload, plain), decline)
  if (choice === 'all-in-order') return ways.offer(oursFor(payload, full), decline)

  const waited = step.waits
  async function retry(waiting: Waiting, action?: Action): Promise<Action> {
    step.waits++
    return ways.retry(oursFor(payload, waiting), async () => action)
  }
  if (failure.code === 'CONTEXT_WINDOW_EXCEEDED') maybe(() => overflows.set(signal, step))
  const action = await ways.offer(undefined, choice === 'others-first' ? decline : () => retry(full)).catch(error => {
    ctx.logger.warn('dsh-retry-five: ignored a failure of another recovery plugin: %o', error)
    return undefined
  })
  overflows.delete(signal)
  if (step.waits > waited) return action

  const taken = action?.kind === 'retry'
  const sequel = follow(step, payload, taken)
  if (sequel === 'as-answered') return action
  step.takenUp ||= taken
  return retry(sequel === 'brief-wait' ? brief : { ...full, last: sequel === 'last-wait' }, action)
}
