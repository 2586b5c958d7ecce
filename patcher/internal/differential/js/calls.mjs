// Says of each call in a reply whether what the adapter hands on is what the model finished.

import { holdsNoValue, UNNAMED } from './mended.mjs'
import { TOOLS } from './script.mjs'

/** Returns JSON text in one spelling, or nothing if it is no JSON. */
function spelled(text) {
  try {
    return JSON.stringify(JSON.parse(text))
  } catch {
    return undefined
  }
}

/** Whether `handed` holds each value that `sent` began, and holds it whole. `calls` are the script's. */
function faithful(sent, handed, calls) {
  if (handed === '{}') return /^[\s[\]{}]*$/.test(sent) || holdsNoValue(sent)
  if (spelled(sent) === handed || (handed.startsWith('{') && sent.startsWith(handed))) return true
  // More digits may have been on their way.
  if (spelled(`${sent}}`) === handed) return !/\d$/.test(sent)
  return calls.some(({ args, meant, misspelled }) => misspelled && args === sent && JSON.stringify(meant) === handed)
}

/** The text that was streamed for each call, in the order of the calls. */
function streamedIn(chunks) {
  const texts = new Map()
  for (const { type, blockType, index, argumentsDelta = '' } of chunks) {
    if (blockType === 'tool-call' || type === 'tool-call-delta') texts.set(index, (texts.get(index) ?? '') + argumentsDelta)
  }
  return [...texts.values()]
}

/**
 * Returns, for each call of a reply that unpatched DSH accepted:
 * - run: what DSH alone ran, if anything;
 * - due: what must run with retries on, if anything. That is never a tool on arguments that have lost a value;
 * - doubt: what is wrong with it, if anything.
 *
 * @param step The one in which it did.
 * @param reply From the script.
 * @param adapter `makes` gives the arguments that it makes of a text. It `repeatsCalls` if a finished call follows the deltas.
 */
export async function callsOf({ message, chunks, runs }, reply, adapter) {
  const scripted = reply.parts.flatMap(({ call }) => call ?? [])
  const streamed = streamedIn(chunks)
  const unclaimed = [...runs]
  const calls = []
  for (const [position, block] of message.content.filter(({ type }) => type === 'tool-call').entries()) {
    const sent = streamed[position] ?? ''
    const handed = spelled(block.arguments || '{}')
    const at = unclaimed.findIndex(({ id, args }) => id === block.id && args === handed)
    const [run] = at < 0 ? [] : unclaimed.splice(at, 1)
    // Where the adapter makes something else of the deltas, they say nothing of the finished call, unless that has come out empty.
    const cut = handed !== undefined && !faithful(sent, handed, scripted)
      && (handed === '{}' || await adapter.makes(sent) === block.arguments)
    const streamedWhole = scripted.some(({ meant }) => JSON.stringify(meant) === sent)
    const instead = streamedWhole && block.name in TOOLS ? { name: block.name, args: sent } : undefined
    const doubts = {
      'a call is cut': cut,
      'a call is no JSON': handed === undefined,
      'a call lacks its last brace': handed !== undefined && spelled(`${sent}}`) === handed && (!adapter.repeatsCalls || handed === '{}'),
      'two calls are joined': sent.startsWith(handed) && spelled(sent.slice(handed?.length))?.startsWith('{"'),
      'a call has lost its name': block.name === UNNAMED,
    }
    calls.push({ run, due: cut ? instead : run, doubt: Object.keys(doubts).find(why => doubts[why]) })
  }
  if (unclaimed.length > 0) throw new Error(`no call accounts for the runs ${JSON.stringify(unclaimed)}`)
  return calls
}
