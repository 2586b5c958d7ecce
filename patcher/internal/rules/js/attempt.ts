// How an attempt ended, be it a step's or a summary's.

type RetryFiveFinish = Extract<RetryFiveChunk, { type: 'finish' }>

/** What was read of an attempt, besides its chunks. */
type RetryFiveRead = { finish?: RetryFiveFinish, thrown?: unknown, begun?: boolean }

/** Notes a chunk. */
function retryFiveNote(read: RetryFiveRead, chunk: RetryFiveChunk): void {
  if (chunk.type === 'finish') read.finish = chunk
  else read.begun ||= chunk.type !== 'usage'
}

/** Returns how an attempt failed, with all that the wire adds to it, or nothing if its adapter calls it a success. */
function retryFiveFailedAs(read: RetryFiveRead, wire: RetryFiveWire): RetryFiveOutcome | undefined {
  const { reason } = read.finish ?? {}
  // Unpatched, an end with no finish frame counts as success, and its tool calls run.
  let failure: RetryFiveFailure = { message: 'The model stream ended before its finish frame', code: 'STREAM_CLOSED' }
  if ('thrown' in read) {
    failure = retryFiveFailure(read.thrown)
    if (retryFiveIsLocal(read.thrown)) return { origin: 'local', failure }
  } else if (reason) {
    if (!('failure' in reason)) return undefined
    failure = reason.failure
    if (!read.begun && retryFiveOriginOf(failure, wire) === 'local') return { origin: 'local', failure }
  }
  const named = retryFiveFailure({ message: retryFiveWords(wire) ?? failure.message, code: failure.code === 'UNKNOWN' ? '' : failure.code })
  const hint = wire.retryAfterMs === undefined ? {} : { providerRetryAfterMs: wire.retryAfterMs }
  const overheard = failure.providerRetryAfterMs === undefined
  return { origin: 'upstream', failure: { ...hint, ...failure, ...named }, final: Boolean(wire.hung), overheard }
}

function retryFiveErrorFrame(failure: RetryFiveFailure): RetryFiveFinish {
  return { type: 'finish', reason: { kind: 'error', failure } }
}
