// Says what a reply is, in the terms of docs/behaviour.md, from what unpatched
// DSH did with it. Nothing here comes from the injected code.

import { MAX_TOKENS } from './script.mjs'

/** Whether text begins a JSON object and never ends it. */
function leftOpen(text) {
  if (!text.trimStart().startsWith('{')) return false
  let rest = text.replace(/\\./gs, '').replace(/"[^"]*"/g, '').replace(/".*/s, '')
  for (let before; before !== rest;) [before, rest] = [rest, rest.replace(/(?!^)[[{][^[\]{}]*[\]}]/, '')]
  return !/^\s*\{[^[\]{}]*\}/.test(rest)
}

function isJSON(text) {
  try {
    JSON.parse(text)
    return true
  } catch {
    return false
  }
}

/** Gives each call of an accepted reply what was streamed for it, and what the tool got if it ran. */
function callsOf({ message, chunks, runs }, reply) {
  const streamed = new Map()
  for (const { type, index, argumentsDelta } of chunks) {
    if (type === 'tool-call-delta') streamed.set(index, (streamed.get(index) ?? '') + argumentsDelta)
  }
  const indexes = [...new Set(chunks.filter(({ type, blockType }) => blockType === 'tool-call' || type === 'tool-call-delta').map(({ index }) => index))]
  const meant = reply.parts.flatMap(({ call }) => call ? JSON.stringify(call.meant) : [])
  const unclaimed = [...runs]
  return message.content.filter(({ type }) => type === 'tool-call').map(({ id, name, arguments: args }, position) => {
    const text = streamed.get(indexes[position]) ?? ''
    const at = unclaimed.findIndex(run => run.id === id && isJSON(args) && run.args === JSON.stringify(JSON.parse(args)))
    const ran = at < 0 ? undefined : unclaimed.splice(at, 1)[0].args
    const whole = meant.includes(args)
    // Responses sends the arguments twice. Where the two differ, the deltas do not show whether the finished call was cut.
    const twice = String(id).includes('|') && !reply.parts.some(({ call }) => call?.args === text)
    const cut = leftOpen(text) && !whole && !twice
    // Deltas that lack only punctuation, or the end of `true`, look like a cut call that was closed.
    // So does what an adapter makes of other bad JSON.
    const mayBeCut = whole ? leftOpen(text) && args.startsWith(text) && !/[\p{L}\p{N}]/u.test(args.slice(text.length).replace(/^r?u?e\}$/, '')) : text !== '' && !isJSON(text)
    return { id, name, ran, cut, mayBeCut, merged: meant.length > 1 && text === meant.join('') }
  })
}

/**
 * Returns { failure }, with the reason, or else:
 * - message, and ends: what DSH keeps of the reply, and how it ends the turn if it does;
 * - mustRun, mayRun: the arguments that tools get;
 * - doubt: why it is not beyond doubt, if it is not;
 * - spoiledLater: why a later release would not open the log, if it would not;
 * - sound: the script has nothing wrong with it;
 * - final: it must not be asked for again.
 *
 * @param reply From the script.
 * @param turn One in which unpatched DSH got the reply as the last of its step.
 * @param number That step's, from 0.
 */
export function fateOf(reply, turn, number) {
  const step = turn.steps[number]
  if (!step?.message) return { failure: `DSH alone fails with ${turn.end?.error?.message}` }
  if (turn.spoiled) return { failure: `it spoils the log: ${turn.spoiled}` }
  const finish = step.chunks.find(({ type }) => type === 'finish')?.reason.kind
  if (!finish) return { failure: 'it has no finish frame' }

  const { content } = step.message
  const calls = callsOf(step, reply)
  if (calls.some(({ name }) => !name || typeof name !== 'string')) return { failure: 'a call has no name' }

  const tokens = step.chunks.findLast(({ type }) => type === 'usage')?.usage.outputTokens
  const text = content.filter(({ type }) => type === 'text').map(block => block.text).join('')
  const reasoned = content.some(({ type }) => type === 'reasoning') || (reply.tokens > 0 && tokens === reply.tokens)
  const blank = calls.length === 0 && text.trim() === ''
  if (blank && number === 0 && !reasoned && finish !== 'max-tokens') return { failure: 'it is blank in the first step' }

  const doubts = finish === 'max-tokens'
    ? { 'nothing, then length': blank && !reasoned && !step.chunks.some(({ blockType }) => blockType === 'tool-call') }
    : {
      'no answer': blank,
      'a call is announced': calls.length === 0 && finish === 'tool-calls',
      'a call is markup': calls.length === 0 && text.endsWith('</｜DSML｜tool_calls>') && text.includes('<｜DSML｜tool_calls>'),
      'a call is cut': calls.some(({ cut }) => cut),
      'two calls are merged': calls.some(({ merged }) => merged),
    }
  const ran = calls.filter(call => call.ran !== undefined && !call.cut)
  return {
    message: step.message,
    ends: number === turn.steps.length - 1 ? turn.end.kind : undefined,
    mustRun: ran.filter(({ mayBeCut }) => !mayBeCut).map(call => call.ran),
    mayRun: ran.map(call => call.ran),
    doubt: Object.keys(doubts).find(why => doubts[why]),
    spoiledLater: turn.spoiledLater,
    sound: reply.sound,
    final: reply.sound || tokens >= MAX_TOKENS,
  }
}
