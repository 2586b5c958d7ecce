// The plugin: mounts the guard and the decision on an unpatched DSH, through its
// events. It never stands in DSH's way: where it cannot work, it does nothing.

export const name = 'retry-five'

// This stays last in the module: status takes a file that ends before it for one that was cut short.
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

  /** A patched loop does all of this itself. Several installs may share one home. */
  let patched = false
  /** Whether the patch or another copy is at work. The home's copy goes before the package's, since older ones do not stand aside. */
  function standsAside(): boolean {
    const [copy] = ['retry-five', 'dsh-retry-five'].flatMap(plugin => retryFivePrivate.hooks(ctx, 'agent/request', plugin))
    return patched || (copy !== undefined && copy.ctx.fiber.uid !== ctx.fiber.uid)
  }
  const llmRetry = () => retryFivePrivate.hooks(ctx, 'agent/request-error', 'llm-retry')[0]?.callback

  /** The agents whose next stream is their loop's. */
  const asking = new WeakMap<object, RetryFiveAt>()
  /** The agents that were heard of. Another was in mid-request when the plugin started. */
  const known = new WeakSet<object>()

  const first = { prepend: true, global: true }
  const mount = () => [
    ctx.on('llm/stream', (request, next) => {
      const { purpose, sessionId } = request
      const agent = attempt(() => purpose === undefined && sessionId !== undefined && ctx.get('agents')?.get(sessionId))
      if (!agent) return next()
      const at = asking.get(agent)
      asking.delete(agent)
      known.add(agent)
      return at ? retryFiveGuard(agent, at, request, next) : next()
    }, first),

    ctx.on('agent/request-error', async (payload, next) => {
      patched ||= 'origin' in payload
      if (patched) return next()
      if (!retryFiveFailed.has(payload.agent)) {
        if (known.has(payload.agent) && !attempt(standsAside)) giveUp()
        return next()
      }
      const asked = { ...payload }
      const retry = attempt(llmRetry)
      // llm-retry passes on what it has no retries for. Other listeners may still read the provider's codes.
      const spent = { retryPolicy: asked.retryPolicy && { retryableCodes: [], ...asked.retryPolicy, mode: 'normal', maxRetries: 0 } }
      return retryFiveRecover(payload.agent, payload, async counted => {
        if (!retry || !retryFivePrivate.change(payload, spent)) {
          giveUp()
          return next()
        }
        const ours = retryFiveOurs(asked, counted)
        return retryFiveDecide(ctx, counted, asked, async aside => {
          if (!aside) retryFivePrivate.change(payload, ours)
          return next()
        }, otherwise => retry(ours, otherwise))
      })
    }, first),
  ]

  attempt(() => {
    const keepPlaces = retryFivePlaces(ctx, mount)
    ctx.on('agent/request', async (payload, next) => {
      const config = await next()
      attempt(() => {
        known.add(payload.agent)
        patched ||= retryFivePrivate.isPatched(payload.agent)
        if (standsAside()) return
        if (llmRetry() === undefined) return giveUp()
        keepPlaces()
        asking.set(payload.agent, payload)
      })
      return config
    }, first)
  })
}
