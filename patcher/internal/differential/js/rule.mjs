// The rule of docs/behaviour.md, as checks on one step of a turn with retries on.
// `fates` holds what fate.mjs says of the reply to each of the step's requests.

import { POLICIES } from './script.mjs'

export const CAP = 6

/** Returns how many requests the step must make, and which reply must stand, from 0, if any. */
export function dueOf(fates) {
  let kept
  let doubts = 0
  for (const [i, { failure, doubt, final }] of fates.entries()) {
    if (!failure && !doubt) return { requests: i + 1, stands: i }
    if (!failure) {
      kept ??= i
      doubts++
    }
    if (final || doubts === 3 || i + 1 === CAP) return { requests: i + 1, stands: kept }
  }
  return { requests: fates.length + 1, stands: kept }
}

/**
 * A message, less what may differ: its own id, the provider after a failover, the ids that pi-ai makes of the time,
 * and arguments, for which the tools' runs speak.
 */
const gist = ({ content, source }) =>
  JSON.stringify([content, source], (key, value) => ['provider', 'arguments'].includes(key) ? undefined : value).replace(/_\d{13}_\d+/g, '')

const listed = runs => runs.map(({ name, args }) => name + args).join(' ')

/** The reply that is due stands, as it does with DSH alone, and only its tools run. */
function* outcome({ message, runs, errors, ends, next }, fates) {
  const { requests, stands } = dueOf(fates)
  if (fates.length > requests) return yield `it asked again after reply ${requests}`
  if (!message && stands !== undefined) return yield `the step failed, and DSH alone gets through it with reply ${stands + 1}`
  if (fates.length < requests) return yield `it did not ask again after reply ${fates.length}`
  if (stands === undefined) {
    if (message) yield 'a failure was accepted'
    if (runs.length > 0) yield 'a tool ran in a step that failed'
    return
  }
  const fate = fates[stands]
  const [got, want] = [message, fate.message].map(gist)
  if (got !== want) return yield `what stands is not reply ${stands + 1}: ${got}, want ${want}`
  if (listed(runs) !== listed(fate.runs)) yield `the tools ran on [${listed(runs)}], want [${listed(fate.runs)}]`
  else if (errors !== fate.errors) yield `the model got ${errors} tool errors, want ${fate.errors}`
  if (ends !== fate.ends) yield `the turn ${ends ?? 'went on'}, and alone it ${fate.ends ?? 'goes on'}`
  if (next?.unreadable > fate.unreadable) yield 'the next request holds arguments that are no JSON object, and with DSH alone it does not'
}

/** A retry sends what the first request to that provider did. */
function* history({ requests }) {
  if (requests.some(({ spare, body }) => body !== requests.find(first => first.spare === spare).body)) yield 'a retry had another history'
}

/** The spare gets the request that it gets with DSH alone, and the sixth at the latest. It gets none once a reply is in hand. */
function* failover({ requests }, fates, { failover }, alone) {
  if (!failover) return
  const first = requests.findIndex(({ spare }) => spare)
  if (first > 0 && fates.slice(0, first).some(({ failure }) => !failure)) yield 'the spare was asked with a reply in hand'
  for (let i = 1; i < requests.length && fates[i - 1].failure; i++) {
    const due = i + 1 === CAP || alone?.requests[i]?.spare
    if (due !== undefined && requests[i].spare !== due) return yield `request ${i + 1} ${due ? 'did not go' : 'went'} to the spare`
  }
}

/** Returns the least and the most of a provider's nth wait, which follows the last of fates, and may come before a switch. */
function waitOf(n, { headers = {} }, fates, policy, switches) {
  const inHand = fates.some(({ failure }) => !failure)
  const { initialDelayMs = 0, maxDelayMs = 0 } = (!inHand && POLICIES[policy]?.backoff) || {}
  const longest = Math.max(maxDelayMs, 10_000)
  const backoff = Math.min(Math.max(initialDelayMs, 500) * 2 ** (n - 1), longest)
  const asked = Number(headers['retry-after-ms'] ?? (headers['retry-after'] ?? 0) * 1000)
  const lastChance = !inHand && !switches && fates.length + 1 === CAP && asked <= 60_000
  const hint = lastChance ? asked : Math.min(asked, longest)
  return [0.9, 1.1].map(jitter => Math.max(Math.min(backoff * jitter, longest), hint))
}

/** Between two requests to one provider there is one wait, logged with its number and its cause. A switch needs none. */
function* waits({ retries, requests }, fates, { policy }) {
  const switched = requests.findIndex(({ spare }) => spare)
  const due = [...requests.keys()].slice(1).filter(after => after !== switched)
  const logged = retries.map(({ after }) => after).filter(after => after !== switched)
  if (String(logged) !== String(due)) return yield `it waited after the requests [${logged}], want [${due}]`
  for (const { after, number, code, delayMs } of retries) {
    const { spare, reply } = requests[after - 1]
    const { failure } = fates[after - 1]
    if (!failure !== (code === 'DOUBTFUL_REPLY')) yield `a ${failure ? 'failure' : 'doubt'} was logged as ${code}`
    const n = requests.slice(0, after).filter(request => request.spare === spare).length
    if (number !== n) yield `retry ${n} was logged as number ${number}`
    const [least, most] = waitOf(n, reply, fates.slice(0, after), policy, after === switched)
    if (delayMs < least || delayMs > most) yield `wait ${after} was ${delayMs} ms, want ${least} to ${most}`
  }
}

/**
 * Lists the ways in which a step breaks the rule.
 * @param step With how it `ends` the turn, or the `next` step's first request.
 * @param alone The same step of the same script with DSH alone, if that got so far.
 */
export const breaches = (step, fates, script, alone) =>
  [outcome, history, failover, waits].flatMap(check => [...check(step, fates, script, alone)])
