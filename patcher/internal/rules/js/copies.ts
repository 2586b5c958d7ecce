// Which copy of our code is at work. Several may share one DSH: the patch, the
// plugin in the home and the package, each of any age. The first of those is.

import type { Context } from './dsh.ts'
import { maybe } from './maybe.ts'
import { meetOlderPlugins, patchedLoops } from './older.ts'
import { peek } from './private.ts'
import type { seen } from './seen.ts'
import { AGENT_CHANNEL, channels } from './signals.ts'

/** A running copy, as it tells the others of itself. */
export type Copy = { name: string, seen: typeof seen }

/** This copy, as its layers know it. */
export type Running = {
  /** Is aborted when its plugin is switched off. */
  lifetime: AbortSignal
  /** Whether it is the one that deals with this agent's failures. */
  works(agent: object): boolean
  /** Puts its listeners back in their places. */
  reorder(): void
}

export const PATCH = 'patch'

/** The names of the plugin in a home and of the package, in the order in which they take the work. */
const PLUGINS = ['retry-five', 'dsh-retry-five']

/** The event at which each copy adds itself to a list. */
const ROLL_CALL: any = 'dsh-retry-five/copies'

function isPatched(agent: object): boolean {
  if (!patchedLoops.has(agent.constructor)) {
    patchedLoops.set(agent.constructor, Boolean(maybe(() => peek.isPatched(agent))))
    // Beside an unpatched llm-retry, nothing else starts the patch before its first attempt.
    channels.channel(AGENT_CHANNEL).publish(agent)
  }
  return Boolean(patchedLoops.get(agent.constructor))
}

/**
 * Tells the other copies of this one, and returns the function that finds the copy at work. That is `older` if it
 * does not tell of itself. With `expected`, an older plugin counts before it has been seen to work.
 */
export function joinCopies(ctx: Context, own: Copy): (agent: object, expected?: boolean) => Copy | 'older' {
  maybe(() => ctx.on(ROLL_CALL, (copies: Copy[]) => void copies.push(own), { global: true }))
  const firstListener = meetOlderPlugins(ctx, PLUGINS)

  return (agent, expected = false) => {
    const patched = own.name === PATCH || isPatched(agent)
    const copies: Copy[] = []
    maybe(() => ctx.emit(ROLL_CALL, copies))
    copies.push(own)
    const named = (wanted: string) => copies.find(({ name }) => name === wanted)

    const ahead = patched || named(PATCH) ? PATCH : firstListener(expected)
    if (ahead !== undefined) return named(ahead) ?? 'older'
    return PLUGINS.map(named).find(Boolean) ?? own
  }
}
