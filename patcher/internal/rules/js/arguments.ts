// Judges a tool call's arguments. Older pi-ai closes cut JSON unasked and later
// pi-ai puts {} in its place, so only what was streamed shows that it was cut.

import { maybe } from './maybe.ts'
import { peek } from './private.ts'

/**
 * A `broken` call must not run. One that is `unsure` may have lost something, but all its values are whole.
 * An `empty` one has no arguments, however it spells that, and runs on {}.
 */
type Flaw = 'broken' | 'unsure' | 'empty'

function parses(json: string): boolean {
  return maybe(() => JSON.parse(json)) !== undefined
}

/**
 * Returns a text's first JSON value with its strings emptied, since adapters mend those, the text after it, and
 * whether the text ends inside it.
 */
function scan(text: string): { bare: string, rest: string, cut: boolean } {
  let bare = '', depth = 0, quoted = false, at = 0
  while (at < text.length) {
    const char = text.charAt(at++)
    if (char === '"') quoted = !quoted
    if (char === '"' || !quoted) bare += char
    if (quoted && char === '\\') at++
    if (!quoted && '{['.includes(char)) depth++
    if (!quoted && '}]'.includes(char) && --depth === 0) break
  }
  return { bare, rest: text.slice(at), cut: quoted || depth > 0 }
}

/** Returns the letters, digits, signs and opening brackets of some JSON, however it spells its escapes and numbers. */
function letters(json: string): string {
  const unescaped = (_: string, code?: string) => code?.length === 4 ? String.fromCharCode(parseInt(code, 16)) : ''
  return json
    .replace(/\\(?:u([\da-f]{0,4})|[\\nrtbf])/gi, unescaped)
    .replace(/\d+(\.\d+)?(e[+-]?\d+)?/gi, number => String(Number(number)))
    .replace(/[^\p{L}\p{N}\p{S}\p{Ps}]/gu, '')
}

/** Whether a finished call holds what no delta did, and so was sent whole. */
function holdsMore(finished: string, streamed: string, bare: string): boolean {
  // Closing a cut call adds no letter, but for the end of a literal.
  const cutInLiteral = /[a-z]$/.test(bare)
  const held = cutInLiteral ? finished.replace(/(true|false|null)[\]}]+$/, '') : finished
  return !letters(streamed).startsWith(letters(held))
}

/** Whether a text holds only brackets, quotes and words for nothing. */
function holdsNoValue(text: string): boolean {
  return text.length < 100 && /^(null|none|undefined)*$/i.test(text.replace(/[\s{}[\]()"'\\]/g, ''))
}

/**
 * Says what is wrong with a call, from its deltas and what the adapter finished it as.
 * If its tool `takesNothing`, no text that came whole can have lost a value.
 */
export function flawOf(
  agent: object,
  id: string,
  streamed: string,
  finished: string,
  takesNothing = false,
): Flaw | undefined {
  if (/^(\{\s*\})?$/.test(streamed.trim())) return undefined
  const damage = damageOf(agent, id, streamed, finished)
  if (streamed.trim() === '{') return damage
  if (holdsNoValue(streamed) && holdsNoValue(finished)) {
    const cut = [streamed, streamed.replaceAll('"', '')].some(text => scan(text).cut)
    // DSH alone runs such a cut call if the adapter empties it. One that was cut after a quote may have lost a value.
    return cut && (finished !== '{}' || /["']/.test(streamed)) ? damage : 'empty'
  }
  return damage === 'broken' && takesNothing && !scan(streamed).cut ? 'empty' : damage
}

function damageOf(agent: object, id: string, streamed: string, finished: string): Flaw | undefined {
  if (streamed.trim() === '{' && finished === '{}') return 'unsure'
  if (finished === '{}') return 'broken'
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
