// The guard round a model stream. It passes the chunks on as they come, and
// makes an error frame of every attempt that is not accepted.

/**
 * Reads one attempt. It ends in exactly one finish frame, unless the user cancels or a local fault is thrown.
 * `isOn` says whether anyone is still there to retry it, or to bring a doubtful reply back.
 */
async function* retryFiveGuard(
  ctx: RetryFiveContext,
  agent: object,
  request: RetryFiveRequest,
  open: () => RetryFiveStream,
  isOn: () => boolean,
): AsyncGenerator<RetryFiveChunk> {
  retryFiveSeen.guard = true
  const at = retryFiveWhere(agent)
  const step = retryFiveStep(agent, at)
  retryFiveFailed.delete(agent)
  if (step.kept && !step.open) {
    retryFiveSteps.delete(agent)
    return yield* step.kept.chunks
  }

  const began = Date.now()
  const follower = retryFiveFollow(agent)
  const chunks: RetryFiveChunk[] = []
  const read: RetryFiveRead = {}
  let checked = true
  /** Runs a check of ours. If one throws, the reply passes. */
  function check<Result>(work: () => Result, otherwise: Result): Result {
    try {
      return work()
    } catch {
      checked = false
      return otherwise
    }
  }

  const [wire, end] = retryFiveWatchWire(request)
  wire.quietMs = step.kept && Math.max(30_000, 2 * step.kept.tookMs)
  try {
    const mended = step.upstream > 0 ? retryFiveMended(ctx, request) : undefined
    for await (const chunk of (mended && ctx.get('llm')?.stream(mended)) ?? open()) {
      retryFiveNote(read, chunk)
      const parts = chunk.type !== 'finish' ? [chunk] : 'failure' in chunk.reason ? [] : follower.emptyCalls()
      for (const part of parts) {
        const admitted = check(() => follower.admit(part), part)
        if (admitted === undefined) continue
        chunks.push(admitted)
        yield admitted
      }
    }
  } catch (error) {
    if (request.signal?.aborted || (retryFiveIsLocal(error) && !step.kept)) throw error
    read.thrown = error
  } finally {
    end()
  }

  const { finish } = read
  const reply = check(follower.end, undefined)
  const requests = wire.requests || 1
  const on = isOn()
  const outcome = retryFiveFailedAs(read, wire) ?? (finish && reply && checked ? retryFiveOutcome(finish.reason.kind, reply, {
    maxTokens: request.maxTokens,
    firstStep: on && at?.step === 1,
    mayAsk: on && at !== undefined && step.requests + requests < 6,
    kept: on && step.kept !== undefined,
  }) : undefined)
  if (outcome === undefined) {
    retryFiveSteps.delete(agent)
  } else {
    const kept = outcome.origin === 'doubt' && finish ? { chunks: [...chunks, finish], tookMs: Date.now() - began } : undefined
    retryFiveFailed.set(agent, { ...outcome, requests, status: wire.status, kept })
  }
  if (outcome && (outcome.origin !== 'local' || 'thrown' in read)) yield retryFiveErrorFrame(outcome.failure)
  else if (finish) yield finish
}
