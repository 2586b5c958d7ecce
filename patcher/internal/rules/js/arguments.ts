// Judges a tool call's arguments. Older pi-ai closes cut JSON unasked and later
// pi-ai puts {} in its place, so only what was streamed shows that it was cut.

import { maybe } from './maybe.ts'
import { peek } from './private.ts'

/** A `broken` call must not run. One that is `unsure` may have lost something, but all its values are whole. */
type Flaw = 'broken' | 'unsure'

function parses(json: string): boolean {
  return maybe(() => JSON.parse(json)) !== undefined
}

/** Returns a text's first JSON value with its strings emptied, since adapters mend those, and the text after it. */
function scan(text: string): { bare: string, rest: string } {
  let bare = '', depth = 0, quoted = false, at = 0
  while (at < text.length) {
    const char = text.charAt(at++)
    if (char === '"') quoted = !quoted
    if (char === '"' || !quoted) bare += char
    if (quoted && char === '\\') at++
    if (!quoted && '{['.includes(char)) depth++
    if (!quoted && '}]'.includes(char) && --depth === 0) break
  }
  return { bare, rest: text.slice(at) }
}

/** Returns the letters and digits of some JSON, however it spells its escapes and numbers. */
function letters(json: string): string {
  const unescaped = (_: string, code?: string) => code?.length === 4 ? String.fromCharCode(parseInt(code, 16)) : ''
  return json
    .replace(/\\(?:u([\da-f]{0,4})|[\\nrtbf])/gi, unescaped)
    .replace(/\d+(\.\d+)?(e[+-]?\d+)?/gi, number => String(Number(number)))
    .replace(/[^\p{L}\p{N}]/gu, '')
}

/** Whether a finished call holds what no delta did, and so was sent whole. */
function holdsMore(finished: string, streamed: string, bare: string): boolean {
  // Closing a cut call adds no letter, but for the end of a literal.
  const cutInLiteral = /[a-z]$/.test(bare)
  const held = cutInLiteral ? finished.replace(/(true|false|null)[\]}]+$/, '') : finished
  return !letters(streamed).startsWith(letters(held))
}

/** Says what is wrong with a call, from its deltas and what the adapter finished it as. */
export function flawOf(agent: object, id: string, streamed: string, finished: string): Flaw | undefined {
  if (streamed.trim() === '') return undefined
  if (streamed.trim() === '{' && finished === '{}') return 'unsure'
  if (finished === '{}') return /^([\s{}[\]]*|null|"")$/.test(streamed.trim()) ? undefined : 'broken'
  if (parses(streamed)) return undefined
  if (!parses(finished)) return 'broken'

  const { bare, rest } = scan(streamed)
  // A number may have had more digits.
  const lacksOnlyItsBrace = !/\d$/.test(bare) && parses(`${bare}}`)
  if (maybe(() => peek.isSentTwice(id))) {
    if (lacksOnlyItsBrace || maybe(() => peek.closesNoCalls(agent))) return undefined
    if (holdsMore(finished, streamed, bare)) return undefined
  }
  if (lacksOnlyItsBrace) return 'unsure'
  if (!parses(bare.replace(/,\s*(?=[\]}])/g, ''))) return 'broken'
  // The adapter took the first object, and the text goes on with another call or more values.
  return /^\s*[{,]\s*"/.test(rest) ? 'unsure' : undefined
}
