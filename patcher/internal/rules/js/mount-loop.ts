// For dsh-agent-loop: mounts the guard and the cap.

type RetryFiveEvent = import('@deepseek-ai/cordis').Events['agent/request-error']

/** By the loop's plugin, for as long as it lives: what keeps its listeners in place. */
const retryFiveLoops = new WeakMap<object, () => void>()

/** Stands in for the stream of an attempt. */
function retryFiveStream(ctx: RetryFiveContext, agent: object, request: RetryFiveRequest, open: () => AsyncIterable<RetryFiveChunk>) {
  const { fiber } = ctx
  if (!retryFiveLoops.has(fiber)) {
    retryFiveLoops.set(fiber, retryFivePlaces(ctx, () => []))
    ctx.effect(() => () => retryFiveLoops.delete(fiber))
  }
  retryFiveLoops.get(fiber)?.()
  return retryFiveGuard(agent, retryFivePrivate.at(agent), request, open)
}

/** Stands in for the agent's dispatcher, and offers a failure for recovery only while another request may follow. */
function retryFiveCap(agent: object, dispatch: import('@deepseek-ai/dsh-agent').AgentEventDispatch) {
  return {
    waterfall(name: 'agent/request-error', payload: Omit<Parameters<RetryFiveEvent>[0], 'agent'>, next: Parameters<RetryFiveEvent>[1]) {
      return retryFiveRecover(agent, payload, async counted => dispatch.waterfall(name, { ...payload, ...counted }, next))
    },
  }
}
