// For dsh-llm-retry: mounts the policy.

/** What a patched loop adds to a failure's payload. */
type RetryFiveAdded = { origin?: string, attempt?: number, aside?: boolean }

/** Wraps the plugin's listener, and also mounts it for an event by which a patched loop asks it alone. */
function retryFivePolicy(ctx: import('@deepseek-ai/cordis').Context, listener: RetryFiveListener): RetryFiveListener {
  const wrapped: RetryFiveListener = (payload, next) => {
    const { origin, attempt = 1, aside } = payload as RetryFiveAdded
    if (origin === undefined) return listener(payload, next)
    return aside ? next() : listener(retryFiveOurs(payload, { origin, attempt }), next)
  }
  ctx.on('dsh-retry-five/retry' as 'agent/request-error', wrapped)
  return wrapped
}
