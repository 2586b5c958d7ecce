// How long the waits are, and which failures get patience.

import { tally } from '../js/attempt.ts'
import { mayPass } from '../js/patience.ts'
import { count, newStep } from '../js/step.ts'
import { waitMs } from '../js/waits.ts'
import { table } from './table.mjs'

const waits = waiting => [1, 2, 3, 4, 5].map(number => waitMs({ number, last: number === 5, ...waiting }) / 1000).join(' ')

table(waits, [
  ['by default', {}, '0.5 1 2 4 8'],
  ['shorter ones', { backoff: { initialDelayMs: 10, maxDelayMs: 20 } }, '0.5 1 2 4 8'],
  ['a longer start', { backoff: { initialDelayMs: 2000, maxDelayMs: 4000 } }, '2 4 8 10 10'],
  ['a short hint', { hintMs: 1500 }, '1.5 1.5 2 4 8'],
  ['a hint of a minute', { hintMs: 60_000 }, '10 10 10 10 60'],
  ['a longer hint', { hintMs: 60_001 }, '10 10 10 10 10'],
  ['ten minutes of patience', { patienceMinutes: 10 }, '0.5 5 60 180 360'],
  ['patience and a hint', { patienceMinutes: 1, hintMs: 40_000 }, '10 10 10 18 40'],
  ['patience and longer waits', { patienceMinutes: 1, backoff: { initialDelayMs: 4000, maxDelayMs: 20_000 } }, '4 8 16 20 36'],
])

const range = (waiting, jitter = 0.1) => [0, 1].map(draw => waitMs({ number: 1, ...waiting }, jitter, draw)).join(' to ')

table(range, [
  ['a default wait', { number: 3 }, '1800 to 2200'],
  ['less jitter', { number: 3 }, 0.01, '1980 to 2020'],
  ['a hint', { hintMs: 1000 }, '1000 to 1100'],
  ['a hint just below the default wait', { number: 3, hintMs: 1900 }, '1900 to 2200'],
  ['a hint near its limit', { hintMs: 9500 }, '9500 to 10000'],
  ['a hint at its limit', { hintMs: 10_000 }, '10000 to 10000'],
  ['a hint past its limit', { hintMs: 30_000 }, '9000 to 10000'],
  ['the last hint', { hintMs: 30_000, last: true }, '30000 to 33000'],
  ['the last hint near its limit', { hintMs: 59_000, last: true }, '59000 to 60000'],
  ['patience', { number: 5, patienceMinutes: 10 }, '360000 to 396000'],
  ['a hint, which counts once', { from: 1, number: 3, hintMs: 3000 }, '3150 to 3850'],
])

/** Takes the requests of each attempt, and gives the waits in seconds. */
function afterAttempts(requestCounts, patienceMinutes) {
  let step = newStep('')
  return requestCounts.map(requests => {
    step = count(step, { origin: 'upstream', failure: {}, requests })
    return `${waitMs({ ...step.wait, patienceMinutes }) / 1000}${step.last ? ' last' : ''}`
  }).join(', ')
}

table(afterAttempts, [
  ['one request each', [1, 1, 1, 1, 1], 0, '0.5, 1, 2, 4, 8 last'],
  ['two each', [2, 2], 0, '1.5, 14 last'],
  ['three', [3], 0, '15.5 last'],
  ['three, with patience', [3], 10, '605.5 last'],
  ['two, and then one each', [2, 1, 1, 1], 0, '1.5, 2, 4, 8 last'],
  ['three, and then one each', [3, 1, 1], 10, '605.5 last, 0.5, 0.5 last'],
])

function passes(code, message, wire, read = { finish: {} }) {
  return mayPass(tally({ failure: { code, message } }, read, wire))
}

table(passes, [
  ...[0, 200, 400, 403, 408, 409, 422, 429, 503].map(status => [`status ${status}`, 'PI_AI_ERROR', 'x', { status }, true]),
  ...[401, 402, 404, 413].map(status => [`status ${status}`, 'PI_AI_ERROR', 'x', { status }, false]),
  ...['CONTEXT_WINDOW_EXCEEDED', 'MALFORMED_RESPONSE', 'INVALID_TOOL_ARGUMENTS'].map(code => [code, code, 'x', { status: 200 }, false]),
  ...['QUOTA', 'AUTH', 'EMPTY_RESPONSE', 'CONTENT_REFUSED'].map(code => [code, code, 'x', { status: 200 }, true]),
  ...['You exceeded your current quota', 'Incorrect API key', '账户余额不足'].map(words => [words, 'TRANSPORT', words, { status: 200 }, true]),
  ['a status that only the message has', 'PI_AI_ERROR', '404 no such model', {}, false],
  ['a stream whose error speaks of 404', 'PI_AI_ERROR', '404 upstream died', { status: 200 }, true],
  ['a throw before any adapter ran', 'UPSTREAM_ERROR', 'x', {}, { thrown: 1 }, false],
  ['a throw after a request', 'UPSTREAM_ERROR', 'x', { sent: true }, { thrown: 1 }, true],
  ['a throw after a chunk', 'UPSTREAM_ERROR', 'x', {}, { thrown: 1, begun: true }, true],
])
