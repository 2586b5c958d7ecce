// The guard round a model stream. It passes the chunks on as they come, and
// makes an error frame of every attempt that is not accepted.

/** Reads one attempt. It ends in exactly one finish frame, unless the user cancels or a local fault is thrown. */
async function* retryFiveGuard(
  agent: object,
  at: RetryFiveAt,
  request: RetryFiveRequest,
  open: () => AsyncIterable<RetryFiveChunk>,
): AsyncGenerator<RetryFiveChunk> {
  const step = retryFiveStep(agent, at)
  retryFiveFailed.delete(agent)
  if (step.kept && !step.open) {
    retryFiveSteps.delete(agent)
    return yield* step.kept.chunks
  }

  const wire: RetryFiveWire = { provider: request.provider, requests: 0 }
  const follower = retryFiveFollow()
  const chunks: RetryFiveChunk[] = []
  let finish: Extract<RetryFiveChunk, { type: 'finish' }> | undefined
  let thrown: RetryFiveFailure | undefined
  let begun = false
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

  try {
    if (request.signal) retryFiveWires.set(request.signal, wire)
    for await (const chunk of open()) {
      begun ||= chunk.type !== 'finish' && chunk.type !== 'usage'
      if (chunk.type === 'finish') finish = chunk
      const admitted = chunk.type === 'finish' ? undefined : check(() => follower.admit(chunk), chunk)
      if (admitted === undefined) continue
      chunks.push(admitted)
      yield admitted
    }
  } catch (error) {
    if (request.signal?.aborted || (retryFiveIsLocal(error) && !step.kept)) throw error
    thrown = retryFiveFailure(error)
  } finally {
    if (request.signal) retryFiveWires.delete(request.signal)
    // Sockets and timers outlive the attempt, and hold its wire.
    wire.messages = undefined
  }

  const reply = check(follower.end, undefined)
  const requests = wire.requests || 1
  const outcome = retryFiveOutcome({
    kind: finish?.reason.kind,
    failure: thrown ?? (finish && 'failure' in finish.reason ? finish.reason.failure : undefined),
    thrown: thrown !== undefined,
    reply: checked ? reply : undefined,
    reached: begun || wire.requests > 0,
    silent: Boolean(wire.watched && !wire.sent),
    maxTokens: request.maxTokens,
    firstStep: at.step === 1,
    mayAsk: at.step !== undefined && step.requests + requests < 6,
    keptKind: step.kept?.kind,
  })
  if (finish) chunks.push(finish)
  if (outcome === undefined) {
    retryFiveSteps.delete(agent)
  } else if (outcome.origin === 'local') {
    retryFiveFailed.set(agent, { origin: 'local', requests: 0 })
  } else {
    const { origin, failure } = outcome
    retryFiveFailed.set(agent, { origin, requests, reply: origin === 'doubt' ? { chunks, kind: finish?.reason.kind } : undefined })
    const named = retryFiveFailure({ message: failure.message, code: failure.code === 'UNKNOWN' ? '' : failure.code })
    const hint = wire.retryAfterMs === undefined ? {} : { providerRetryAfterMs: wire.retryAfterMs }
    finish = { type: 'finish', reason: { kind: 'error', failure: { ...hint, ...failure, ...named } } }
  }
  if (finish) yield finish
}
