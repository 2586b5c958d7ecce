// For dsh-agent-loop: starts the program, and hands it each attempt. The program lies here and not in
// llm-retry, which a plugin may replace and a profile's copy may shadow.

import { PATCH } from './copies.ts'
import type { Context, ModelRequest, Stream } from './dsh.ts'
import { maybe } from './maybe.ts'
import { peek } from './private.ts'
import { AGENT_CHANNEL, channels } from './signals.ts'
import { start, type Attempt } from './start.ts'

/** By the loop's plugin, for as long as it lives. */
const started = new WeakMap<object, Attempt>()

function startOnce(ctx: Context): Attempt | undefined {
  const { fiber } = ctx
  if (!started.has(fiber)) {
    ctx.effect(() => () => started.delete(fiber))
    started.set(fiber, start(ctx, PATCH))
  }
  return started.get(fiber)
}

// A conversation may want a summary, or /retries, before its first attempt.
channels.subscribe(AGENT_CHANNEL, (agent: any) => maybe(() => peek.isPatched(agent) && startOnce(agent.loopCtx)))

/** Stands in for the stream of an attempt. */
export function mount(ctx: Context, agent: object, request: ModelRequest, open: () => Stream): Stream {
  const attempt = maybe(() => startOnce(ctx))
  return attempt ? attempt(agent, request, open) : open()
}
