// Says what was wrong with a trial, besides its count of requests. The words
// are all the test's own, so they hold nothing of the user's.

import { ANSWER, complaint, PARTIAL } from './replies.mjs'

/** @typedef {import('./trial.mjs').Trial} Trial */

/** Timers count whole milliseconds, and on another clock. */
const TIMER_SLACK_MS = 25

/**
 * Says what a trial did that costs the user, whatever the release.
 * @param {Trial} trial
 */
export function harm({ scenario, seen, server, seenAtInterrupt, toolRuns }) {
  if (server.requests.length > seenAtInterrupt) return 'a request was sent after the stop'
  if (toolRuns > (scenario.toolRuns ?? 0)) return 'a tool ran that should not have'
  return seen > scenario.requests ? 'it went on retrying' : undefined
}

/** @param {Trial} trial */
export function problems(trial) {
  const { scenario, control } = trial
  if (control && scenario.unpatched === 'unseen') return []
  return [
    ...ending(trial),
    ...control ? [] : waits(trial),
    trial.server.requests.some(body => body.includes(PARTIAL)) && 'the text of a failed stream was sent as history',
    trial.toolRuns !== (scenario.toolRuns ?? 0) && `the tool ran ${trial.toolRuns} times, not ${scenario.toolRuns ?? 0}`,
    scenario.check?.(trial),
  ].filter(problem => typeof problem === 'string')
}

/**
 * @param {Trial} trial
 * @returns {Generator<string>}
 */
function* ending(trial) {
  const { ends, quotes, code } = trial.scenario
  if (ends === 'quit') return
  const reason = trial.all('turn/end').at(-1)?.reason
  if (reason?.kind !== ends) return yield `the turn did not end as "${ends}"`

  const turn = trial.events.slice(trial.events.findLastIndex(event => event.type === 'turn/start'))
  const answers = turn.filter(event => event.type === 'assistant/message').map(event => JSON.stringify(event.data.message.content))
  if (ends === 'completed' || ends === 'max-tokens') {
    if (!(trial.scenario.mute || answers.at(-1)?.includes(ANSWER)) || answers.at(-1)?.includes(PARTIAL)) yield 'the answer was not the one that the server sent'
  }
  if (ends !== 'error') return

  const { error } = reason
  const { message = error.message, code: lastCode = 'UNKNOWN' } = trial.attempts.at(-1)?.failure ?? {}
  if (answers.length > 0) yield 'an answer was invented'
  if (error.message !== message || (quotes && !error.message.includes(complaint(trial.seen)))) yield 'the error lost the last message'
  // Unpatched, a failure with no code of its own is UNKNOWN.
  const expected = trial.control && code === 'UPSTREAM_ERROR' ? 'UNKNOWN' : code
  if (expected && error.code !== expected) yield `the error's code was not ${expected}`
  else if (lastCode !== 'UNKNOWN' && error.code !== lastCode) yield 'the error lost its code'
}

/**
 * Checks the logged waits, and that none was cut short. A busy machine can make any wait longer.
 * @param {Trial} trial
 * @returns {Generator<string>}
 */
function* waits(trial) {
  const { waits: special, ends } = trial.scenario
  if (special === 'any') return
  for (const { number, delayMs, waitedMs = 0 } of trial.attempts) {
    const given = number === 1 ? 0 : special?.[number - 2]
    const usual = 500 * 2 ** (number - 2)
    const [least, most = least] = [given ?? [usual * 0.9, usual * 1.1]].flat()
    if (!((delayMs ?? 0) >= least && (delayMs ?? 0) <= most)) {
      return yield `the wait before attempt ${number} was ${Math.round(delayMs ?? 0)} ms, not ${given === undefined ? `about ${usual}` : [given].flat().join(' to ')}`
    }
    if (waitedMs < (delayMs ?? 0) - TIMER_SLACK_MS) return yield `the wait before attempt ${number} was cut short`
  }
  const followed = trial.attempts.filter(({ delayMs }) => delayMs !== undefined).length
  if (ends === 'error' && trial.all('llm/retry').length > followed) yield 'a retry was logged that never came'
}
