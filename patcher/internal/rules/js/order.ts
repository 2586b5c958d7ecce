// Keeps our listeners first or last among those of an event. Plugins start in no fixed order.

import type { Context } from './dsh.ts'
import { maybe } from './maybe.ts'
import { peek } from './private.ts'

/**
 * Calls each of `mounts`, which adds a listener to llm/stream or agent/request-error and returns what removes it.
 * Returns the function that adds them anew, if another plugin has added one meanwhile.
 */
export function keepOrder(ctx: Context, mounts: (() => () => unknown)[]): () => void {
  let mounted = mounts.map(maybe)
  let moved = false
  maybe(() => peek.onListener(ctx, event => { moved ||= event === 'llm/stream' || event === 'agent/request-error' }))

  return () => {
    if (!moved) return
    for (const unmount of mounted) maybe(() => unmount?.())
    mounted = mounts.map(maybe)
    moved = false
  }
}
