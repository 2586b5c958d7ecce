// Plugins start in no fixed order, and our listeners must be first or last. Were
// cordis to stop telling of new listeners, middleware that starts after us could
// escape the guard, or be taken for the adapter.

/**
 * Listens to the wire, and calls `mount` for further listeners. Returns a function to call before
 * each request, which puts them back in their places if another plugin has added one since.
 */
function retryFivePlaces(ctx: RetryFiveContext, mount: () => (() => unknown)[]): () => void {
  const mountAll = () => [...mount(), ctx.on('llm/stream', (request, next) => retryFiveAtAdapter(ctx, request, next), { global: true })]
  let mounted = mountAll()
  let moved = false
  retryFiveListen(ctx)
  ctx.on('internal/listener', event => { moved ||= event === 'llm/stream' || event === 'agent/request-error' }, { global: true })
  return () => {
    if (!moved) return
    for (const unmount of mounted) unmount()
    mounted = mountAll()
    moved = false
  }
}
