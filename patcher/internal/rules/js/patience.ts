// The patience that a user has set, and the failures that it applies to.

/** Returns the path of the file in DSH's home, if this release tells where that is. */
function retryFivePatienceFile(ctx: RetryFiveContext): string | undefined {
  return retryFiveTry(() => ctx.get('dshHomePath')('retry-five.json'))
}

/** Returns the minutes that are set now, or 0 if the file is missing or wrong. */
function retryFivePatience(ctx: RetryFiveContext): number {
  const minutes = retryFiveTry(() => {
    const bytes = process.getBuiltinModule('node:fs').readFileSync(retryFivePatienceFile(ctx) ?? '')
    return JSON.parse(new TextDecoder().decode(bytes)).patienceMinutes
  })
  return Number.isInteger(minutes) && minutes >= 1 && minutes <= 120 ? minutes : 0
}

/** Whether waiting may mend a failure, given the HTTP status that the wire showed, if any. */
function retryFiveMayPass(failure: RetryFiveFailure, seenStatus: number | undefined): boolean {
  const status = seenStatus || retryFiveStatus(failure) || 0
  const lasting = /QUOTA|_(RESPONSE|REPLY|CONTENT|REFUSED)$|^(AUTH|FORBIDDEN|CONTEXT_WINDOW_EXCEEDED|INVALID_TOOL_ARGUMENTS)$/
  // An error that comes with HTTP 200 has no code of its own.
  const said = /(余额|额度)(不足|已?用[尽完])|insufficient.(quota|balance|credit)|exceeded your current quota|(invalid|incorrect).api.key/i
  if (lasting.test(failure.code) || said.test(failure.message)) return false
  return status < 400 || status >= 500 || status === 408 || status === 429
}
