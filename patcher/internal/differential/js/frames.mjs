// Turns a script's reply into the frames of a protocol, and damages them.

import { encode, protocolFor } from '../../selftest/testdata/rows/protocols.mjs'

/** Each text and call comes in three pieces. */
function pieces(text) {
  const letters = [...text]
  const size = Math.ceil(letters.length / 3)
  return [0, 1, 2].map(i => letters.slice(i * size, (i + 1) * size).join('')).filter((piece, i) => piece || i === 0)
}

/** Lists each value within another as [holder, key]. */
const fields = value => typeof value === 'object' && value !== null
  ? Object.keys(value).filter(key => value[key] !== undefined).flatMap(key => [[value, key], ...fields(value[key])])
  : []

const TELLING = /^(content|text|delta|thinking|reasoning_content|arguments|args|partial_json|id|call_id|name)$/

/** Replaces one field. What a reply says is the likelier to be hit. */
function spoil(frames, at, replace) {
  const all = frames.flatMap(fields)
  const telling = all.filter(([, key]) => TELLING.test(key))
  const among = [...all, ...telling, ...telling]
  const [holder, key] = among[at % among.length]
  holder[key] = replace(holder[key])
  return frames
}

const mistyped = was => [7, -1.5, true, '7', {}, { text: was }, [was], [{ type: 'text', text: was }]]
  .filter(value => typeof value !== typeof was || typeof was === 'object')

function damaged(frames, { kind, at, how }, protocol) {
  const i = at % frames.length
  const before = Math.max(i - 1, 0)
  const choose = list => list[how % list.length]
  switch (kind) {
    case 'stream ends early':
    case 'connection breaks': return frames.slice(0, i)
    case 'error frame': return frames.toSpliced(i, choose([0, Infinity]), ...protocol.error({ type: 'api_error', message: 'it broke' }))
    case 'frame lost': return frames.toSpliced(i, 1)
    case 'frame repeated': return frames.toSpliced(i, 0, frames[i])
    case 'frames swapped': return frames.toSpliced(before, 2, ...frames.slice(before, before + 2).toReversed())
    case 'field blank': return spoil(frames, at, () => choose([undefined, null, '']))
    case 'field mistyped': return spoil(frames, at, was => choose(mistyped(was)))
    default: throw new Error(`no such damage: ${kind}`)
  }
}

/** Returns the event stream that a request for url gets. */
export function streamOf({ parts, finish, tokens = 5, damage }, url) {
  const protocol = protocolFor(url, pieces)
  const framesOf = ({ text, reasoning, call }) => {
    if (call) return protocol.call(call)
    return text === undefined ? protocol.reasoning(reasoning) : protocol.text(text)
  }
  const frames = [...protocol.start(), ...parts.flatMap(framesOf), ...protocol.finish(finish, { input: 10, output: tokens })]
  return encode(protocol, damage ? damaged(frames, damage, protocol) : frames)
}
