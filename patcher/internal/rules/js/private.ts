// All that we read of DSH, cordis and Node without their promise to keep it.
// Each part says what is lost when it stops matching. Callers go through
// `maybe`, so a part that throws costs no more than that.

import type { Context, Failure, LogEvent, Place } from './dsh.ts'
import { maybe } from './maybe.ts'

/** The adapter that serves a provider. */
function adapterOf(ctx: Context, provider: string): any {
  return (ctx.get('llm') as any).adapters.get(provider).adapter
}

/** What an object of undici's holds under a symbol of this name. */
function hidden(owner: any, name: string): any {
  const key = Object.getOwnPropertySymbols(owner).find(({ description }) => description === name)
  return key && owner[key]
}

export const peek = {
  /** Where an agent is. Otherwise agent/pre-step tells it. */
  at(agent: any): Place | undefined {
    const { turn, step, abort: { signal } } = agent.phase
    return turn > 0 && step > 0 && signal ? { turn, step, signal } : undefined
  },

  /** Whether a provider's adapter is one of DSH's own two. Otherwise more local faults are retried. */
  isOwnAdapter(ctx: Context, provider: string): boolean {
    const adapter = adapterOf(ctx, provider)
    // Minified, pi-ai's is known by its methods.
    return /^(PiAi|DeepSeek)Adapter$/.test(adapter.constructor.name)
      || ('profileOf' in adapter && 'modelOf' in adapter)
  },

  /**
   * The idle timeout of DeepSeek's adapter, which comments defeat.
   * Otherwise a stream of comments hangs, as without us.
   */
  idleTimeoutMs(ctx: Context, provider: string): number | undefined {
    const { dependencies, config } = adapterOf(ctx, provider)
    return (dependencies ?? config).options?.().streamIdleTimeoutMs
  },

  /**
   * Whether a provider's adapter may send a conversation's log along, as DeepSeek's does.
   * Otherwise half an emoji in that is not mended.
   */
  sendsLog(ctx: Context, provider: string): boolean {
    const { dependencies, config } = adapterOf(ctx, provider)
    return 'prepareExtensions' in (dependencies ?? config)
  },

  /**
   * Closes a request of Node's or undici's.
   * Otherwise the connection of a hung attempt stays open, and in some Nodes Stop does not end it.
   */
  close(request: any): void {
    if (request.destroy) request.destroy()
    else request.abort(new Error('The request was given up'))
  },

  /**
   * Has undici send no new request over a socket, if that speaks HTTP/2: its pool drops a client that reports this.
   * The streams that are open go on. Closing the session would fail the next request, or with it those streams.
   * Otherwise the retries may all use a dead connection.
   */
  retire(socket: object): void {
    const session = hidden(socket, 'http2Session')
    const client = session && hidden(session, 'client')
    client?.emit('connectionError', hidden(client, 'url'), [client], new Error('The connection may be dead'))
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

  /**
   * Whether pi-ai failed to renew a sign-in, which it does for several attempts at once.
   * Otherwise those that waited are not retried.
   */
  isRenewal({ message }: Failure): boolean {
    return String(message).startsWith('OAuth refresh failed')
  },

  /**
   * Whether a call came by OpenAI Responses, whose two ids pi-ai joins.
   * Otherwise a whole call with faulty deltas looks cut.
   */
  isSentTwice(callId: string): boolean {
    return callId.includes('|')
  },

  /**
   * Whether pi-ai leaves cut JSON unclosed, as in the releases from log format 4.
   * Otherwise some whole Responses calls look cut.
   */
  closesNoCalls(agent: any): boolean {
    return agent.session.header.version >= 4
  },

  /** Whether an agent's loop has the patch. Otherwise the plugin learns of an older patch only at the first failure. */
  isPatched(agent: object): boolean {
    return String(agent.constructor).includes('retryFive')
  },

  /**
   * The listeners that the plugins of a name have for an event.
   * Otherwise listeners ahead of llm-retry get some failures twice.
   */
  hooks(ctx: Context, event: string, plugin: string) {
    return ctx.events._hooks[event as 'agent/request-error']?.filter(hook => hook.ctx.fiber.name === plugin) ?? []
  },

  /** Whether a plugin of this name is running. Otherwise `hooks` tells it. */
  runs(ctx: Context, plugin: string): boolean {
    const active = 2
    return [...ctx.registry.values()]
      .some(({ name, fibers }) => name === plugin && [...fibers].some(({ state }) => state === active))
  },

  /** Calls `then` when a plugin adds a listener. Otherwise middleware that starts after us may escape the guard. */
  onListener(ctx: Context, then: (event: string, plugin: string) => void): void {
    ctx.on('internal/listener', function (event) {
      maybe(() => then(String(event), this.fiber.name))
    }, { global: true })
  },

  /** The events whose messages a request sends, in order. Otherwise a 413 is repaired only if its summary fits. */
  messages(agent: any): LogEvent[] {
    const events = peek.events(agent)
    return agent.session.surface.nodes.map((seq: number) => events[seq])
  },

  /** The compaction service that called llm/stream, from that event's `this`. Otherwise as for `messages`. */
  compaction(llm: any): any {
    // A preset has a compaction of its own, which only the caller's context reaches.
    return llm[Symbol.for('cordis.original')].ctx.get('compaction')
  },

  /** A conversation's log. Otherwise /retries does not count its retries, and half an emoji in it is not seen. */
  events(agent: any): readonly LogEvent[] {
    return agent.session.snapshotEvents?.() ?? agent.session.events
  },
}
