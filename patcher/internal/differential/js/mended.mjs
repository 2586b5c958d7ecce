// A call that has lost its name stands under another, and a reply with a garbled token count stands without its counts.
// To learn what must come of that, unpatched DSH gets them so.

import { NAMES } from './script.mjs'

/** The name that docs/behaviour.md gives. */
export const UNNAMED = 'unnamed_tool'

export const isNameless = ({ type, name }) => type === 'tool-call' && !NAMES.includes(name)

/** Passes on an adapter's chunks, with a name for each call, and less any garbled counts. */
export async function* mended(chunks) {
  // DSH makes a call with no name of a block of which it hears nothing more.
  const bare = new Set()
  for await (const chunk of chunks) {
    // Only replies that are billed at a few tokens are damaged, so no count that decides a fate is lost here.
    if (chunk.usage && !/^\[\d+(,\d+)*\]$/.test(JSON.stringify(Object.values(chunk.usage)))) continue
    if (chunk.blockType === 'tool-call') bare.add(chunk.index)
    else bare.delete(chunk.index)
    if (chunk.type === 'finish') {
      const block = index => ({ type: 'tool-call', id: `call-${index}`, name: UNNAMED, arguments: '' })
      for (const index of bare) yield { type: 'block-end', index, block: block(index) }
    }
    if (chunk.block && isNameless(chunk.block)) yield { ...chunk, block: { ...chunk.block, name: UNNAMED } }
    else yield 'name' in chunk && !NAMES.includes(chunk.name) ? { ...chunk, name: UNNAMED } : chunk
  }
}
