// Says what a reply is, in the terms of docs/behaviour.md, from the script and
// from what unpatched DSH did with it. Nothing here comes from the injected code.

import { callsOf } from './calls.mjs'
import { areTwins, isMistyped } from './mended.mjs'
import { MARKUP, MAX_TOKENS } from './script.mjs'

/** A text of this many characters is an answer, whatever its finish announces. */
const ANSWER = 400

/**
 * Returns { failure }, with the reason, and with the name of the `exception` if DSH alone accepts the reply. Or else:
 * - message, and ends: what DSH keeps of the reply, and how it ends the turn if it does;
 * - runs: what the tools must run on;
 * - withheld: DSH alone runs another, on arguments that were cut;
 * - errors: how many tool errors the model must get;
 * - flaws: how many faults the calls in DSH's next request have;
 * - doubt: why it is not beyond doubt, if it is not;
 * - final: it ends the asking all the same.
 *
 * @param reply From the script.
 * @param turn One in which unpatched DSH got the reply as the last of its step.
 * @param number That step's, from 0.
 * @param adapter As for callsOf.
 */
export async function fateOf(reply, turn, number, adapter) {
  const step = turn.steps[number]
  if (!step?.message) return { failure: `DSH alone fails with ${turn.end?.error?.message}` }
  const { content } = step.message
  const made = content.filter(({ type }) => type === 'tool-call')
  if (made.some((call, i) => made.slice(0, i).some(other => areTwins(other, call)))) {
    return { failure: 'a call comes twice', exception: 'bad-log' }
  }
  if (turn.spoiled) return { failure: `it spoils the log: ${turn.spoiled}`, exception: step.chunks.some(isMistyped) ? 'bad-log' : undefined }
  const finish = step.chunks.find(({ type }) => type === 'finish')?.reason.kind
  if (!finish) return { failure: 'it has no finish frame', exception: 'no-finish' }

  const calls = await callsOf(step, reply, adapter)
  const tokens = step.chunks.findLast(({ type }) => type === 'usage')?.usage.outputTokens
  const text = content.filter(({ type }) => type === 'text').map(block => block.text).join('')
  const reasoned = content.some(({ type }) => type === 'reasoning') || (reply.tokens > 0 && tokens === reply.tokens)
  const blank = calls.length === 0 && text.trim() === ''
  const atLimit = finish === 'max-tokens'
  if (blank && number === 0 && !reasoned && !atLimit) return { failure: 'it is blank in the first step', exception: 'blank' }

  const nothing = blank && !reasoned && !step.chunks.some(({ blockType }) => blockType === 'tool-call')
  const doubts = {
    'it hit the token limit': atLimit,
    'no answer': blank,
    'a call is announced': calls.length === 0 && finish === 'tool-calls' && text.length < ANSWER,
    'a call is markup': calls.length === 0 && text.endsWith(MARKUP),
  }
  const runs = calls.flatMap(({ due }) => due ?? [])
  return {
    message: step.message,
    ends: number === turn.steps.length - 1 ? turn.end.kind : undefined,
    runs,
    withheld: calls.some(({ run, due }) => run && !due),
    errors: step.errors + step.runs.length - runs.length,
    flaws: turn.steps[number + 1]?.requests[0]?.flaws,
    doubt: Object.keys(doubts).find(why => doubts[why]) ?? calls.find(({ doubt }) => doubt)?.doubt,
    final: tokens >= MAX_TOKENS || (atLimit && !nothing),
  }
}
