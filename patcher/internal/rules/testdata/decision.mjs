// The decision on a step's failure.

import { decide, follow } from '../js/decision.ts'
import { count, newStep } from '../js/step.ts'
import { table } from './table.mjs'

const usual = { mode: 'normal', retryableCodes: ['SERVER'], maxRetries: 5, maxDelayMs: 10_000 }
const unlimited = { retryPolicy: { mode: 'always' } }

/** By default this is a step's first failure, and on DSH's own list. */
function given({ number = 1, requests = 1, code = 'SERVER', status, hintMs, origin = 'upstream', overheard, ...rest }) {
  const failure = { code, providerRetryAfterMs: hintMs }
  const failed = { origin, overheard, failure, status, requests }
  const step = Array(number - 1).fill({ ...failed, ...rest.earlier }).concat(failed).reduce(count, newStep(''))
  return [{ ...step, ...rest }, failed, { failure, retryPolicy: usual, ...rest }]
}

const first = facts => decide(...given(facts), Boolean(facts.patient))

table(first, [
  ['a local fault', { origin: 'local', ...unlimited }, 'others-only'],
  ['after a doubt', { kept: {} }, 'retry-only'],
  ['after a doubt, before the last request', { kept: {}, number: 5 }, 'retry-only'],
  ['a listed code', {}, 'all-in-order'],
  ['another code', { code: 'AUTH' }, 'others-first'],
  ['no policy', { retryPolicy: undefined }, 'others-first'],
  ['a policy of an unknown shape', { retryPolicy: { mode: 'normal' } }, 'others-first'],
  ["at the policy's count", { number: 2, retryPolicy: { ...usual, maxRetries: 2 } }, 'all-in-order'],
  ["past the policy's count", { number: 3, retryPolicy: { ...usual, maxRetries: 2 } }, 'others-first'],
  ["at the policy's longest wait", { hintMs: 10_000 }, 'all-in-order'],
  ["past the policy's longest wait", { hintMs: 10_001 }, 'others-first'],
  ['the same, where DSH does not see the hint', { hintMs: 10_001, overheard: true }, 'all-in-order'],
  ['the fourth failure', { number: 4 }, 'all-in-order'],
  ['before the last request', { number: 5 }, 'others-first'],
  ['before the last attempt of several requests', { requests: 3 }, 'others-first'],
  ['the third 413', { number: 3, status: 413, code: 'X' }, 'others-first'],
  ['the fourth 413', { number: 4, status: 413, code: 'X' }, 'others-as-overflow'],
  ['a first 413 after three other failures', { number: 4, status: 413, code: 'X', earlier: { status: 503 } }, 'others-first'],
  ['the fifth 413', { number: 5, status: 413, code: 'X' }, 'others-first'],
  ['another failure after the fourth 413', { number: 5, tooLarge: 4 }, 'others-first'],
  ['before a short wait of patience', { number: 2, patient: true }, 'all-in-order'],
  ['before a long one', { number: 3, patient: true }, 'others-first'],
  ['an unlimited policy', unlimited, 'others-round-retry'],
  ['the same, before the last request', { number: 5, ...unlimited }, 'others-first'],
  ['the same, before a long wait', { number: 3, patient: true, ...unlimited }, 'others-first'],
])

function then(facts) {
  const [step, , payload] = given(facts)
  return follow(step, payload, facts.choice ?? 'others-first', Boolean(facts.taken))
}
const overflow = { code: 'CONTEXT_WINDOW_EXCEEDED' }

table(then, [
  ['nobody took it', {}, 'wait'],
  ['nobody took it, before the last request', { number: 5 }, 'last-wait'],
  ['a switch of provider', { taken: true }, 'brief-wait'],
  ['a switch before the last request', { taken: true, number: 5 }, 'brief-wait'],
  ['a plugin that always says retry', { taken: true, takenUp: true }, 'wait'],
  ['the same, before the last request', { taken: true, takenUp: true, number: 5 }, 'wait'],
  ['an overflow that was repaired', { ...overflow, taken: true }, 'as-answered'],
  ['a 413 that was repaired', { choice: 'others-as-overflow', taken: true }, 'as-answered'],
  ['a 413 that a summary did not repair', { choice: 'others-as-overflow', summarised: true }, 'wait'],
  ['pictures that were removed', { code: 'IMAGE_OFFLOAD_REQUIRED', taken: true }, 'as-answered'],
  ['an overflow with no summary', overflow, 'wait'],
  ['an overflow that a summary did not repair', { ...overflow, summarised: true }, 'as-answered'],
  ['the same, under an unlimited policy', { ...overflow, summarised: true, ...unlimited }, 'wait'],
  ['another failure after a summary', { summarised: true }, 'wait'],
])
