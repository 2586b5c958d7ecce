// For dsh-llm-retry: mounts the decision.

/** Wraps the plugin's listener. Only a patched loop adds origin and attempt to the payload. */
function retryFivePolicy(ctx: import('@deepseek-ai/cordis').Context, listener: RetryFiveListener): RetryFiveListener {
  return (payload, next) => {
    const { origin, attempt = 1 } = payload as { origin?: string, attempt?: number }
    return origin === undefined ? listener(payload, next) : retryFiveDecide(ctx, { origin, attempt }, payload, next, listener)
  }
}
