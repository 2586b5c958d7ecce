// The waits of docs/behaviour.md, as checks on one step of a turn with retries on.

import { CAP, POLICIES } from './script.mjs'

/** What patience does not wait for. */
const IMPATIENT = [401, 402, 404, 413, 'MALFORMED_RESPONSE', 'INVALID_TOOL_ARGUMENTS']

/** Returns the least and the most that a server's hint makes a wait. */
function hinted(asked, longest, lastChance, jitter) {
  const limit = lastChance && asked <= 60_000 ? Math.max(longest, 60_000) : longest
  if (asked > limit) return [limit * (1 - jitter), limit]
  return [asked, Math.min(asked * (1 + jitter), limit)]
}

/** Returns the least and the most of a logged wait, and what asks for it: the longest of three. */
function rangeOf({ after, code }, requests, fates, { policy, patience }) {
  const { spare, reply: { status, headers = {} } } = requests[after - 1]
  const n = requests.slice(0, after).filter(request => request.spare === spare).length
  const inHand = fates.slice(0, after).some(({ failure }) => !failure)
  const own = POLICIES[policy]?.backoff ?? {}
  const jitter = Math.min(0.1, own.jitterRatio ?? 1)
  const { initialDelayMs = 0, maxDelayMs = 0 } = inHand ? {} : own
  const longest = Math.max(maxDelayMs, 10_000)
  const doubled = Math.min(Math.max(initialDelayMs, 500) * 2 ** (n - 1), longest)
  const asked = Number(headers['retry-after-ms'] ?? (headers['retry-after'] ?? 0) * 1000)
  const lastChance = !inHand && after + 1 === CAP && requests[after].spare === spare
  // Patience leaves the first wait as it is.
  const patient = patience && !inHand && !IMPATIENT.includes(status) && !IMPATIENT.includes(code)
    ? [0, 5000, ...[0.1, 0.3, 0.6].map(share => share * patience * 60_000)][n - 1]
    : 0
  const ranges = Object.entries({
    doubling: [doubled * (1 - jitter), doubled * (1 + jitter)],
    hint: hinted(asked, longest, lastChance, jitter),
    patience: [patient, patient * (1 + jitter)],
  })
  const [least, most] = [0, 1].map(end => Math.round(Math.max(...ranges.map(([, range]) => range[end]))))
  return { least, most, by: ranges.filter(([, range]) => range[1] > least - 1).map(([name]) => name).join(' and ') }
}

/** Lists a step's waits, each as its `delayMs` and its range. The step must have made the request after each. */
export const waitsOf = ({ retries, requests }, fates, script) =>
  retries.map(retry => ({ ...retry, ...rangeOf(retry, requests, fates, script) }))

/**
 * Between two requests to one provider there is one wait, logged with its number and its cause.
 * A switch needs none, and a compaction gets none.
 */
export function* waits(step, fates, script) {
  const { retries, requests, compacted } = step
  const switched = requests.findIndex(({ spare }) => spare)
  const due = [...requests.keys()].slice(1).filter(after => after !== switched && after !== compacted)
  const logged = retries.map(({ after }) => after).filter(after => after !== switched)
  if (String(logged) !== String(due)) return yield `it waited after the requests [${logged}], want [${due}]`
  for (const { after, number, code, delayMs, least, most } of waitsOf(step, fates, script)) {
    const { failure } = fates[after - 1]
    if (!failure !== (code === 'DOUBTFUL_REPLY')) yield `a ${failure ? 'failure' : 'doubt'} was logged as ${code}`
    const n = retries.filter(retry => retry.after <= after && requests[retry.after - 1].spare === requests[after - 1].spare).length
    if (number !== n) yield `retry ${n} was logged as number ${number}`
    if (Math.round(delayMs) < least || Math.round(delayMs) > most) yield `wait ${after} was ${delayMs} ms, want ${least} to ${most}`
  }
}
