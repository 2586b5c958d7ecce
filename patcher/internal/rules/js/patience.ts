// The patience that a user has set, and the failures that it applies to.

import type { Context } from './dsh.ts'
import { maybe } from './maybe.ts'
import type { Failed } from './step.ts'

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

/** Whether waiting may mend a failure. Its words never decide that, since a passing fault may have any. */
export function mayPass({ failure, status = 0, unasked }: Failed): boolean {
  return !unasked && ![401, 402, 404, 413].includes(status)
    && !['CONTEXT_WINDOW_EXCEEDED', 'MALFORMED_RESPONSE', 'INVALID_TOOL_ARGUMENTS'].includes(failure.code)
}
