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

/**
 * How an attempt is sent. A copy escapes middleware that serves only the loop's requests, and some relays refuse
 * a request that names no conversation. But an adapter may add the raw log of the one that it names.
 */
export type Form = 'as-is' | 'mended' | 'nameless'

/** Whether a server that refuses half an emoji may answer so. */
export const isRefusal = (status?: number) => status === 400 || status === 422

/** Returns the form of the attempt that follows one of this form, which got this HTTP status. */
export function formAfter(form: Form, status = 0): Form {
  if (form === 'nameless') return status >= 400 ? 'mended' : form
  return isRefusal(status) ? 'nameless' : form
}

/**
 * Returns a well-formed copy of a request, if its form asks for one and it would send half an emoji. The last
 * attempt is mended whatever came before. The request and the log stay as they are.
 */
export function mendedCopy(ctx: Context, request: ModelRequest, { form, last }: { form: Form, last: boolean }) {
  if (form === 'as-is' && !last) return undefined
  const { sessionId, ...nameless } = request
  // The log keeps a half even after a compaction.
  const logged = form === 'nameless' && !last && maybe(() => peek.sendsLog(ctx, request.provider)
    && hasHalf(peek.events(sessionId && ctx.get('agents')?.get(sessionId))))
  const mended: ModelRequest | undefined = maybe(() => wellFormed(logged ? nameless : request))
  return mended === request ? undefined : mended
}
