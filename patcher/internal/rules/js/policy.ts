// The policy for all that is upstream. dsh-llm-retry stays in charge of logging
// and waiting, since each release does them differently and an invariant checks
// the logged count.

type RetryFiveListener = OmitThisParameter<import('@deepseek-ai/cordis').Events['agent/request-error']>

/** Returns the waits for a provider: the requirement's, or its own where those are longer. */
function retryFiveWaits({ initialDelayMs = 0, maxDelayMs = 0, jitterRatio = 1 } = {}) {
  return { initialDelayMs: Math.max(500, initialDelayMs), maxDelayMs: Math.max(10_000, maxDelayMs), jitterRatio: Math.min(0.1, jitterRatio) }
}

/** Returns a counted failure's payload as llm-retry must see it in order to retry. */
function retryFiveOurs(payload: Parameters<RetryFiveListener>[0], { origin, attempt }: { origin: string, attempt: number }): typeof payload {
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
  return { ...payload, failure, retryPolicy }
}
