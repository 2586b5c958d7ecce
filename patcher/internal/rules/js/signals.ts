// How the patched packages reach the program, which lies in the loop's module or in a plugin.
// Copies of other releases use these names too, so they never change.

/** The event by which a patched llm-retry is asked alone. */
export const RETRY_EVENT = 'dsh-retry-five/retry' as 'agent/request-error'

/** The diagnostics channel that gets an agent. If its loop is patched, that starts the program. */
export const AGENT_CHANNEL = 'dsh-retry-five/agent'

/** The diagnostics channel that gets a patched pi-ai's progress. */
export const PROGRESS_CHANNEL = 'dsh-retry-five'

/** How far an attempt has got: into a patched pi-ai, or to where that sends by some protocol. */
export type Progress = { preparing: true } | { sendsBy: string }

export const channels = process.getBuiltinModule('node:diagnostics_channel')
