// For dsh-agent-loop: mounts the guard, the cap and the decision.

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
function retryFiveCap(ctx: RetryFiveContext, agent: object, dispatch: import('@deepseek-ai/dsh-agent').AgentEventDispatch) {
  return {
    waterfall(name: 'agent/request-error', payload: RetryFiveError, next: () => Promise<RetryFiveAction>) {
      return retryFiveRecover(agent, payload, counted => retryFiveDecide(ctx, counted, payload,
        async aside => dispatch.waterfall(name, Object.assign({ aside }, payload, counted), next),
        async otherwise => dispatch.waterfall('dsh-retry-five/retry' as typeof name, { ...payload, ...counted }, otherwise),
      ))
    },
  }
}
