// Who gets a failure, and when. Other plugins get each one no later than they would without us, so that
// compaction, or a switch to another provider, still has its turn. These functions read only their arguments.

import type { Payload } from './dsh.ts'
import { maybe } from './maybe.ts'
import type { Failed, Step } from './step.ts'

/** Who gets a failure first. */
export type Choice =
  /** The other plugins, and we do not retry it. */
  | 'others-only'
  /** llm-retry, and no other plugin hears of it. */
  | 'retry-only'
  /** All listeners in their order, of which llm-retry retries it. */
  | 'all-in-order'
  /** The other plugins, and llm-retry before any of them learns that the rest have declined. */
  | 'others-round-retry'
  /** The other plugins, and then as `follow` says. */
  | 'others-first'
  /** The same, but they are told of an overflow, so that compaction shortens the request. */
  | 'others-as-overflow'

/** What follows the other plugins' answer. */
export type Sequel =
  /** Nothing: their answer stands. */
  | 'as-answered'
  /** A retry with no patience. */
  | 'brief-wait'
  /** A retry. */
  | 'wait'
  /** A retry on which the task depends. */
  | 'last-wait'

type Failing = Pick<Payload, 'failure' | 'retryPolicy'>

/** Whether llm-retry would retry a failure by itself, and so keep it from the listeners after it. */
function isListed({ failure, retryPolicy: policy }: Failing, number: number, overheard = false): boolean {
  if (policy?.mode !== 'normal' || !policy.retryableCodes.includes(failure.code)) return false
  return number <= policy.maxRetries && (overheard || (failure.providerRetryAfterMs ?? 0) <= policy.maxDelayMs)
}

/** Decides on a failure that a step has counted, while another request may follow. */
export function decide(step: Step, failed: Failed, payload: Failing, patient: boolean): Choice {
  if (failed.origin === 'local') return 'others-only'
  // DSH alone would not have made these requests, so they are nobody else's business.
  if (step.kept) return 'retry-only'
  // A 413 may pass, and a summary loses detail, so that waits for the fourth.
  const fourth = failed.status === 413 && step.tooLarge >= 4 && step.tooLarge - failed.requests < 4
  if (fourth) return 'others-as-overflow'
  // Before the last attempt or a long wait, a spare provider must get its turn.
  if (step.last || (patient && step.wait.number > 2)) return 'others-first'
  if (maybe(() => isListed(payload, step.upstream, failed.overheard))) return 'all-in-order'
  // Under an unlimited policy llm-retry asks those after it first, and those before it never see it decline.
  return payload.retryPolicy?.mode === 'always' ? 'others-round-retry' : 'others-first'
}

/** Decides on the same failure once the other plugins have had it. `taken` says whether one asked for a retry. */
export function follow(step: Step, { failure, retryPolicy }: Failing, choice: Choice, taken: boolean): Sequel {
  const overflow = failure.code === 'CONTEXT_WINDOW_EXCEEDED'
  const repairable = overflow || choice === 'others-as-overflow' || failure.code === 'IMAGE_OFFLOAD_REQUIRED'
  if (taken && repairable) return 'as-answered'
  // Compaction has done what it can, and each further try would bill a summary. An unlimited policy asks for that.
  if (overflow && step.summarised && retryPolicy?.mode !== 'always') return 'as-answered'
  // A provider that has just been switched to need not be waited for.
  if (taken) return step.takenUp ? 'wait' : 'brief-wait'
  return step.last ? 'last-wait' : 'wait'
}
