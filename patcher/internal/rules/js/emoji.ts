// Mends half an emoji. DSH's tools cut text between the two halves, DeepSeek's
// adapter sends the lone one, and the server refuses that conversation for good.

/** Returns plain data with every string well-formed, or the very same value if all were. */
function retryFiveWellFormed(value: unknown): unknown {
  if (typeof value === 'string') return value.replace(/\p{Surrogate}/gu, '\ufffd')
  if (!Array.isArray(value) && (!value || Object.getPrototypeOf(value) !== Object.prototype)) return value
  const before = Object.entries(value as object)
  const after = before.map(([key, part]) => [key, retryFiveWellFormed(part)] as const)
  if (after.every(([, part], i) => Object.is(part, before[i]?.[1]))) return value
  return Array.isArray(value) ? after.map(([, part]) => part) : Object.fromEntries(after)
}

/** Returns a well-formed copy of a request that holds half an emoji. The request itself, and so the log, stay as they are. */
function retryFiveMended(request: RetryFiveRequest): RetryFiveRequest | undefined {
  const mended = retryFiveTry(() => retryFiveWellFormed(request))
  return mended === request ? undefined : mended as RetryFiveRequest | undefined
}
