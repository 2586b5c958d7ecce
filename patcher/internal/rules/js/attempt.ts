// How an attempt ended, be it a step's or a summary's.

import type { Chunk, Failure, Finish } from './dsh.ts'
import { failureOf } from './failure.ts'
import { isLocal, originOf, statusOf } from './origin.ts'
import type { Outcome } from './outcome.ts'
import type { Failed } from './step.ts'
import type { Wire } from './wire.ts'
import { withCode, wordsOf } from './words.ts'

/** What was read of an attempt, besides its chunks. */
export type Read = { finish?: Finish, thrown?: unknown, begun?: boolean }

/** Notes a chunk. */
export function note(read: Read, chunk: Chunk): void {
  if (chunk.type === 'finish') read.finish = chunk
  else read.begun ||= chunk.type !== 'usage'
}

/** Returns how an attempt failed, with all that the wire adds to it, or nothing if its adapter calls it a success. */
export function failedAs(read: Read, wire: Wire): Outcome | undefined {
  const { reason } = read.finish ?? {}
  // Unpatched, an end with no finish frame counts as success, and its tool calls run.
  let failure: Failure = { message: 'The model stream ended before its finish frame', code: 'STREAM_CLOSED' }
  if ('thrown' in read) {
    failure = failureOf(read.thrown)
    if (isLocal(read.thrown)) return { origin: 'local', failure }
  } else if (reason) {
    if (!('failure' in reason)) return undefined
    failure = reason.failure
    if (!read.begun && originOf(failure, wire) === 'local') return { origin: 'local', failure }
  }
  const code = failure.code === 'UNKNOWN' ? '' : failure.code
  const named = failureOf({ message: wordsOf(wire) ?? withCode(failure, wire), code })
  const hint = wire.retryAfterMs === undefined ? {} : { providerRetryAfterMs: wire.retryAfterMs }
  const overheard = failure.providerRetryAfterMs === undefined
  return { origin: 'upstream', failure: { ...hint, ...failure, ...named }, final: Boolean(wire.hung), overheard }
}

/** Adds to an attempt's outcome what its count and its wait depend on. */
export function tally(outcome: Outcome, read: Read, wire: Wire): Failed {
  const status = wire.status || statusOf(outcome.failure)
  // An adapter that runs gives a finish frame, even if it fails.
  const unasked = !read.finish && !read.begun && !wire.sent
  return { ...outcome, requests: wire.requests || 1, status, unasked }
}
