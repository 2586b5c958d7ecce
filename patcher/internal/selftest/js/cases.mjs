// The table: what a patched DSH must do. Every upstream failure is retried, at
// most 5 times, so a step makes at most 6 requests.

import * as act from './actors.mjs'
import { replyCases } from './cases-replies.mjs'
import { wireCases } from './cases-wire.mjs'
import {
  answer, call, cut, errorFrame, finish, garbage, longAnswer, novelBlock, overflow, page, partial, refuse, reset, silence, stall, start, stream,
  toolCall,
} from './replies.mjs'
import { failsForEver, hasty, localFault, patient, recovers, refusedForEver, unlimited } from './rows.mjs'
import { http2Dispatcher } from './server.mjs'
import { SHIPPED } from './shipped.mjs'
import { IDLE_TIMEOUT_MS } from './trial.mjs'

/**
 * @typedef {import('./harness.mjs').Adapter} Adapter
 * @typedef {import('./replies.mjs').Reply} Reply
 * @typedef {import('./rows.mjs').Row} Row
 * @typedef {Row & { id: string, adapter: Adapter, ours?: boolean }} Case Only the project's own tests run one that is `ours`.
 */

/** @type {(setUp: act.Actor, more?: Partial<Row>) => Row} */
const brokenMiddleware = (setUp, more) => failsForEver(answer, { setUp, unpatched: 'unseen', ...more })

/** @type {(reply: Reply) => Row} */
const timesOut = reply => failsForEver(reply, { provider: { streamIdleTimeoutMs: IDLE_TIMEOUT_MS }, code: 'TIMEOUT' })

/** @type {(retryPolicy: object) => Row} */
const underPolicy = retryPolicy => refusedForEver(refuse(503), { provider: { retryPolicy } })

/** @type {(interrupt: act.Actor, moment: 'request' | 'wait') => Row} */
const interrupted = (interrupt, moment) => ({
  script: [refuse(503), moment === 'wait' ? refuse(503) : stall(start, partial)],
  drive: act.interrupts(interrupt, moment),
  requests: 2,
  ends: interrupt === act.quit ? 'quit' : 'aborted',
  check: act.stoppedAtOnce,
  unpatched: 'same',
})

/** @type {(ms: number) => [number, number]} */
const about = ms => [ms * 0.9, ms * 1.1]

/** @type {(count: number) => Reply[]} */
const refusals = count => Array(count).fill(refuse(401))

/** @type {(adapter: Adapter) => Record<string, Row>} The cases that run through each adapter. */
const shared = adapter => {
  const piAi = adapter === 'pi-ai'
  /** DeepSeek's adapter skips an error frame, and reports the close that follows. */
  const inStream = (/** @type {string} */ code) => failsForEver(stream(start, partial, errorFrame(code)), { quotes: piAi })
  return {
    'succeeds-on-1': recovers([], { core: piAi }),
    'succeeds-on-3': recovers(refusals(2), { core: piAi }),
    'succeeds-on-6': recovers(refusals(5)),

    'http-400': refusedForEver(refuse(400)),
    // The app masks the messages of this code, because they can echo a key.
    'http-401': refusedForEver(refuse(401), { code: 'AUTH' }),
    'http-403': refusedForEver(refuse(403)),
    'http-418': refusedForEver(refuse(418)),
    'http-429': refusedForEver(refuse(429)),
    'http-502': refusedForEver(refuse(502)),
    'http-503': refusedForEver(refuse(503), { core: piAi }),
    'http-599': refusedForEver(refuse(599)),
    'quota': refusedForEver(refuse(402, 'insufficient_quota')),
    'html-body': failsForEver(page(404, '<html><body>Nothing here</body></html>')),
    'empty-body': failsForEver(page(400, '')),

    'sticky-in-body': refusedForEver(refuse(409, 'sticky_control_unavailable')),
    'sticky-in-stream': inStream('sticky_control_unavailable'),
    'routing-in-body': refusedForEver(refuse(400, 'continuation routing failed')),
    'routing-in-stream': inStream('continuation routing failed'),
    'unknown-code-in-body': refusedForEver(refuse(422, 'never_seen_before')),
    'unknown-code-in-stream': inStream('never_seen_before'),

    'sse-cut': failsForEver(cut(start, partial)),
    'http2-cut': failsForEver(cut(start, partial), { http2: true, fetch: send => send({ dispatcher: http2Dispatcher() }) }),
    'socket-reset': failsForEver(reset),
    'early-close': failsForEver(stream(start, partial)),
    'malformed-frame': failsForEver(stream(start, garbage)),
    'empty-200': failsForEver(stream()),
    'empty-tool-calls': failsForEver(stream(start, finish('tool_calls')), { unpatched: 'unseen' }),
    'finish-reason-like-a-local-code': failsForEver(stream(start, partial, finish('image_safety'))),
    'server-abort': failsForEver(stream(start, partial, finish('abort'))),

    'timeout-before-headers': timesOut(silence),
    'timeout-before-token': timesOut(stall(start)),
    'timeout-mid-stream': timesOut(stall(start, partial)),

    'sdk-throws': failsForEver(answer, { fetch: send => send().then(() => { throw new TypeError('a broken SDK') }) }),

    'policy-off': underPolicy({ mode: 'normal', maxRetries: 0 }),
    'policy-unlimited': underPolicy(unlimited),
    'policy-own-list': underPolicy({ mode: 'normal', retryableCodes: ['TIMEOUT'] }),
    'policy-own-delays': underPolicy({ mode: 'normal', maxRetries: 20, backoff: hasty }),
    'policy-long-waits': { ...underPolicy(patient), waits: [5000, 10_000, 20_000, 40_000, 60_000] },
    'policy-long-waits-any-code': recovers(refusals(2), { provider: { retryPolicy: { ...patient, mode: 'always' } }, waits: [5000, 10_000] }),
    'policy-absent': refusedForEver(refuse(503), { route: { provider: act.UNREGISTERED }, setUp: act.relay }),

    'error-changes': refusedForEver(reset, {
      script: [refuse(503), refuse(401), reset, stream(start, partial), refuse(429), refuse(400)],
    }),

    'cancel-in-request': interrupted(act.cancel, 'request'),
    'cancel-in-wait': interrupted(act.cancel, 'wait'),
    'quit-in-request': interrupted(act.quit, 'request'),
    'quit-in-wait': interrupted(act.quit, 'wait'),

    'tool-fails': recovers([toolCall], { setUp: act.tool({ fails: true }), toolRuns: 1, check: act.toolResultSent }),
    'tool-runs-once': recovers([toolCall, ...refusals(2)], { setUp: act.tool(), toolRuns: 1, check: act.toolResultSent }),
    'failed-stream-discarded': recovers([stream(start, partial, call), cut(start, partial, call)], { setUp: act.tool() }),

    'missing-key': localFault('MISSING_CREDENTIAL', { provider: { apiKeyEnv: 'TEST_NO_KEY', retryPolicy: undefined } }),
    'missing-key-unlimited': localFault('MISSING_CREDENTIAL', { provider: { apiKeyEnv: 'TEST_NO_KEY' } }),
    'bad-key': localFault('INVALID_CREDENTIAL', { provider: { apiKeyEnv: 'TEST_BAD_KEY' } }),
    'unsupported-content': localFault('UNSUPPORTED_CONTENT', {
      content: act.PICTURE,
      // Later releases put text in the place of a picture that the model cannot take.
      instead: async ({ load }) => (await load('dsh-llm')).projectImagesForTextModel && recovers([], { code: undefined, check: act.pictureBecameText }),
    }),
    'unreadable-attachment': localFault(undefined, { provider: act.seesPictures(adapter), content: act.PICTURE, setUp: act.unreadableAttachments }),

    'overflow-compacted': recovers([answer, overflow], { setUp: act.compaction, drive: act.twoTurns, waits: [0], check: act.compacted }),
    // The first turn's request, then six. The waits start after the compaction.
    'overflow-for-ever': refusedForEver(overflow, {
      script: [answer, overflow], requests: 7, setUp: act.compaction, drive: act.twoTurns, waits: [0, ...[500, 1000, 2000, 4000].map(about)], check: act.compacted,
    }),
    'finish-length': { script: [longAnswer], requests: 1, ends: 'max-tokens' },

    'clean-logs': recovers([toolCall, refuse(401), cut(start, partial)], { setUp: act.tool(), toolRuns: 1, check: act.logsAreClean }),
  }
}

const messagesApi = { api: 'anthropic-messages' }

/** @type {Record<Adapter, Record<string, Row>>} The cases that one adapter is enough for, or that only one can have. */
const own = {
  'pi-ai': {
    'messages-sticky-in-stream': refusedForEver(stream(start, partial, errorFrame('sticky_control_unavailable')), { provider: messagesApi }),
    'messages-tool-runs-once': recovers([toolCall, stream(start, partial, call)], {
      provider: messagesApi, setUp: act.tool(), toolRuns: 1, check: act.toolResultSent,
    }),

    'adapter-throws': refusedForEver(answer, {
      route: { provider: act.UNREGISTERED }, setUp: act.throwingAdapter, unsent: true, code: 'UPSTREAM_ERROR',
    }),
    'middleware-throws-when-made': brokenMiddleware(act.throwsWhenMade, { unsent: true, quotes: true, code: 'UPSTREAM_ERROR', pluginLast: true }),
    'middleware-throws-when-read': brokenMiddleware(act.throwsWhenRead(), { quotes: true, code: 'UPSTREAM_ERROR' }),
    'middleware-throws-own-code': brokenMiddleware(act.throwsWhenRead('GATEWAY_DOWN'), { quotes: true, code: 'GATEWAY_DOWN' }),
    'middleware-throws-no-message': brokenMiddleware(act.throwsNoMessage, { code: 'UPSTREAM_ERROR' }),
    'no-finish-frame': brokenMiddleware(trial => Promise.all([act.tool()(trial), act.dropsFinish(trial)]), {
      script: [toolCall, answer],
    }),
    'aborted-frame': refusedForEver(answer, { setUp: act.abortsUnasked }),

    'real-wait': recovers(refusals(1), { realWait: true }),

    // Each provider's waits start at the first.
    'provider-changes': refusedForEver(refuse(503), { setUp: act.swapsProvider, waits: [500, 500, 1000, 1000, 2000].map(about) }),
    'plugin-retries-before': refusedForEver(refuse(401), { beforeRetry: act.alwaysRetries }),
    'plugin-retries-after': refusedForEver(refuse(401), { setUp: act.alwaysRetries, pluginLast: true }),
    'failover-before': recovers(refusals(1), { beforeRetry: act.failsOver, check: act.failedOver(true), unpatched: 'unseen' }),
    'failover-after': recovers(refusals(1), { setUp: act.failsOver, check: act.failedOver(true), unpatched: 'unseen' }),
    'no-failover-for-a-blip': recovers([refuse(503)], { setUp: act.failsOver, check: act.failedOver(false) }),
    'middleware-peeks': recovers([], { setUp: act.peeks, invariants: false }),
    'plugin-throws': recovers(refusals(2), {
      setUp: act.recoveryThrows, check: trial => trial.control || trial.logged.includes('a broken plugin') || "the plugin's error was not logged",
    }),

    // Six failures each, which one budget would not cover.
    'budget-per-step': recovers([...refusals(3), toolCall, ...refusals(3)], { setUp: act.tool(), toolRuns: 1 }),
    'budget-per-turn': recovers([...refusals(3), answer, ...refusals(3)], { drive: act.twoTurns }),
    'budget-per-conversation': failsForEver(page(400, ''), { requests: 12, drive: act.twoConversations }),

    // pi-ai's own complaint looks like any unknown upstream error.
    'no-key-configured': localFault(undefined, { provider: { apiKeyEnv: undefined } }),
    'unknown-model': localFault('UNKNOWN_MODEL', { route: { model: 'unknown' } }),
    'no-adapter': localFault('NO_ADAPTER', { route: { provider: act.UNREGISTERED } }),
    'unsupported-option': localFault('UNSUPPORTED_OPTION', { setUp: act.changesRequest(() => ({ stop: ['stop'] })) }),
    'malformed-base-url': localFault(undefined, { provider: { baseURL: 'not a url' } }),
    'full-disk': localFault('UNKNOWN', { setUp: act.fullDisk }),

    // These arise only in later releases.
    'closed-session': localFault('UNKNOWN', { setUp: act.closedSession }),
    'signed-out': localFault('ACCOUNT_SIGN_IN_REQUIRED', {
      route: { provider: act.UNREGISTERED }, setUp: act.failingAdapter('ACCOUNT_SIGN_IN_REQUIRED'),
    }),
    'image-offload': failsForEver(answer, {
      provider: act.seesPictures('pi-ai'), content: act.PICTURE, setUp: act.imageOffload,
      requests: 3, unsent: true, waits: [0, 0], code: 'IMAGE_OFFLOAD_REQUIRED', unpatched: 'same',
    }),

    // What reads the log is not patched, so a log that reopens here also reopens after a restore.
    'reopens': recovers([refuse(401), stream(start, partial), answer], { setUp: act.persistence, drive: act.restarts, check: act.historySent }),
  },
  'deepseek': {
    // Over Messages, the adapter gives this the code of a local fault.
    'unknown-response-block': failsForEver(stream(start, novelBlock, finish('stop'))),
  },
}

/** @type {Case[]} Plugins start in no fixed order, so a row that both adapters run has ours start both ways. */
export const cases = /** @type {Adapter[]} */ (['pi-ai', 'deepseek']).flatMap(adapter =>
  Object.entries({ ...shared(adapter), ...own[adapter], ...replyCases(adapter), ...wireCases(adapter) })
    .map(([name, row]) => ({ pluginLast: adapter === 'deepseek', ...row, id: `${adapter}/${name}`, adapter, ours: !SHIPPED[adapter].includes(name) })))

for (const [adapter, names] of Object.entries(SHIPPED)) {
  for (const name of names) if (!cases.some(({ id }) => id === `${adapter}/${name}`)) throw new Error(`no case is named ${adapter}/${name}`)
}

/**
 * Returns a case that every known release passes unpatched, waits included. Where it fails, the test
 * cannot drive the adapter or cannot read the retry plugin's events.
 * @type {(adapter: Adapter) => Case}
 */
export const rehearsal = adapter => ({
  ...recovers([refuse(503)]),
  provider: { retryPolicy: { mode: 'normal', backoff: { initialDelayMs: 500, jitterRatio: 0 } } },
  id: `${adapter}/rehearsal`,
  adapter,
})
