// The rule of docs/behaviour.md, as checks on one step of a turn with retries on.
// `fates` holds what fate.mjs says of the reply to each of the step's requests.

import { POLICIES } from './script.mjs'

const CAP = 6

/** A message, less what may differ: its own id, the ids that pi-ai makes of the time, and arguments, for which the tool's runs speak. */
const gist = ({ content, source }) => JSON.stringify([content.map(block => ({ ...block, arguments: undefined })), source]).replace(/_\d{13}_\d+/g, '')

/** Whether each of some is among all, as often. */
const within = (some, all) => some.every(one => some.filter(other => other === one).length <= all.filter(other => other === one).length)

/** The step ends with the first reply that DSH can use, or a later one that is beyond doubt, and runs only that reply's tools. */
function* outcome({ message, requests, runs, ends }, fates) {
  const first = fates.findIndex(({ failure }) => !failure)
  if (first < 0) {
    // DSH drops the calls of a reply that hit its token limit, so one that it could not have stored costs nothing.
    const { reply } = requests.at(-1)
    if (ends === 'max-tokens' && runs.length === 0 && reply.parts?.some(({ call }) => call) && /JSON/.test(fates.at(-1).failure)) return
    if (message) yield `a failure was accepted: ${fates.at(-1).failure}`
    else if (fates.length < CAP) yield `a failure was not retried: ${fates.at(-1).failure}`
    if (runs.length > 0 && !message) yield 'a tool ran in a step that failed'
    return
  }
  if (!message) return yield `the step failed, and DSH alone gets through it with reply ${first + 1}`

  const allowed = fates.filter(({ failure, doubt }, i) => i === first || (!failure && !doubt))
  const accepted = allowed.filter(fate => gist(fate.message) === gist(message))
  if (accepted.length === 0) return yield `what stands is neither reply ${first + 1} nor a later one that is beyond doubt: ${gist(message)}`
  // Asking again must be of some use. But a reply that ran into its budget need not displace an earlier one.
  const latest = fates.at(-1)
  if (latest.sound && latest.ends !== 'max-tokens' && !accepted.includes(latest)) yield 'a sound reply was thrown away'
  const ran = runs.map(({ args }) => args)
  if (!accepted.some(({ mustRun, mayRun }) => within(mustRun, ran) && within(ran, mayRun))) {
    yield `the tool ran on [${ran}], want [${accepted[0].mustRun}]`
  }
  if (!accepted.some(fate => fate.ends === ends)) yield `the turn ${ends ?? 'went on'}, and alone it ${accepted[0].ends ?? 'goes on'}`
}

/** A doubt is asked for again, twice at most. Nothing is asked for after a sound reply, or after a failure that follows a doubt. */
function* asking({ retries }, fates) {
  if (fates.length > CAP) yield `${fates.length} requests`
  const first = fates.findIndex(({ failure }) => !failure)
  if (first < 0) return
  const since = fates.slice(first)
  if (since.length > 3) yield `a doubt was asked for ${since.length - 1} more times`
  if (since.slice(0, -1).some(({ failure }) => failure)) yield 'it asked again after a failure that followed a doubt'
  if (since.slice(0, -1).some(({ final }) => final)) yield 'a reply that is sound or used up its budget was asked for again'
  const { doubt, final } = since.at(-1)
  if (doubt && !final && since.length < 3 && fates.length < CAP) yield `a doubt was not asked for again: ${doubt}`
  for (const { after, code } of retries) {
    const { failure } = fates[after - 1]
    if (!failure !== (code === 'DOUBTFUL_REPLY')) yield `a ${failure ? 'failure' : 'doubt'} was logged as ${code}`
  }
}

/** The wait after a failure is the longest of ours, the provider's and the server's hint, up to the longest wait. */
function* waits({ retries, requests }, fates, policy) {
  const { initialDelayMs = 0, maxDelayMs = 0 } = POLICIES[policy]?.backoff ?? {}
  const longest = Math.max(maxDelayMs, 10_000)
  for (const { after, delayMs } of retries) {
    if (fates.slice(0, after).some(({ failure }) => !failure)) {
      if (delayMs > 10_000) yield `it waited ${Math.round(delayMs)} ms with a reply in hand`
      continue
    }
    const { headers = {} } = requests[after - 1].reply
    const hint = Number(headers['retry-after-ms'] ?? (headers['retry-after'] ?? 0) * 1000)
    const backoff = Math.min(Math.max(initialDelayMs, 500) * 2 ** (after - 1), longest)
    const [least, most] = [0.9, 1.1].map(jitter => Math.min(Math.max(backoff * jitter, hint), longest))
    if (delayMs < least || delayMs > most) yield `wait ${after} was ${Math.round(delayMs)} ms, want ${Math.round(least)} to ${Math.round(most)}`
  }
}

/** A reply that only a later release refuses may stand, as it does with DSH alone, or be a failure. This takes it as the step did. */
export const asTakenBy = ({ message, retries }, fates) => fates.map((fate, i) => {
  if (!fate.spoiledLater) return fate
  const retry = retries.find(({ after }) => after === i + 1)
  const stood = retry ? retry.code === 'DOUBTFUL_REPLY' : message && gist(message) === gist(fate.message)
  return stood ? fate : { failure: `it spoils the log for a later release: ${fate.spoiledLater}` }
})

/** Lists the ways in which a step breaks the rule. */
export const breaches = (step, fates, policy) => [...new Set([...outcome(step, fates), ...asking(step, fates), ...waits(step, fates, policy)])]

/** Returns which reply a step that keeps the rule accepted, from 0. */
export const acceptedOf = ({ message }, fates) => fates.findLastIndex(fate => fate.message && gist(fate.message) === gist(message))
