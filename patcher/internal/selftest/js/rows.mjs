// What a row of the table holds, and the usual rows.

import { answer } from './replies.mjs'

/**
 * @typedef {import('./replies.mjs').Reply} Reply
 * @typedef {import('./actors.mjs').Actor} Actor
 *
 * @typedef {object} Row First what happens, then what must come of it, then how to treat the result.
 * @property {Reply[]} script The server's reply to each request. The last one repeats.
 * @property {boolean} [http2] The server speaks HTTP/2.
 * @property {(send: (options?: object) => Promise<Response>, url: string) => Promise<Response>} [fetch] Wraps the SDK's fetch.
 * @property {string} [catalog] One of pi-ai's own providers, for a protocol that a custom one cannot have.
 * @property {(packages: import('./packages.mjs').Packages) => Promise<Partial<Row> | undefined>} [instead] What differs in this release.
 * @property {object} [provider] The provider's settings.
 * @property {{ provider?: string, model?: string, maxTokens?: number }} [route] What the agent asks for, if not the adapter's model.
 * @property {boolean} [invariants] Leave out dsh-invariants, as the shipped app does. It hides some failures.
 * @property {boolean} [realWait] The waits take their real time, not that of the test's clock.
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
 * @property {(number | [number, number] | undefined)[] | 'any'} [waits] The waits in ms, exact or least and most, where they are not 500 doubling.
 * @property {number} [toolRuns]
 * @property {(trial: import('./trial.mjs').Trial) => true | string} [check] Says what else was wrong.
 *
 * @property {boolean} [core] A run that cannot drive this case proves too little to pass.
 * @property {boolean} [named] It runs only when it is asked for by name, since it is slow or changes the whole process.
 * @property {'same' | 'unseen'} [unpatched] For the control run: the unpatched packages pass this case by themselves,
 *   or their loop never offers this failure for a retry. All other cases they pass once a plugin answers "retry".
 */

/** @type {(reply: Reply, more?: Partial<Row>) => Row} */
export const failsForEver = (reply, more) => ({ script: [reply], requests: 6, ends: 'error', ...more })

/** @type {(reply: Reply, more?: Partial<Row>) => Row} */
export const refusedForEver = (reply, more) => failsForEver(reply, { quotes: true, ...more })

/** @type {(script: Reply[], more?: Partial<Row>) => Row} */
export const recovers = (script, more) => ({ script: [...script, answer], requests: script.length + 1, ends: 'completed', ...more })

export const hasty = { initialDelayMs: 10, maxDelayMs: 20 }
export const patient = { mode: 'normal', backoff: { initialDelayMs: 5000, maxDelayMs: 60_000, jitterRatio: 0 } }
export const unlimited = { mode: 'always', backoff: hasty }

/** @type {(code: string | undefined, more?: Partial<Row>) => Row} Tried once, even under an unlimited policy. */
export const localFault = (code, more) =>
  ({ script: [answer], requests: 0, ends: 'error', code, ...more, provider: { retryPolicy: unlimited, ...more?.provider } })
