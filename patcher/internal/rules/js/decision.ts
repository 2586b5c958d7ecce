// The decision on a failure: one policy for all that is upstream. dsh-llm-retry
// stays in charge of logging and waiting, since each release does them
// differently and an invariant checks the logged count.

type RetryFiveListener = OmitThisParameter<import('@deepseek-ai/cordis').Events['agent/request-error']>

/** Returns the waits for a provider: the requirement's, or its own where those are longer. */
function retryFiveWaits({ initialDelayMs = 0, maxDelayMs = 0, jitterRatio = 1 } = {}) {
  return { initialDelayMs: Math.max(500, initialDelayMs), maxDelayMs: Math.max(10_000, maxDelayMs), jitterRatio: Math.min(0.1, jitterRatio) }
}

/** Decides on a counted failure. `others` asks the other listeners, and `retry` is llm-retry's. */
async function retryFiveDecide(
  ctx: import('@deepseek-ai/cordis').Context,
  { origin, attempt }: { origin: string, attempt: number },
  payload: Parameters<RetryFiveListener>[0],
  others: Parameters<RetryFiveListener>[1],
  retry: RetryFiveListener,
): ReturnType<RetryFiveListener> {
  if (origin === 'local') return others()

  // They go first, or compaction and image offload would never run. A doubt is no failure of theirs.
  const action = origin === 'doubt' ? undefined : await Promise.resolve().then(others).catch(error => {
    ctx.logger.warn('dsh-retry-five: ignored a failure of another recovery plugin: %o', error)
    return undefined
  })
  if (action?.kind === 'retry' && /^(CONTEXT_WINDOW_EXCEEDED|IMAGE_OFFLOAD_REQUIRED)$/.test(payload.failure.code)) return action

  const waits = retryFiveWaits(origin === 'doubt' ? undefined : payload.retryPolicy)
  const retryPolicy = {
    mode: 'normal' as const,
    maxRetries: 5,
    ...waits,
    // No list decides. llm-retry also copies this into its log, so it stays an array.
    retryableCodes: Object.assign([], { includes: () => true }),
  }
  // llm-retry takes a Retry-After in place of the backoff however short it is, and gives up on one above the longest wait.
  let { failure } = payload
  if (failure.providerRetryAfterMs) {
    const backoff = waits.initialDelayMs * 2 ** (attempt - 1)
    failure = { ...failure, providerRetryAfterMs: Math.min(Math.max(failure.providerRetryAfterMs, backoff), waits.maxDelayMs) }
  }
  return retry({ ...payload, failure, retryPolicy }, async () => action)
}
