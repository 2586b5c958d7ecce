// For dsh-llm-retry: lets the program ask it alone, and tells a patched loop of each new agent.

import type { Context, Listener } from './dsh.ts'
import { AGENT_CHANNEL, channels, RETRY_EVENT } from './signals.ts'

/** Takes the plugin's listener, and gives it back. */
export function mount(ctx: Context, listener: Listener): Listener {
  ctx.on(RETRY_EVENT, listener)
  ctx.on('agent/created', payload => void channels.channel(AGENT_CHANNEL).publish(payload?.agent), { global: true })
  return listener
}
