// Some replies stand only as they are mended: a call gets a name or an id, arguments that hold no value become {},
// and a garbled token count is left out. To learn what must come of that, unpatched DSH gets them so.

import { NAMES } from './script.mjs'

/** The name that docs/behaviour.md gives. */
export const UNNAMED = 'unnamed_tool'

/** How an id begins that stands for one of ours. */
export const GIVEN = 'given-'

/** A call's own id, or '' if it has none. pi-ai joins two for Responses, and spells out one that was not sent. */
export const ownId = id => String(id).split('|')[0].replace(/^(undefined|null)$/, '')

const isText = value => typeof value === 'string'

/** Whether a call's arguments are a way to write none, and were not cut. */
export const holdsNoValue = text =>
  /^"?(null|None|[\s[\]{}"\\]*)"?$/.test(text) && text.split(/[[{]/).length <= text.split(/[\]}]/).length

/** Whether a chunk holds a part of the wrong type. An id may be missing. */
export function isMistyped(chunk) {
  const { type, text, id, arguments: whole, argumentsDelta } = chunk.block ?? chunk
  if (/^(text|reasoning)/.test(type)) return !isText(text)
  return type.startsWith('tool-call') && !(isText(id ?? '') && isText(whole ?? argumentsDelta))
}

/** The calls in some chunks as DSH would assemble them, by index. One that is `bare` has only begun. */
function callsIn(chunks) {
  const calls = new Map()
  for (const { type, blockType, index, block, id, name, argumentsDelta } of chunks) {
    const before = calls.get(index)
    if (before?.ended) continue
    if (blockType === 'tool-call') calls.set(index, before ?? { bare: true, arguments: '' })
    if (type === 'tool-call-delta') calls.set(index, { id, name: name || before?.name, arguments: (before?.arguments ?? '') + argumentsDelta })
    if (block?.type === 'tool-call') calls.set(index, { ...block, streamed: before?.arguments, ended: true })
  }
  return calls
}

/** Whether two calls are one that came twice. */
export const areTwins = (a, b) => a.id === b.id && String(a.id).split('|').some(ownId) && a.name === b.name && a.arguments === b.arguments

/** Returns the id that each call goes on with, by index. A twin keeps its id, since that is not mended. */
function idsFor(calls, step) {
  const before = []
  return new Map([...calls].map(([index, call]) => {
    const twin = before.find(other => areTwins(other.call, call))
    const repeated = before.some(other => ownId(other.call.id) === ownId(call.id))
    const lacks = isText(call.id ?? '') && (repeated || ownId(call.id) === '')
    const id = lacks ? twin?.id ?? String(call.id).replace(/^[^|]*/, `${GIVEN}${step}-${index}`) : call.id
    before.push({ call, id })
    return [index, id]
  }))
}

/** Returns an adapter's chunks for the reply in a step, mended. */
export function mended(chunks, step) {
  const calls = callsIn(chunks)
  const ids = idsFor(calls, step)
  const named = name => NAMES.includes(name) ? name : UNNAMED
  function whole(index, { name, arguments: args }) {
    const empty = args !== '' && [args, calls.get(index).streamed ?? ''].every(holdsNoValue)
    return { type: 'tool-call', id: ids.get(index), name: named(name), arguments: empty ? '{}' : args }
  }
  return chunks.flatMap(chunk => {
    const { type, index, block, usage } = chunk
    // Only replies that are billed at a few tokens are damaged, so no count that decides a fate is lost here.
    if (usage && !/^\[\d+(,\d+)*\]$/.test(JSON.stringify(Object.values(usage)))) return []
    if (isMistyped(chunk)) return chunk
    if (block?.type === 'tool-call') return { ...chunk, block: { ...block, ...whole(index, block) } }
    if (type === 'tool-call-delta') return { ...chunk, id: ids.get(index), ...'name' in chunk && { name: named(chunk.name) } }
    if (type !== 'finish') return chunk
    const bare = [...calls].filter(([, call]) => call.bare)
    return [...bare.map(([index, call]) => ({ type: 'block-end', index, block: whole(index, call) })), chunk]
  })
}
