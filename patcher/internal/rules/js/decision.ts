// The decision on a failure: one policy for all that is upstream. dsh-llm-retry
// stays in charge of logging and waiting, since each release does them
// differently and an invariant checks the logged count.

type RetryFiveListener = OmitThisParameter<import('@deepseek-ai/cordis').Events['agent/request-error']>

/**
 * Returns a number that llm-retry's arithmetic reads as `now`, and its log as `always`. The plugin
 * starts its count again when the logged policy changes, and its backoff when the provider does.
 */
function retryFiveSetting(always: number, now: number): number {
  return { toJSON: () => always, valueOf: () => now } as unknown as number
}

/** Decides on a counted failure. `others` asks the other listeners, and `retry` is llm-retry's. */
async function retryFiveDecide(
  { origin, attempt }: { origin: string, attempt: number },
  payload: Parameters<RetryFiveListener>[0],
  others: Parameters<RetryFiveListener>[1],
  retry: RetryFiveListener,
): ReturnType<RetryFiveListener> {
  if (origin === 'local') return others()

  // They go first, or compaction and image offload would never run.
  const action = await Promise.resolve().then(others).catch(() => undefined)
  if (action?.kind === 'retry' && /^(CONTEXT_WINDOW_EXCEEDED|IMAGE_OFFLOAD_REQUIRED)$/.test(payload.failure.code)) return action

  const { providerRetryAfterMs: asked = 0, ...unhurried } = payload.failure
  const wait = asked > 0 ? 10_000 : 500 * 2 ** (attempt - 1) * (0.9 + Math.random() * 0.2)
  const retryPolicy = {
    mode: 'normal' as const,
    maxRetries: 5,
    initialDelayMs: retryFiveSetting(500, wait),
    maxDelayMs: retryFiveSetting(10_000, wait),
    jitterRatio: retryFiveSetting(0.1, 0),
    // No list decides. The plugin also copies this into its log, so it stays an array.
    retryableCodes: Object.assign([], { includes: () => true }),
  }
  // llm-retry waits for a Retry-After itself, but gives up on one above the longest wait.
  return retry({ ...payload, failure: asked > 10_000 ? unhurried : payload.failure, retryPolicy }, async () => action)
}
