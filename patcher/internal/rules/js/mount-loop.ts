// For dsh-agent-loop: mounts the cap. The guard needs no more than its rule.

type RetryFiveEvent = import('@deepseek-ai/cordis').Events['agent/request-error']

/** Stands in for the agent's dispatcher, and offers a failure for recovery only while another attempt may follow. */
function retryFiveCap(agent: object, dispatch: import('@deepseek-ai/dsh-agent').AgentEventDispatch) {
  return {
    async waterfall(name: 'agent/request-error', payload: Omit<Parameters<RetryFiveEvent>[0], 'agent'>, next: Parameters<RetryFiveEvent>[1]) {
      const counted = retryFiveCount(agent, payload)
      return counted && dispatch.waterfall(name, { ...payload, ...counted }, next)
    },
  }
}
