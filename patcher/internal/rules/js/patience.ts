// The patience that a user has set, and the failures that it applies to.

import type { Context, Failure } from './dsh.ts'
import { maybe } from './maybe.ts'
import { statusOf } from './origin.ts'

/** Returns the path of the file in DSH's home, if this release tells where that is. */
export function patienceFile(ctx: Context): string | undefined {
  return maybe(() => ctx.get('dshHomePath')('retry-five.json'))
}

/** Returns the minutes that are set now, or 0 if the file is missing or wrong. */
export function patienceOf(ctx: Context): number {
  const minutes = maybe(() => {
    const bytes = process.getBuiltinModule('node:fs').readFileSync(patienceFile(ctx) ?? '')
    return JSON.parse(new TextDecoder().decode(bytes)).patienceMinutes
  })
  return Number.isInteger(minutes) && minutes >= 1 && minutes <= 120 ? minutes : 0
}

/** Whether waiting may mend a failure, given the HTTP status that the wire showed, if any. */
export function mayPass(failure: Failure, seenStatus: number | undefined): boolean {
  const status = seenStatus || statusOf(failure) || 0
  const lasting =
    /QUOTA|_(RESPONSE|REPLY|CONTENT|REFUSED)$|^(AUTH|FORBIDDEN|CONTEXT_WINDOW_EXCEEDED|INVALID_TOOL_ARGUMENTS)$/
  // An error that comes with HTTP 200 has no code of its own.
  const said =
    /(余额|额度)(不足|已?用[尽完])|insufficient.(quota|balance|credit)|exceeded your current quota|(invalid|incorrect).api.key/i
  if (lasting.test(failure.code) || said.test(failure.message)) return false
  return status < 400 || status >= 500 || status === 408 || status === 429
}
