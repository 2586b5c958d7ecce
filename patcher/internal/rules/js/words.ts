// What the wire knows of a failure, and adapters do not say. One is the provider's own words
// when it sends an error as JSON with HTTP 200, where they look only for a stream. The other
// is the system's code for a connection that fails.

import type { Failure } from './dsh.ts'
import { maybe } from './maybe.ts'
import type { Asked, Wire } from './wire.ts'

/** Takes a piece of the answer to a request. It comes once for each time that this module is mounted. */
export function hear(asked: Asked | undefined, { headers }: { headers: unknown[] }, chunk: Uint8Array): void {
  if (!asked?.own || !asked.wire.body || asked.heard === chunk) return
  asked.heard = chunk
  asked.wire.headers = headers
  const short = asked.wire.body.length + chunk.length <= 4096
  const body = short ? Buffer.concat([asked.wire.body, chunk]) : undefined
  asked.wire.body = body && /^\s*(\{|$)/.test(body.toString()) ? body : undefined
}

/** Returns the keys among a request's headers, longest first. A short one could be any word. */
function keysOf(headers: unknown[]): string[] {
  return headers
    .filter((_, i) => i % 2 === 1 && /auth|key|token|secret/i.test(String(headers[i - 1])))
    .map(value => String(value).trim().replace(/^(Bearer|Basic|Token) +/i, ''))
    .filter(key => key.length >= 8)
    .sort((one, other) => other.length - one.length)
}

/** Returns the message of a body that is a JSON error, without the request's keys. */
export function wordsOf({ body, headers = [] }: Wire): string | undefined {
  const { error, message, msg } = maybe(() => JSON.parse(new TextDecoder().decode(body))) ?? {}
  const words = [error?.message, error, message, msg].find(text => typeof text === 'string' && text.trim() !== '')
  return words && maybe(() => keysOf(headers).reduce((text, key) => text.replaceAll(key, '***'), words))
}

/** Returns the system's code for an error, such as ENOTFOUND. An abort has none: its reason is the caller's. */
export function codeOf(error: unknown): string | undefined {
  const { name, code } = Object(error)
  return /^[A-Z][A-Z\d_/]+$/.test(code) && name !== 'AbortError' && name !== 'TimeoutReason' ? code : undefined
}

/** Returns a failure's message, and then the system's code if there is one that it does not name. */
export function withCode({ message }: Failure, { code }: Wire): string {
  return code && message && !String(message).includes(code) ? `${message} (${code})` : message
}
