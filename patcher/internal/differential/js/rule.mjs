// The rule of docs/behaviour.md, as checks on one step of a turn with retries on.
// `fates` holds what fate.mjs says of the reply to each of the step's requests.

import { GIVEN, ownId } from './mended.mjs'
import { CAP } from './script.mjs'
import { waits } from './waits.mjs'

export const OVERFLOW = 'CONTEXT_WINDOW_EXCEEDED'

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
 * the ids of the blocks that are `given` one, and arguments, for which the tools' runs speak.
 */
const gist = ({ content, source }, given) => JSON.stringify(
  [content.map((block, i) => given[i] ? { ...block, id: GIVEN } : block), source],
  (key, value) => ['provider', 'arguments'].includes(key) ? undefined : value,
).replace(/_\d{13}_\d+/g, '')

const listed = runs => runs.map(({ name, args }) => name + args).join(' ')

/** The reply that is due stands, as it does with DSH alone, and only its tools run. */
function* outcome({ message, runs, errors, ends, next, ids }, fates) {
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
  const given = fate.message.content.map(({ id }) => String(id).startsWith(GIVEN))
  const [got, want] = [message, fate.message].map(one => gist(one, given))
  if (got !== want) return yield `what stands is not reply ${stands + 1}: ${got}, want ${want}`
  for (const { id } of message.content.filter((_, i) => given[i])) {
    if (!ownId(id) || ids.filter(other => ownId(other) === ownId(id)).length > 1) yield `the call "${id}" has no id of its own`
  }
  if (listed(runs) !== listed(fate.runs)) yield `the tools ran on [${listed(runs)}], want [${listed(fate.runs)}]`
  else if (errors !== fate.errors) yield `the model got ${errors} tool errors, want ${fate.errors}`
  if (ends !== fate.ends) yield `the turn ${ends ?? 'went on'}, and alone it ${fate.ends ?? 'goes on'}`
  if (next?.flaws > fate.flaws) yield 'the calls in the next request have more faults than with DSH alone'
}

/** A retry sends what the first request to that provider did, or the first since a compaction. */
function* history({ requests, compacted = CAP }) {
  for (const some of [requests.slice(0, compacted), requests.slice(compacted)]) {
    const differs = ({ spare, history }) => history !== some.find(first => first.spare === spare).history
    if (some.some(differs)) yield 'a retry had another history'
  }
}

const isBadRequest = ({ reply }) => [400, 422].includes(reply.status)

/**
 * Half an emoji is mended after a 400 or a 422, and in the last attempt. Where the log that goes along holds one,
 * the retry after the first such refusal names no conversation. The last attempt has its name, and so has the next
 * after one that was refused without.
 */
function* halves({ requests }) {
  const [first] = requests
  for (const [i, { cuts, named, spare }] of requests.entries()) {
    const before = requests.slice(0, i)
    const [refused, last] = [before.some(isBadRequest), i + 1 === CAP]
    const mends = refused || last
    if (cuts.some(left => (left === '\ufffd') !== mends)) yield `request ${i + 1} was ${mends ? 'not ' : ''}mended`
    if (spare || i === 0 || !first.named) continue
    const previous = before.at(-1)
    const may = first.log && refused && !last && (previous.named || !previous.reply.status)
    const must = may && previous.log?.holdsHalf && before.every(request => request.named)
    if (named ? must : !may) yield `request ${i + 1} ${named ? 'kept' : 'lost'} its name`
  }
}

/** Returns how many requests had been made when the fourth 413 was to be offered as an overflow, if it was. */
function overflowOf(requests, fates) {
  const at = [...requests.keys()].filter(i => requests[i].reply.status === 413)[3] + 1
  return at < CAP && fates.slice(0, at).every(({ failure }) => failure) ? at : undefined
}

/**
 * A step's fourth 413 is offered once as an overflow, and its summary is asked for once. If that gets a 413 too,
 * so is one of the older half. The log has the provider's error.
 */
function* tooLarge({ number, requests, overflows, summaries, retries, error }, fates) {
  const due = overflowOf(requests, fates) ?? ''
  if (String(overflows) !== String(due)) return yield `an overflow was offered after the requests [${overflows}], want [${due}]`
  const [whole, half] = summaries
  const [asked, want] = [summaries.map(({ after }) => after), whole?.reply.status ? [due, due] : [due]]
  // In the first step there may be nothing to shorten.
  if (String(asked) !== String(want) && (number > 0 || whole)) yield `a summary was asked for after the requests [${asked}], want [${want}]`
  if (half?.history.length > whole?.history.length) yield 'the older half is longer than the whole'
  if ([...retries, error].some(logged => logged?.code === OVERFLOW)) yield 'a failure was logged as an overflow'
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

/**
 * Lists the ways in which a step breaks the rule.
 * @param step With its `number` from 0, the `ids` of all calls in the conversation, and either how it `ends` the turn
 * and with what `error`, or the `next` step's first request.
 * @param alone The same step of the same script with DSH alone, if that got so far.
 */
export const breaches = (step, fates, script, alone) =>
  [outcome, history, halves, tooLarge, failover, waits].flatMap(check => [...check(step, fates, script, alone)])
