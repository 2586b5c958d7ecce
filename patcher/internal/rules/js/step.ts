// The cap on a step's requests, and the doubtful reply that it keeps. llm-retry
// cannot hold the cap, since other listeners and the SDKs' own retries escape
// its count.

import type { Action, Chunk, Payload } from './dsh.ts'
import { formAfter, type Form } from './emoji.ts'
import type { Compaction } from './halve.ts'
import { originOf, statusOf, type Origin } from './origin.ts'
import type { Outcome } from './outcome.ts'

/** A reply's chunks, and how long it took. */
type Kept = { chunks: Chunk[], tookMs: number }

/** An attempt that was not accepted. */
export type Failed = Outcome & {
  requests: number
  /** The HTTP status of its last request: as the wire showed it, else the failure's own. */
  status?: number | undefined
  /** Whether it ended before any adapter ran, as under a plugin's broken hook. */
  unasked?: boolean
  /** Its reply, if that is a doubt. */
  kept?: Kept | undefined
}

/** A step, or a summary, so far. Each origin has its count of failed attempts. */
export type Step = Record<Origin, number> & {
  id: string
  requests: number
  /** The requests of the attempts that got a 413. */
  tooLarge: number
  /** The retries that were asked for in answer to the other plugins. */
  retries: number
  /** The failures that another plugin has repaired, which llm-retry did not count. */
  repaired: number
  /** Which of the five waits are due. */
  wait: { from: number, number: number }
  /** Whether the next attempt reaches the cap, if it makes as many requests as the latest. */
  last: boolean
  /** How the next attempt is sent, unless it is the last. */
  form: Form
  /** Its first doubtful reply. */
  kept?: Kept | undefined
  /** Whether the model may be asked again. */
  open: boolean
  /** Whether another plugin has answered a failure with a retry, as one that switches the provider does. */
  takenUp?: boolean
  /** Whether compaction has asked for a summary. */
  summarised?: boolean
  /** That compaction, if its summary got a 413. */
  refusedCompaction?: Compaction | undefined
}

/** By agent: the attempt that the guard has just failed, and the step for as long as it fails. */
export const failures = new WeakMap<object, Failed>()
export const steps = new WeakMap<object, Step>()

/** By a turn's signal: the step whose overflow is with the other plugins just now. */
export const overflows = new WeakMap<object, Step>()

export function newStep(id: string): Step {
  const counts = { local: 0, upstream: 0, doubt: 0, requests: 0, tooLarge: 0, retries: 0, repaired: 0 }
  return { id, ...counts, wait: { from: 0, number: 0 }, last: false, form: 'as-is', open: true }
}

/** Returns an agent's step so far. */
export function stepOf(agent: object, at: { turn: number, step: number } | undefined): Step {
  const id = `${at?.turn}.${at?.step}`
  const step = steps.get(agent)
  return step?.id === id ? step : newStep(id)
}

/** Returns a step with one more failed attempt. A closed step keeps no reply, so that one stands only once. */
export function count(before: Step, { origin, failure, final, requests, status, kept }: Failed): Step {
  const step = { ...before, [origin]: before[origin] + 1 }
  if (origin !== 'local') {
    step.requests += requests
    if (status === 413) step.tooLarge += requests
    step.last = step.requests + requests >= 6
    // Each request has its wait, and the last attempt gets all that are left. So they add up to the same time.
    const spent = before.wait.number
    step.wait = { from: spent + 1, number: step.last ? 5 : Math.max(spent, step.requests) }
    step.form = formAfter(before.form, status)
  }
  step.kept = before.open ? before.kept ?? kept : undefined
  const futile = final || origin === 'local' || failure.code === 'CONTEXT_WINDOW_EXCEEDED' || step.doubt === 3
  const stands = step.kept && futile
  step.open = before.open && !stands && step.requests < 6 && step.local < 6
  return step
}

/**
 * Counts a failure, and calls `ask` for a retry while the step is open. If none comes and a reply
 * is kept, the loop goes on all the same, and the guard gives it that reply.
 */
export async function cap(payload: Payload, ask: (step: Step, failed: Failed) => Promise<Action>): Promise<Action> {
  const { agent, failure, provider } = payload
  // Where there is no guard, the failure alone must tell its origin.
  const failed = failures.get(agent)
    ?? { origin: originOf(failure, { provider, requests: 0 }), failure, requests: 1, status: statusOf(failure) }
  const step = count(stepOf(agent, payload), failed)
  failures.delete(agent)
  steps.set(agent, step)
  const asked = step.open ? ask(step, failed) : undefined
  if (step.kept === undefined) return asked
  step.open = (await asked?.catch(() => undefined))?.kind === 'retry'
  return { kind: 'retry' }
}
