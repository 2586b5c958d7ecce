// Retries the request for a summary, which compaction makes outside the loop.
// llm-retry cannot log these retries, since they belong to no step.

/** The turns, by signal, in which a summary before a step has used all its requests. */
const retryFiveSpentTurns = new WeakSet<object>()

/** Waits, and ends at once if the signal is aborted. */
function retryFiveSleep(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise(resolve => {
    const timer = setTimeout(wake, ms)
    signal.addEventListener('abort', wake)
    function wake(): void {
      clearTimeout(timer)
      signal.removeEventListener('abort', wake)
      resolve()
    }
  })
}

/** Whether a request is for a summary that nobody is retrying yet. One that cannot be cancelled is left alone. */
function retryFiveIsSummary(request: RetryFiveRequest): request is RetryFiveRequest & { signal: AbortSignal } {
  return request.purpose === 'compaction' && request.signal !== undefined && retryFiveWireOf(request) === undefined
}

/** Reads one attempt to its end, so that half a summary is never used. */
async function retryFiveReadSummary(request: RetryFiveRequest, open: () => RetryFiveStream) {
  const chunks: RetryFiveChunk[] = []
  const read: RetryFiveRead = {}
  const [wire, end] = retryFiveWatchWire(request)
  try {
    for await (const chunk of open()) {
      retryFiveNote(read, chunk)
      chunks.push(chunk)
    }
  } catch (error) {
    if (request.signal?.aborted || retryFiveIsLocal(error)) throw error
    read.thrown = error
  } finally {
    end()
  }
  const parts = chunks.map(chunk => chunk.type === 'block-end' ? chunk.block : chunk)
  const said = parts.some(part => (part.type === 'text' || part.type === 'text-delta') && /\S/.test(part.text))
  const blank: RetryFiveOutcome | undefined = said || read.finish?.reason.kind === 'max-tokens'
    ? undefined
    : { origin: 'upstream', failure: { message: 'The model sent a summary with no text', code: 'EMPTY_RESPONSE' } }
  return { chunks, wire, outcome: retryFiveFailedAs(read, wire) ?? blank }
}

/** Gives the chunks of the first whole summary, out of at most 6 requests, or else the last failure. */
async function* retryFiveSummary(
  ctx: RetryFiveContext,
  request: RetryFiveRequest & { signal: AbortSignal },
  next: () => RetryFiveStream,
): AsyncGenerator<RetryFiveChunk> {
  const { signal, provider } = request
  const llm = ctx.get('llm')
  const repairs = retryFiveOverflows.get(signal)
  if (repairs) repairs.summarised = true
  // Only the summary that repairs an overflow is fatal. Any other comes again before the next step.
  let left = repairs || !retryFiveSpentTurns.has(signal) ? 6 : 1
  let open = next

  for (let number = 1; ; number++) {
    const { chunks, wire, outcome } = await retryFiveReadSummary(request, open)
    if (outcome === undefined) return yield* chunks
    const { origin, failure } = outcome
    signal.throwIfAborted()
    if (!llm || origin === 'local' || failure.code === 'CONTEXT_WINDOW_EXCEEDED') return yield retryFiveErrorFrame(failure)
    left -= wire.requests || 1
    if (left <= 0) {
      if (!repairs) retryFiveSpentTurns.add(signal)
      return yield retryFiveErrorFrame(failure)
    }

    const waiting = {
      number,
      hintMs: failure.providerRetryAfterMs,
      backoff: retryFiveTry(() => llm.providerRetryPolicy(provider)),
      patienceMinutes: repairs && retryFiveMayPass(failure, wire.status) ? retryFivePatience(ctx) : 0,
      last: repairs !== undefined && left === 1,
    }
    const ms = retryFiveWait(waiting)
    await retryFiveSleep(ms === 500 * 2 ** (number - 1) && !waiting.hintMs ? ms * (0.9 + Math.random() / 5) : ms, signal)
    signal.throwIfAborted()
    // Later releases throw if next is called twice.
    open = () => llm.stream(retryFiveMended(ctx, request) ?? { ...request })
  }
}
