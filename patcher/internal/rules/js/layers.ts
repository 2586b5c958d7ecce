// Mounts what lies on top of the retries, for the patch and the plugin alike.
// A listener that a release does not take costs only its own layer.

/** The names of the plugin in a home and of the package, in the order in which they take the work. The patch goes before both. */
const retryFiveCopies = ['retry-five', 'dsh-retry-five']

/** What this copy has seen at work, since it started or last left a request to another copy. */
const retryFiveSeen = { since: Date.now(), stream: false, guard: false, wire: false }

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
 * Plugins start in no fixed order, so all are mounted again whenever another plugin adds one for the same events.
 */
function retryFiveLayers(
  ctx: RetryFiveContext,
  copy: RetryFiveCopy,
  outermost: (request: RetryFiveRequest, next: () => RetryFiveStream) => RetryFiveStream,
  ...more: (() => () => unknown)[]
): void {
  const mounts = [
    ...more,
    () => ctx.on('llm/stream', (request, next) => {
      retryFiveSeen.stream = true
      return outermost(request, next)
    }, { prepend: true, global: true }),
    () => ctx.on('llm/stream', (request, next) => retryFiveAtAdapter(ctx, request, next), { global: true }),
  ]
  let mounted = mounts.map(retryFiveTry)
  let moving = false
  retryFiveTry(() => retryFivePrivate.onListener(ctx, (event, plugin) => {
    if (moving || retryFiveCopies.includes(plugin) || (event !== 'llm/stream' && event !== 'agent/request-error')) return
    moving = true
    queueMicrotask(() => {
      for (const unmount of mounted) retryFiveTry(() => unmount?.())
      mounted = mounts.map(retryFiveTry)
      moving = false
    })
  }))

  retryFiveTry(() => retryFiveListen(ctx))
  retryFiveTry(() => ctx.on('dsh-retry-five/copies' as any, (copies: RetryFiveCopy[]) => void copies.push(copy), { global: true }))
  retryFiveTry(() => ctx.on('agent/pre-step', ({ agent, turn, step, signal }, next) => {
    retryFiveTry(() => retryFiveAnnounced.set(agent, { turn, step, signal }))
    return next()
  }, { prepend: true, global: true }))
}
