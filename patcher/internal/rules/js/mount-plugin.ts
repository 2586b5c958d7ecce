// The plugin: mounts the guard and the decision on an unpatched DSH, through its
// events. It never stands in DSH's way: where it cannot work, it does nothing.

export const name = 'retry-five'

export function apply(ctx: RetryFiveContext): void {
  let warned = false
  function giveUp(): void {
    if (!warned) console.warn('dsh-retry-five: this DSH lacks llm-retry or an event that the plugin needs, so the plugin does nothing.')
    warned = true
  }
  function attempt<Result>(work: () => Result): Result | undefined {
    try {
      return work()
    } catch {
      giveUp()
      return undefined
    }
  }

  /** The agents whose next stream is their loop's. */
  const asking = new WeakSet<object>()
  /** The agents that were heard of. Another was in mid-request when the plugin started. */
  const known = new WeakSet<object>()
  /** A patched loop does all of this itself. Several installs may share one home. */
  let patched = false

  const first = { prepend: true, global: true }
  const mount = () => [
    ctx.on('llm/stream', (request, next) => {
      const { purpose, sessionId } = request
      const agent = attempt(() => purpose === undefined && sessionId !== undefined && ctx.get('agents')?.get(sessionId))
      if (agent) known.add(agent)
      return agent && asking.delete(agent) ? retryFiveGuard(ctx, agent, request, next) : next()
    }, first),
    // The guard's own such listener comes too late for the dispatch that the guard is part of.
    ctx.on('llm/stream', (request, next) => retryFiveReading.getStore() ? retryFiveAtAdapter(request, next) : next(), { global: true }),

    ctx.on('agent/request-error', async (payload, next) => {
      patched ||= 'origin' in payload
      if (patched || !known.has(payload.agent)) return next()
      const retry = attempt(() => retryFiveSteps.has(payload.agent) && retryFiveListener(ctx))
      // With no policy llm-retry steps aside, so that each listener is asked once.
      if (!retry || !Reflect.set(payload, 'retryPolicy', undefined)) {
        giveUp()
        return next()
      }
      const counted = retryFiveCount(payload.agent, payload)
      return counted && retryFiveDecide(counted, payload, next, retry)
    }, first),
  ]

  attempt(() => {
    let mounted = mount()
    ctx.on('agent/request', async (payload, next) => {
      const config = await next()
      attempt(() => {
        known.add(payload.agent)
        patched ||= String(payload.agent.constructor).includes('retryFive')
        if (patched) return
        if (retryFiveListener(ctx) === undefined) return giveUp()
        // Plugins start in no fixed order, so go to the front again before each request.
        for (const unmount of mounted) unmount()
        mounted = mount()
        asking.add(payload.agent)
      })
      return config
    }, first)
  })
}
