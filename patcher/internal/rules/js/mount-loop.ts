// For dsh-agent-loop: mounts the guard, the cap, the decision and the layers.

/** By the loop's plugin, for as long as it lives: what keeps its listeners in place. */
const retryFiveLoops = new WeakMap<object, () => void>()

/** Mounts the layers once, and puts them in their places. */
function retryFiveMount(ctx: RetryFiveContext): void {
  const { fiber } = ctx
  if (!retryFiveLoops.has(fiber)) {
    ctx.effect(() => () => retryFiveLoops.delete(fiber))
    retryFiveLoops.set(fiber, retryFiveLayers(ctx, { name: 'patch', seen: retryFiveSeen }, (request, next) =>
      retryFiveIsSummary(request) ? retryFiveSummary(ctx, request, next) : next()))
  }
  retryFiveLoops.get(fiber)?.()
}

// A conversation may ask for a summary before any request, so a patched llm-retry tells of each new agent.
retryFiveChannels.subscribe('dsh-retry-five/agent', (agent: any) => retryFiveTry(() => {
  if (retryFivePrivate.isPatched(agent)) retryFiveMount(agent.loopCtx)
}))

/** Stands in for the stream of an attempt. */
function retryFiveStream(ctx: RetryFiveContext, agent: object, request: RetryFiveRequest, open: () => RetryFiveStream) {
  retryFiveTry(() => retryFiveMount(ctx))
  return retryFiveGuard(ctx, agent, request, open, () => true)
}

/** Stands in for the agent's dispatcher, and offers a failure for recovery only while another request may follow. */
function retryFiveCap(ctx: RetryFiveContext, agent: object, dispatch: import('@deepseek-ai/dsh-agent').AgentEventDispatch) {
  return {
    waterfall(name: 'agent/request-error', payload: RetryFiveError, _decline: () => Promise<RetryFiveAction>) {
      return retryFiveRecover(agent, payload, (step, failed) => {
        const marked = (ours?: RetryFiveOurs) => ({ ...payload, origin: failed.origin, aside: !ours, ours })
        return retryFiveDecide(ctx, step, failed, payload, {
          offer: async (ours, otherwise) => dispatch.waterfall(name, marked(ours), otherwise),
          retry: async (ours, otherwise) => dispatch.waterfall('dsh-retry-five/retry' as typeof name, marked(ours), otherwise),
        })
      })
    },
  }
}
