// Which copy of our code is at work. Several may share one DSH: the patch, the
// plugin in the home and the package, each of any age. The first of those is.

/** The names of the plugin in a home and of the package, in the order in which they take the work. */
const retryFiveCopies = ['retry-five', 'dsh-retry-five']

/** Returns llm-retry's listener, if it can be found. */
function retryFiveListener(ctx: RetryFiveContext) {
  return retryFiveTry(() => retryFivePrivate.hooks(ctx, 'agent/request-error', 'llm-retry')[0]?.callback)
}

function retryFiveHasRetry(ctx: RetryFiveContext): boolean {
  return Boolean(retryFiveListener(ctx) || retryFiveTry(() => retryFivePrivate.runs(ctx, 'llm-retry')))
}

/** Returns the means to know the copy at work. That is `older` if it does not tell of itself. */
function retryFiveRivals(ctx: RetryFiveContext, own: RetryFiveCopy) {
  /** By the class of an agent. */
  const patchedLoops = new WeakMap<object, boolean>()
  const listening = () => retryFiveCopies.flatMap(name => retryFiveTry(() => retryFivePrivate.hooks(ctx, 'agent/request', name)) ?? [])

  // Older copies find each other by agent/request, and work only if it fires. It is deprecated, so we listen only beside one.
  let met = false
  let heard = false
  function meet(): void {
    if (met) return
    met = true
    retryFiveSeeAnew()
    ctx.on('agent/request', (_payload, next) => {
      heard = true
      return next()
    }, { prepend: true, global: true })
  }
  retryFiveTry(() => listening().length > 0 && meet())
  retryFiveTry(() => retryFivePrivate.onListener(ctx, (event, plugin) => {
    if (event === 'agent/request' && retryFiveCopies.includes(plugin)) meet()
  }))

  return {
    /** Notes that an agent's loop has shown itself to be patched. */
    patched: (agent: object) => void patchedLoops.set(agent.constructor, true),

    /** With `expected`, an older copy counts before it has been seen to work. */
    atWork(agent: object, expected = false): RetryFiveCopy | 'older' {
      const copies: RetryFiveCopy[] = []
      retryFiveTry(() => ctx.emit('dsh-retry-five/copies' as any, copies))
      const named = (wanted: string) => copies.find(({ name }) => name === wanted)
      if (!patchedLoops.has(agent.constructor)) {
        patchedLoops.set(agent.constructor, Boolean(retryFiveTry(() => retryFivePrivate.isPatched(agent))))
      }
      if (named('patch') || patchedLoops.get(agent.constructor)) return named('patch') ?? 'older'

      const [first] = heard || (expected && !retryFiveSeen.stream) ? listening() : []
      if (first) return named(first.ctx.fiber.name) ?? 'older'
      return retryFiveCopies.map(named).find(Boolean) ?? own
    },
  }
}
