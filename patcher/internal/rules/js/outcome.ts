// From a reply that its adapter calls a success to its outcome. These functions
// read nothing but their arguments.

import type { Failure } from './dsh.ts'
import type { Origin } from './origin.ts'
import type { Reply } from './reply.ts'

/** Why an attempt is not accepted. */
export type Outcome = {
  origin: Origin
  failure: Failure
  /** Asking again would not help, so a kept reply stands at once. */
  final?: boolean
  /** Its Retry-After was seen only at the wire, so DSH alone would not know it. */
  overheard?: boolean
}

/** What is known of a reply's request. */
type Asking = {
  maxTokens?: number | undefined
  /** Whether a blank reply would end the turn with nothing done. */
  firstStep: boolean
  /** Whether the step can make another request. */
  mayAsk: boolean
  /** Whether this step has had a doubtful reply. */
  kept: boolean
}

function sent(origin: Origin, what: string, code: string): Outcome {
  return { origin, failure: { message: `The model sent ${what}`, code } }
}

/** Says what makes a reply useless as it stands, though DSH can take it. */
function doubtOf(kind: string, { calls, flawed, said, thought, text }: Reply): string | undefined {
  // The budget was spent on something, and DSH runs no call of such a reply.
  if (kind === 'max-tokens') return said || thought || calls > 0 ? undefined : 'nothing before its token limit'
  if (calls > 0) return flawed
  if (!said) return thought ? 'reasoning and no answer' : 'an empty reply'
  if (/<\/?[｜|]+DSML[｜|][^<>]*>?$/.test(text.trimEnd().slice(-200))) return 'a tool call as text'
  // A longer text is an answer in itself.
  return kind === 'tool-calls' && text.length < 400 ? 'no tool call, though it announced one' : undefined
}

/** Returns why a reply with this kind of finish must not be taken as it is, or nothing if it is accepted. */
export function outcomeOf(kind: string, reply: Reply, asking: Asking): Outcome | undefined {
  const callsDropped = kind === 'max-tokens' && reply.refused !== 'a part of the wrong type'
  if (reply.refused && !callsDropped) return sent('upstream', reply.refused, 'MALFORMED_RESPONSE')

  // Asked again, such a reply would be cut at the same place, and billed.
  const spent = reply.outputTokens >= (asking.maxTokens ?? Infinity)
  const blank = !reply.said && !reply.thought && reply.calls === 0
  if (blank && asking.firstStep && kind !== 'max-tokens' && !spent) {
    return sent('upstream', 'an empty reply', 'EMPTY_RESPONSE')
  }

  const doubt = doubtOf(kind, reply)
  if (!asking.kept) return doubt && asking.mayAsk && !spent ? sent('doubt', doubt, 'DOUBTFUL_REPLY') : undefined
  // DSH alone would have taken the kept reply, so only one beyond doubt takes its place.
  const worse = doubt ?? (kind === 'max-tokens' ? 'a reply that hit its token limit' : undefined)
  if (worse === undefined) return undefined
  return { ...sent('doubt', worse, 'DOUBTFUL_REPLY'), final: spent || doubt === undefined }
}
