// Mends half an emoji. DSH's tools cut text between the two halves, DeepSeek's
// adapter sends the lone one, and the server refuses that conversation for good.

const retryFiveHalf = /\p{Surrogate}/gu

/** Whether some plain data holds half an emoji. */
function retryFiveHasHalf(value: unknown): boolean {
  if (typeof value === 'string') return value.search(retryFiveHalf) >= 0
  const plain = Array.isArray(value) || (value && Object.getPrototypeOf(value) === Object.prototype)
  return Boolean(plain) && Object.values(value as object).some(retryFiveHasHalf)
}

/** Returns plain data with every string well-formed. What needs no mending is not copied. */
function retryFiveWellFormed(value: any): any {
  if (!retryFiveHasHalf(value)) return value
  if (typeof value === 'string') return value.replace(retryFiveHalf, '\ufffd')
  if (Array.isArray(value)) return value.map(retryFiveWellFormed)
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, retryFiveWellFormed(part)]))
}

/** Returns a well-formed copy of a request that would send half an emoji. The request itself and the log stay as they are. */
function retryFiveMended(ctx: RetryFiveContext, request: RetryFiveRequest): RetryFiveRequest | undefined {
  const { sessionId, ...anonymous } = request
  // An adapter may add the raw log of the conversation that a request names. That keeps a half even after a compaction.
  const logged = retryFiveTry(() => retryFivePrivate.sendsLog(ctx, request.provider)
    && retryFiveHasHalf(retryFivePrivate.events(sessionId && ctx.get('agents')?.get(sessionId))))
  const mended = retryFiveTry(() => retryFiveWellFormed(logged ? anonymous : request))
  return mended === request ? undefined : mended
}
