// Mends half an emoji. DSH's tools cut text between the two halves, DeepSeek's
// adapter sends the lone one, and the server refuses that conversation for good.

import type { Context, ModelRequest } from './dsh.ts'
import { maybe } from './maybe.ts'
import { peek } from './private.ts'

const HALF = /\p{Surrogate}/gu

/** Whether some plain data holds half an emoji. */
function hasHalf(value: unknown): boolean {
  if (typeof value === 'string') return value.search(HALF) >= 0
  const plain = Array.isArray(value) || (value && Object.getPrototypeOf(value) === Object.prototype)
  return Boolean(plain) && Object.values(value as object).some(hasHalf)
}

/** Returns plain data with every string well-formed. What needs no mending is not copied. */
function wellFormed(value: any): any {
  if (!hasHalf(value)) return value
  if (typeof value === 'string') return value.replace(HALF, '\ufffd')
  if (Array.isArray(value)) return value.map(wellFormed)
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, wellFormed(part)]))
}

/** Returns a well-formed copy of a request that would send half an emoji. The request and the log stay as they are. */
export function mendedCopy(ctx: Context, request: ModelRequest): ModelRequest | undefined {
  const { sessionId, ...anonymous } = request
  // An adapter may add the raw log of the conversation that a request names. That keeps a half after a compaction.
  const logged = maybe(() => peek.sendsLog(ctx, request.provider)
    && hasHalf(peek.events(sessionId && ctx.get('agents')?.get(sessionId))))
  const mended = maybe(() => wellFormed(logged ? anonymous : request))
  return mended === request ? undefined : mended
}
