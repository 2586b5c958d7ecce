// Says what was wrong with a trial. The words are all the test's own, so they hold nothing of the user's.

import { ANSWER, complaint, PARTIAL } from './replies.mjs'
import { about } from './rows.mjs'

/**
 * @typedef {import('./trial.mjs').Trial} Trial
 *
 * @typedef {object} Verdict
 * @property {boolean} passed For a control: the case can be driven.
 * @property {string} detail What was wrong, besides the count of requests.
 * @property {boolean} [harm] It failed in a way that nothing excuses.
 * @property {{ excess: number[], wrongs: number[] }} [costs] For a layer's case: what it did too often, and how far else it went wrong.
 */

/** Timers count whole milliseconds, and on another clock. */
const TIMER_SLACK_MS = 25

/** @type {(trial: Trial, stopped?: string) => Verdict} `stopped` says why the case did not get to its end. */
export function judge(trial, stopped) {
  const { scenario, control, seen, server } = trial
  const { layer, requests, toolRuns = 0, summaries } = scenario
  if (server.requests.length > trial.seenAtInterrupt) return { passed: false, detail: 'a request was sent after the stop', harm: true }
  const [unheard] = [...trial.needs].find(([, heard]) => !heard) ?? []
  if (unheard) return { passed: false, detail: stopped ?? `this release does not emit ${unheard}` }

  const excess = Object.entries({
    'a tool ran that should not have': trial.toolRuns - toolRuns,
    'it went on retrying': seen - requests,
    'it went on asking for a summary': summaries === undefined ? 0 : server.summaries.length - summaries,
  })
  const [harm] = excess.find(([, count]) => count > 0) ?? []
  const leaked = server.requests.some(body => body.includes(PARTIAL))
  const wrongs = [Math.max(requests - seen, 0), trial.broke, Boolean(stopped), leaked, !ending(trial).next().done].map(Number)
  const costs = layer && { excess: excess.map(([, count]) => Math.max(count, 0)), wrongs }
  if (control && layer) return { passed: !trial.broke, detail: stopped ?? '', costs }

  const detail = stopped ?? [
    ...ending(trial),
    ...control ? [] : waits(trial),
    leaked && 'the text of a failed stream was sent as history',
    trial.attempts.length > requests + 1 && 'it went on retrying',
    trial.toolRuns !== toolRuns && `the tool ran ${trial.toolRuns} times, not ${toolRuns}`,
    summaries !== undefined && server.summaries.length !== summaries && `${server.summaries.length} summaries were asked for, not ${summaries}`,
    scenario.check?.(trial),
  ].filter(problem => typeof problem === 'string').join('; ')
  return { passed: seen === requests && !detail && !harm, detail: detail || (harm ?? ''), harm: !layer && harm !== undefined, costs }
}

/** @type {(trial: Trial) => Generator<string>} */
function* ending(trial) {
  const { ends, quotes, code } = trial.scenario
  if (ends === 'quit') return
  const reason = trial.all('turn/end').at(-1)?.reason
  if (reason?.kind !== ends) return yield `the turn did not end as "${ends}"`

  const turn = trial.events.slice(trial.events.findLastIndex(event => event.type === 'turn/start'))
  const answers = turn.filter(event => event.type === 'assistant/message').map(event => JSON.stringify(event.data.message.content))
  if (ends === 'completed' || ends === 'max-tokens') {
    const last = answers.at(-1) ?? ''
    if (!(trial.scenario.mute || last.includes(ANSWER)) || last.includes(PARTIAL)) yield 'the answer was not the one that the server sent'
  }
  if (ends !== 'error') return

  const { error } = reason
  const { message = error.message, code: lastCode = 'UNKNOWN' } = trial.attempts.at(-1)?.failure ?? {}
  if (answers.length > 0) yield 'an answer was invented'
  // What an adapter says may give way to the server's very words.
  const words = complaint(trial.seen)
  // The system's code may follow, unless a server sent the message.
  const bare = quotes || error.message === message ? error.message : error.message.replace(/ \([A-Z][A-Z\d_/]+\)$/, '')
  if (![message, words].includes(bare) || (quotes && !error.message.includes(words))) yield 'the error lost the last message'
  if (code && error.code !== code) yield `the error's code was not ${code}`
  else if (lastCode !== 'UNKNOWN' && error.code !== lastCode) yield 'the error lost its code'
}

/** @type {(ms: number, want: import('./rows.mjs').Wait) => string | false} */
function misses(ms, want) {
  const [least, most = least] = [want].flat()
  return !(ms >= least && ms <= most) && `was ${Math.round(ms)} ms, not ${[want].flat().join(' to ')}`
}

/** @type {(trial: Trial) => Generator<string>} Checks the waits, and that none was cut short. A busy machine can make any longer. */
function* waits({ scenario, attempts, clock, events }) {
  const { waits: special, summaryWaits, ends } = scenario
  if (summaryWaits && summaryWaits.length !== clock.summaryWaits.length) yield `a summary waited ${clock.summaryWaits.length} times`
  for (const [i, want] of (summaryWaits ?? []).slice(0, clock.summaryWaits.length).entries()) {
    const miss = misses(clock.summaryWaits[i], want)
    if (miss) yield `a summary's wait number ${i + 1} ${miss}`
  }
  if (special === 'any') return
  for (const { number, delayMs = 0, waitedMs = 0 } of attempts) {
    const miss = misses(delayMs, number === 1 ? 0 : special?.[number - 2] ?? about(500 * 2 ** (number - 2)))
    if (miss || waitedMs < delayMs - TIMER_SLACK_MS) return yield `the wait before attempt ${number} ${miss || 'was cut short'}`
  }
  const followed = attempts.filter(({ delayMs }) => delayMs !== undefined).length
  if (ends === 'error' && events.filter(({ type }) => type === 'llm/retry').length > followed) yield 'a retry was logged that never came'
}
