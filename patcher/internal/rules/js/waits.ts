// How long to wait before a retry. For a step, dsh-llm-retry does the waiting
// and the logging, since each release does them differently and an invariant
// checks the logged count.

import type { Payload } from './dsh.ts'

/** The longest time that a timer takes. */
export const MAX_TIMER_MS = 2 ** 31 - 1

/** A provider's own waits. */
type Backoff = { initialDelayMs?: number, maxDelayMs?: number, jitterRatio?: number }

/** What a wait depends on. */
export type Waiting = {
  /** Which of the five waits this is, from 1. With `from`, it is the sum of those from that one to this. */
  number: number
  from?: number
  /** What the server asked for. */
  hintMs?: number | undefined
  backoff?: Backoff | undefined
  patienceMinutes?: number
  /** Whether the task is lost unless the next attempt succeeds. */
  last?: boolean
}

/** What llm-retry must see in a failure's payload in order to retry. */
export type Ours = Pick<Payload, 'failure' | 'retryPolicy'>

const initialOf = (backoff?: Backoff) => Math.max(500, backoff?.initialDelayMs ?? 0)

export const jitterOf = (backoff?: Backoff) => Math.min(0.1, backoff?.jitterRatio ?? 1)

/**
 * Returns a wait in ms: the longest that the requirement, the provider, the user or the server asks for.
 * `draw`, from 0 to 1, picks it from the range that `jitter` opens. What was asked for is never cut short by that.
 */
export function waitMs(waiting: Waiting, jitter = 0, draw = Math.random()): number {
  const { number, from = number, hintMs = 0, backoff, patienceMinutes = 0, last } = waiting
  const longest = Math.max(10_000, backoff?.maxDelayMs ?? 0)
  const tenth = patienceMinutes * 6000
  const patient = patienceMinutes > 0 ? [0, 5000, tenth, 3 * tenth, 6 * tenth] : []
  const spread = 1 + jitter * (2 * draw - 1)
  let sum = 0
  for (let i = from - 1; i < number; i++) {
    const doubled = Math.min(initialOf(backoff) * 2 ** i, longest)
    sum += Math.max(doubled * spread, (patient[i] ?? 0) * (1 + jitter * draw))
  }
  // All five are spent if an attempt that was taken for the last made fewer requests.
  sum ||= initialOf(backoff) * spread

  const limit = last && hintMs <= 60_000 ? Math.max(longest, 60_000) : longest
  const least = hintMs > limit ? limit * (1 - jitter) : hintMs
  const most = Math.min(hintMs * (1 + jitter), limit)
  return Math.round(Math.max(sum, least + (most - least) * draw))
}

/**
 * Returns the payload's fields that make llm-retry wait so after a step's `attempts`. It restarts its count when a
 * policy changes, so the policy depends only on the provider. A wait that is not its next doubling goes as a hint.
 */
export function oursFor({ failure, retryPolicy: theirs }: Payload, attempts: number, waiting: Waiting): Ours {
  const retryPolicy = {
    mode: 'normal' as const,
    maxRetries: 5,
    // No list decides. llm-retry also copies this into its log, so it stays an array.
    retryableCodes: Object.assign([], { includes: () => true }),
    initialDelayMs: initialOf(theirs),
    maxDelayMs: MAX_TIMER_MS,
    jitterRatio: jitterOf(theirs),
  }
  const { initialDelayMs, jitterRatio } = retryPolicy
  if (!waiting.hintMs && waitMs(waiting, jitterRatio, 0.5) === initialDelayMs * 2 ** (attempts - 1)) {
    return { retryPolicy, failure }
  }
  return { retryPolicy, failure: { ...failure, providerRetryAfterMs: waitMs(waiting, jitterRatio) } }
}
