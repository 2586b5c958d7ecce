// For dsh-llm-retry: lets a patched loop set its policy, and ask it alone.

type RetryFiveListener = OmitThisParameter<import('@deepseek-ai/cordis').Events['agent/request-error']>

/** Wraps the plugin's listener, and also mounts it for the event by which it is asked alone. */
function retryFivePolicy(ctx: import('@deepseek-ai/cordis').Context, listener: RetryFiveListener): RetryFiveListener {
  const wrapped: RetryFiveListener = (payload, next) => {
    const { aside, ours } = payload as { aside?: boolean, ours?: object }
    return aside ? next() : listener({ ...payload, ...ours }, next)
  }
  ctx.on('dsh-retry-five/retry' as 'agent/request-error', wrapped)
  const agents = process.getBuiltinModule('node:diagnostics_channel').channel('dsh-retry-five/agent')
  ctx.on('agent/created', payload => void agents.publish(payload?.agent), { global: true })
  return wrapped
}
