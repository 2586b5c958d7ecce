// Ends an attempt that sends no chunk. DeepSeek's adapter takes a keep-alive
// comment for activity, so its own timeout never comes.

/** The longest time that a timer takes. */
const retryFiveMaxTimerMs = 2 ** 31 - 1

/** Passes on an adapter's chunks, and a TIMEOUT in place of one that does not come. With no limit it only passes them on. */
async function* retryFiveUnlessHung(
  wire: RetryFiveWire,
  idleMs: number | undefined,
  reads: AsyncIterator<RetryFiveChunk>,
): AsyncGenerator<RetryFiveChunk> {
  const { quietMs = Infinity } = wire
  const twiceIdleMs = Number(idleMs) > 0 ? 2 * Number(idleMs) : Infinity
  const laterMs = Math.min(twiceIdleMs, quietMs)
  if (laterMs > retryFiveMaxTimerMs) return yield* { [Symbol.asyncIterator]: () => reads }

  // DeepSeek's server keeps a request in its queue for up to 10 minutes.
  let limitMs = Math.min(Math.max(twiceIdleMs, 600_000), quietMs)
  let giveUp: (() => void) | undefined
  let timer = setTimeout(() => giveUp?.(), limitMs)
  let read: IteratorResult<RetryFiveChunk> | undefined
  try {
    while (true) {
      read = await new Promise<typeof read>((resolve, reject) => {
        giveUp = () => resolve(undefined)
        reads.next().then(resolve, reject)
      })
      if (read === undefined) break
      if (read.done) return
      yield read.value
      if (limitMs === laterMs) {
        timer.refresh()
      } else {
        clearTimeout(timer)
        limitMs = laterMs
        timer = setTimeout(() => giveUp?.(), limitMs)
      }
    }
  } finally {
    clearTimeout(timer)
    const closed = reads.return?.().catch(() => {})
    // An adapter that hangs does not answer this either.
    if (read) await closed
  }
  wire.hung = true
  retryFiveTry(() => retryFivePrivate.close(wire.request))
  const message = `The model sent no content for ${Math.ceil(limitMs / 1000)} s`
  yield { type: 'finish', reason: { kind: 'error', failure: { message, code: 'TIMEOUT' } } }
}
