// Repairs a 413 where compaction cannot by itself. Its summary's request holds all but the last step, and its own
// instructions. So in a conversation that grew by small steps, that request is too large as well.

import type { Action, Payload } from './dsh.ts'
import { maybe } from './maybe.ts'
import { peek } from './private.ts'

/** The part of DSH's compaction service that summarises the messages from one to another. */
export type Compaction = {
  compactRegion(first: number, last: number, agent: object, signal: AbortSignal): Promise<unknown>
}

/** Has the older half of a conversation summarised, and then asks for a retry. It throws if the summary fails. */
export async function halve(compaction: Compaction | undefined, { agent, signal }: Payload): Promise<Action> {
  const messages = (compaction && maybe(() => peek.messages(agent))) ?? []
  const from = messages[0]?.type === 'system/message' ? 1 : 0
  // Before a reply, each tool call has its result.
  const cuts = messages.flatMap(({ type }, i) => type === 'assistant/message' && i > from ? i : [])
  const first = messages[from]
  const last = messages[(cuts[Math.floor(cuts.length / 2)] ?? 0) - 1]
  if (!compaction || !first || !last) return undefined
  await compaction.compactRegion(first.seq, last.seq, agent, signal)
  return { kind: 'retry' }
}
