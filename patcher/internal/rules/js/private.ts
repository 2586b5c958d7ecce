// All that the guard and the plugin read of DSH, cordis and Node without their
// promise to keep it. Each part says what happens when it stops matching.

type RetryFiveContext = import('@deepseek-ai/cordis').Context

/** Which step of which turn an agent is at. Both count from 1. */
type RetryFiveAt = { turn?: number, step?: number }

const retryFivePrivate = {
  /** Where an agent is, for the patch, which has no event that tells it. Otherwise no reply is doubted, and the behaviour test fails. */
  at(agent: object): RetryFiveAt {
    return (agent as { phase?: RetryFiveAt }).phase ?? {}
  },

  /** Whether a provider's adapter is one of DSH's own two. Minified, pi-ai's is known by its methods. Otherwise more local faults are retried. */
  isOwnAdapter(ctx: RetryFiveContext, provider: string): boolean {
    const llm = ctx.get('llm') as { adapters?: Map<string, { adapter?: object }> } | undefined
    const adapter = llm?.adapters?.get?.(provider)?.adapter ?? {}
    return /^(PiAi|DeepSeek)Adapter$/.test(adapter.constructor?.name) || ('profileOf' in adapter && 'modelOf' in adapter)
  },

  /** Whether fetch is Node's own, over dispatchers that queue nothing. Otherwise more local faults are retried. */
  fetchShows(): boolean {
    return String(globalThis.fetch).includes('internal/deps/undici') && [1, 2].every(version => {
      const dispatcher = Reflect.get(globalThis, Symbol.for(`undici.globalDispatcher.${version}`))
      return !dispatcher || (/^(Agent|Dispatcher1Wrapper)$/.test(dispatcher.constructor?.name)
        && dispatcher.dispatch === dispatcher.constructor.prototype.dispatch
        && !Object.getOwnPropertySymbols(dispatcher).some(key => dispatcher[key]?.connections))
    })
  },

  /** Whether pi-ai failed to renew a sign-in, which it does for several attempts at once. Otherwise those that only waited are not retried. */
  isRenewal({ message }: RetryFiveFailure): boolean {
    return String(message).startsWith('OAuth refresh failed')
  },

  /** Whether a call came by OpenAI Responses, whose two ids pi-ai joins. Otherwise a whole call with faulty deltas is taken for a cut one. */
  isSentTwice(callId: string): boolean {
    return callId.includes('|')
  },

  /** Whether an agent's loop has the patch. Otherwise the plugin learns it at the first failure. */
  isPatched(agent: object): boolean {
    return String(agent.constructor).includes('retryFive')
  },

  /** The listeners that the plugins of a name have for an event. Otherwise the plugin does nothing, and warns. */
  hooks(ctx: RetryFiveContext, event: 'agent/request' | 'agent/request-error', plugin: string) {
    return ctx.events?._hooks?.[event]?.filter(hook => hook.ctx.fiber.name === plugin) ?? []
  },

  /** Changes the payload that later listeners get, and says whether that worked. Otherwise the plugin retries nothing, and warns. */
  change(payload: object, changes: object): boolean {
    return Object.entries(changes).every(([key, value]) => Reflect.set(payload, key, value))
  },
}
