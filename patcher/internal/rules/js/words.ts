// Keeps the provider's own words when it sends an error as JSON with HTTP 200.
// Adapters look only for a stream there, and report that it ended early.

import { maybe } from './maybe.ts'
import type { Asked, Wire } from './wire.ts'

/** Takes a piece of a request's body. It comes once for each time that this module is mounted. */
export function hear(asked: Asked | undefined, chunk: Uint8Array): void {
  if (!asked?.own || !asked.wire.body || asked.heard === chunk) return
  asked.heard = chunk
  const short = asked.wire.body.length + chunk.length <= 4096
  const body = short ? Buffer.concat([asked.wire.body, chunk]) : undefined
  asked.wire.body = body && /^\s*(\{|$)/.test(body.toString()) ? body : undefined
}

/** Returns the message of a body that is a JSON error. */
export function wordsOf({ body }: Wire): string | undefined {
  const { error, message, msg } = maybe(() => JSON.parse(new TextDecoder().decode(body))) ?? {}
  return [error?.message, error, message, msg].find(words => typeof words === 'string' && words.trim() !== '')
}
