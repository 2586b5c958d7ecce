// For dsh-llm-retry: one policy for every upstream failure. The plugin's own
// counting, logging and waiting stay in charge, since each release does them
// differently and an invariant checks the logged count.

type RetryFiveListener = OmitThisParameter<import('@deepseek-ai/cordis').Events['agent/request-error']>

/** Wraps the plugin's listener. The patched loop adds origin and attempt to the payload. */
function retryFivePolicy(listener: RetryFiveListener): RetryFiveListener {
  return async (payload, next) => {
    const { origin, attempt } = payload as { origin?: string, attempt?: number }
    if (origin === undefined) return listener(payload, next)
    if (origin === 'local') return next()

    // Later listeners go first, or compaction and image offload would never run.
    const action = await Promise.resolve().then(next).catch(() => undefined)
    if (action?.kind === 'retry' && /^(CONTEXT_WINDOW_EXCEEDED|IMAGE_OFFLOAD_REQUIRED)$/.test(payload.failure.code)) return action

    const retryPolicy = {
      mode: 'normal' as const,
      maxRetries: 5,
      initialDelayMs: 500,
      maxDelayMs: 10_000,
      jitterRatio: 0.1,
      // No list decides. The plugin also copies this into its log, so it stays an array.
      retryableCodes: Object.assign([], { includes: () => true }),
      attempt,
    }
    // The plugin gives up when Retry-After is above the longest wait.
    const { providerRetryAfterMs = 0, ...unhurried } = payload.failure
    const failure = providerRetryAfterMs > retryPolicy.maxDelayMs ? unhurried : payload.failure
    return listener({ ...payload, failure, retryPolicy }, async () => action)
  }
}

/** Makes the wait double with the step's attempts. The plugin's own count starts again with each provider. */
function retryFiveExponent(policy: object, exponent: number): number {
  const { attempt } = policy as { attempt?: number }
  return attempt === undefined ? exponent : attempt - 1
}
