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
  /** Which wait this is, from 1. */
  number: number
  /** What the server asked for. */
  hintMs?: number | undefined
  backoff?: Backoff | undefined
  patienceMinutes?: number
  /** Whether the task is lost unless the next request succeeds. */
  last?: boolean
}

/** What llm-retry must see in a failure's payload in order to retry. */
export type Ours = Pick<Payload, 'failure' | 'retryPolicy'>

/** Returns a wait in ms, before jitter: the longest that the requirement, provider, server or user asks for. */
export function waitMs({ number, hintMs = 0, backoff, patienceMinutes = 0, last }: Waiting): number {
  const longest = Math.max(10_000, backoff?.maxDelayMs ?? 0)
  const doubled = Math.max(500, backoff?.initialDelayMs ?? 0) * 2 ** (number - 1)
  const tenth = patienceMinutes * 6000
  const patient = patienceMinutes > 0 ? [500, 5000, tenth, 3 * tenth, 6 * tenth][number - 1] ?? 0 : 0
  return Math.max(Math.min(Math.max(doubled, hintMs), longest), patient, last && hintMs <= 60_000 ? hintMs : 0)
}

/**
 * Returns the payload's fields that make llm-retry wait so. It restarts its count when a policy changes,
 * so the policy depends only on the provider. Any wait that is not its next doubling goes as a Retry-After.
 */
export function oursFor({ failure, retryPolicy: theirs }: Payload, waiting: Waiting): Ours {
  const retryPolicy = {
    mode: 'normal' as const,
    maxRetries: 5,
    // No list decides. llm-retry also copies this into its log, so it stays an array.
    retryableCodes: Object.assign([], { includes: () => true }),
    initialDelayMs: Math.max(500, theirs?.initialDelayMs ?? 0),
    maxDelayMs: MAX_TIMER_MS,
    jitterRatio: Math.min(0.1, theirs?.jitterRatio ?? 1),
  }
  const ms = waitMs(waiting)
  const doubles = !failure.providerRetryAfterMs && ms === retryPolicy.initialDelayMs * 2 ** (waiting.number - 1)
  return { retryPolicy, failure: doubles ? failure : { ...failure, providerRetryAfterMs: ms } }
}
