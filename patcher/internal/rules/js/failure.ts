// Makes a failure of what was thrown, and a frame of a failure.

import type { Failure, Finish } from './dsh.ts'

/** Describes anything thrown. The message and code are never empty, or LlmError would refuse them. */
export function failureOf(thrown: unknown): Failure {
  const { message, code, failure } = Object(thrown) as { message?: unknown, code?: unknown, failure?: Failure }
  if (failure?.message && failure.code && failure.code === code) return failure
  return {
    message: String(message ?? thrown ?? '') || 'The model request failed',
    code: (typeof code === 'string' && code) || 'UPSTREAM_ERROR',
  }
}

export function errorFrame(failure: Failure): Finish {
  return { type: 'finish', reason: { kind: 'error', failure } }
}
