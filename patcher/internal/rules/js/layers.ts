// Mounts what lies on top of the retries, for the patch and the plugin alike.
// A listener that a release does not take costs only its own layer.

/** What this copy has seen at work, since it started or last let a request pass. */
const retryFiveSeen = { since: Date.now(), stream: false, guard: false, wire: false, noTimeout: false }

function retryFiveSeeAnew(): void {
  Object.assign(retryFiveSeen, { since: Date.now(), stream: false, guard: false, wire: false, noTimeout: false })
}

/** A running copy, as it tells the others of itself. */
type RetryFiveCopy = { name: string, seen: typeof retryFiveSeen }

/** By agent: the step that it last announced. */
const retryFiveAnnounced = new WeakMap<object, RetryFiveAt>()

/** Returns where an agent is, if either of two ways tells it. */
function retryFiveWhere(agent: object): RetryFiveAt | undefined {
  return retryFiveTry(() => retryFivePrivate.at(agent)) ?? retryFiveAnnounced.get(agent)
}

/**
 * Mounts the layers. `outermost` gets each model request before any middleware, and `more` mounts further listeners.
 * Plugins start in no fixed order, so before each step the listeners go back to their places if another plugin
 * has added one. Returns the function that does so, for use between attempts.
 */
function retryFiveLayers(
  ctx: RetryFiveContext,
  copy: RetryFiveCopy,
  outermost: (request: RetryFiveRequest, next: () => RetryFiveStream) => RetryFiveStream,
  ...more: (() => () => unknown)[]
): () => void {
  retryFiveSeeAnew()
  const first = { prepend: true, global: true }
  const mounts = [
    ...more,
    () => ctx.on('llm/stream', (request, next) => {
      retryFiveSeen.stream = true
      keepPlaces()
      return outermost(request, next)
    }, first),
    () => ctx.on('llm/stream', (request, next) => retryFiveAtAdapter(ctx, request, next), { global: true }),
  ]
  let mounted = mounts.map(retryFiveTry)
  let moved = false
  function keepPlaces(): void {
    if (!moved) return
    for (const unmount of mounted) retryFiveTry(() => unmount?.())
    mounted = mounts.map(retryFiveTry)
    moved = false
  }
  retryFiveTry(() => retryFivePrivate.onListener(ctx, event => { moved ||= event === 'llm/stream' || event === 'agent/request-error' }))
  retryFiveTry(() => ctx.on('agent/pre-step', ({ agent, turn, step, signal }, next) => {
    retryFiveTry(() => retryFiveAnnounced.set(agent, { turn, step, signal }))
    keepPlaces()
    return next()
  }, first))
  retryFiveTry(() => ctx.on('tools/pre-execute' as any, retryFiveRefuseBroken, first))
  retryFiveTry(() => retryFiveListen(ctx))
  retryFiveTry(() => ctx.on('dsh-retry-five/copies' as any, (copies: RetryFiveCopy[]) => void copies.push(copy), { global: true }))
  return keepPlaces
}
