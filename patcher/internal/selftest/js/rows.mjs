// What a row of the table holds, and the usual rows.

import * as act from './actors.mjs'
import { IDLE_TIMEOUT_MS } from './clock.mjs'
import { answer, partial, refuse, stall, start } from './replies.mjs'

/**
 * @typedef {import('./replies.mjs').Reply} Reply
 * @typedef {import('./actors.mjs').Actor} Actor
 * @typedef {number | [number, number]} Wait In ms: exact, or least and most.
 *
 * @typedef {object} Row First what happens, then what must come of it, then how to treat the result.
 * @property {Reply[]} script The server's reply to each request. The last one repeats.
 * @property {Reply[]} [summaryScript] The same for compaction's requests, which are otherwise answered.
 * @property {boolean} [http2] The server speaks HTTP/2.
 * @property {(send: (options?: object) => Promise<Response>, url: string) => Promise<Response>} [fetch] Wraps the SDK's fetch.
 * @property {string} [catalog] One of pi-ai's own providers, for a protocol that a custom one cannot have.
 * @property {(packages: import('./packages.mjs').Packages) => Promise<Partial<Row> | undefined>} [instead] What differs in this release.
 * @property {object} [provider] The provider's settings.
 * @property {{ provider?: string, model?: string, maxTokens?: number }} [route] What the agent asks for, if not the adapter's model.
 * @property {Record<string, string>} [home] The files in DSH's home, by name.
 * @property {boolean} [invariants] False leaves out dsh-invariants, as the shipped app does. It hides some failures.
 * @property {boolean} [realWait] The waits take their real time, not that of the test's clock.
 * @property {number[]} [shorten] Timers of these lengths run out as soon as the server stalls, and never otherwise.
 * @property {boolean} [pluginLast] Our plugin, where that is what is tested, starts after all the others and not before them.
 * @property {Actor} [beforeRetry] Mounts something before llm-retry.
 * @property {Actor} [setUp] Mounts something after llm-retry.
 * @property {object[]} [content] The user's message, if not some text.
 * @property {Actor} [drive] What the user does, if not one turn.
 *
 * @property {number} requests How many requests the server gets.
 * @property {boolean} [unsent] The attempts fail before they reach the server, so they are counted in its place.
 * @property {'error' | 'completed' | 'max-tokens' | 'aborted' | 'quit'} ends How the last turn ends.
 * @property {boolean} [quotes] The error holds the last request's complaint.
 * @property {boolean} [mute] The accepted reply holds no text.
 * @property {string} [code] The error's code.
 * @property {(Wait | undefined)[] | 'any'} [waits] The waits, where they are not 500 doubling.
 * @property {number} [summaries] How many of compaction's requests the server gets.
 * @property {Wait[]} [summaryWaits] All the waits between those.
 * @property {number} [toolRuns]
 * @property {(trial: import('./trial.mjs').Trial) => true | string} [check] Says what else was wrong.
 *
 * @property {boolean} [core] A run that cannot drive this case through pi-ai proves too little to pass.
 * @property {'guard' | 'wire' | 'summary' | 'hang' | 'emoji' | 'patience'} [layer] What it needs beyond the heart. If it fails,
 *   and goes no worse than under the control's stand-in, that layer is missing.
 * @property {boolean} [named] It runs only when it is asked for by name, since it is slow or changes the whole process.
 * @property {'same'} [unpatched] For the control run: the unpatched packages pass this case with no stand-in.
 */

/** @type {(reply: Reply, more?: Partial<Row>) => Row} */
export const failsForEver = (reply, more) => ({ script: [reply], requests: 6, ends: 'error', ...more })

/** @type {(reply: Reply, more?: Partial<Row>) => Row} */
export const refusedForEver = (reply, more) => failsForEver(reply, { quotes: true, ...more })

/** @type {(script: Reply[], more?: Partial<Row>) => Row} */
export const recovers = (script, more) => ({ script: [...script, answer], requests: script.length + 1, ends: 'completed', ...more })

/** @type {(count: number) => Reply[]} */
export const refusals = count => Array(count).fill(refuse(401))

/** @type {(ms: number) => [number, number]} A wait with its jitter. */
export const about = ms => [ms * 0.9, ms * 1.1]

/** @type {(ms: number) => [number, number]} One that a server or the user asks for. */
export const atLeast = ms => [ms, ms * 1.1]

/** @type {[number, number]} One for which a server asks more than the limit. */
export const capped = [9000, 10_000]

export const hasty = { initialDelayMs: 10, maxDelayMs: 20 }
export const patient = { mode: 'normal', backoff: { initialDelayMs: 5000, maxDelayMs: 60_000, jitterRatio: 0 } }
export const unlimited = { mode: 'always', backoff: hasty }

/** @type {(code: string | undefined, more?: Partial<Row>) => Row} Tried once, even under an unlimited policy. */
export const localFault = (code, more) =>
  ({ script: [answer], requests: 0, ends: 'error', code, ...more, provider: { retryPolicy: unlimited, ...more?.provider } })

/** @type {(setUp: Actor, more?: Partial<Row>) => Row} */
export const brokenMiddleware = (setUp, more) => failsForEver(answer, { setUp, layer: 'guard', ...more })

/** @type {(reply: Reply) => Row} */
export const timesOut = reply => failsForEver(reply, { provider: { streamIdleTimeoutMs: IDLE_TIMEOUT_MS }, code: 'TIMEOUT' })

/** @type {(retryPolicy: object) => Row} */
export const underPolicy = retryPolicy => refusedForEver(refuse(503), { provider: { retryPolicy } })

/** @type {(interrupt: Actor, moment: 'request' | 'wait') => Row} */
export const interrupted = (interrupt, moment) => ({
  script: [refuse(503), moment === 'wait' ? refuse(503) : stall(start, partial)],
  drive: act.interrupts(interrupt, moment),
  requests: 2,
  ends: interrupt === act.quit ? 'quit' : 'aborted',
  check: trial => trial.all('llm/retry-started').length < 2 || 'a retry began after the stop',
  unpatched: 'same',
})

/** The shipped app runs without the packages' own checks, which would catch some odd replies. */
export const likeTheApp = { invariants: false, setUp: act.tool() }

/** @type {(broken: Reply) => Row} It is retried, and the saved conversation opens and goes on. */
export const forgotten = broken => recovers([broken, answer], {
  ...likeTheApp,
  setUp: trial => Promise.all([act.tool()(trial), act.persistence(trial)]),
  drive: act.restarts,
  check: trial => trial.attempts[1]?.number === 2 ? act.historySent(trial) : 'the broken call was accepted',
  layer: 'guard',
})

/** @type {(script: Reply[], more?: Partial<Row>) => Row} A doubtful reply is asked for twice more, and then stands. */
export const stands = (script, more) => ({ ...likeTheApp, script, requests: 3, ends: 'completed', check: act.logsDoubt, layer: 'guard', ...more })

/** @type {(broken: Reply) => Row} The call stands, no tool runs, and the model is told. An adapter may refuse the call itself. */
export const toldToModel = broken => stands([broken, broken, broken, answer], {
  requests: 4,
  check: trial => trial.attempts[0]?.failure !== undefined || trial.all('tool/result').length === 1 || 'the model was not told of its broken call',
})
