// Failures of every kind, policies, other plugins, stops and local faults.

import { common } from '../../js/cases.mjs'
import { KEY } from '../../js/harness.mjs'
import {
  brokenMiddleware, failsForEver, hasty, interrupted, localFault, patient, recovers, refusals, refusedForEver, timesOut, underPolicy,
} from '../../js/rows.mjs'
import * as act from './actors.mjs'
import {
  answer, errorFrame, finish, garbage, longAnswer, novelBlock, overflow, page, partial, refuse, reset, silence, stall, start, stream, toolCall,
} from './server.mjs'

/** The cases that run through each adapter. */
const shared = adapter => {
  const piAi = adapter === 'pi-ai'
  /** DeepSeek's adapter skips an error frame, and reports the close that follows. */
  const inStream = (code) => failsForEver(stream(start, partial, errorFrame(code)), { quotes: piAi })
  return {
    'http-418': refusedForEver(refuse(418)),
    'http-599': refusedForEver(refuse(599)),
    'quota': refusedForEver(refuse(402, 'insufficient_quota')),
    'html-body': failsForEver(page(404, '<html><body>Nothing here</body></html>')),
    'empty-body': failsForEver(page(400, '')),

    'sticky-in-body': refusedForEver(refuse(409, 'sticky_control_unavailable')),
    'routing-in-stream': inStream('continuation routing failed'),
    'unknown-code-in-stream': inStream('never_seen_before'),

    'socket-reset': failsForEver(reset),
    'malformed-frame': failsForEver(garbage),
    'empty-200': failsForEver(stream()),
    'finish-reason-like-a-local-code': failsForEver(stream(start, partial, finish('image_safety'))),
    'server-abort': failsForEver(stream(start, partial, finish('abort'))),

    'timeout-before-headers': timesOut(silence),
    'timeout-mid-stream': timesOut(stall(start, partial)),

    'policy-own-list': underPolicy({ mode: 'normal', retryableCodes: ['TIMEOUT'] }),
    'policy-own-delays': underPolicy({ mode: 'normal', maxRetries: 20, backoff: hasty }),
    'policy-long-waits': { ...underPolicy(patient), waits: [5000, 10_000, 20_000, 40_000, 60_000] },
    'policy-absent': refusedForEver(refuse(503), { route: { provider: act.UNREGISTERED }, setUp: act.relay }),

    'error-changes': refusedForEver(reset, {
      script: [refuse(503), refuse(401), reset, stream(start, partial), refuse(429), refuse(400)],
    }),

    'quit-in-request': interrupted(act.quit, 'request'),

    'missing-key-unlimited': localFault('MISSING_CREDENTIAL', { provider: { apiKeyEnv: 'TEST_NO_KEY' } }),
    'bad-key': localFault('INVALID_CREDENTIAL', { provider: { apiKeyEnv: 'TEST_BAD_KEY' }, setUp: () => { process.env.TEST_BAD_KEY = `${KEY} 密钥` } }),
    'unsupported-content': localFault('UNSUPPORTED_CONTENT', {
      content: act.PICTURE,
      // Later releases put text in the place of a picture that the model cannot take.
      instead: async ({ load }) => (await load('dsh-llm')).projectImagesForTextModel && recovers([], { code: undefined, check: act.pictureBecameText }),
    }),
    'unreadable-attachment': localFault(undefined, { provider: act.seesPictures(adapter), content: act.PICTURE, setUp: act.unreadableAttachments }),

    // The first turn's request, and one on each side of the compaction, which then declines.
    'overflow-for-ever': refusedForEver(overflow, {
      script: [answer, overflow], requests: 3, summaries: 1, setUp: act.compaction, drive: act.twoTurns, waits: [0], check: act.compacted,
    }),
    'finish-length': { script: [longAnswer], requests: 1, ends: 'max-tokens' },
  }
}

const messagesApi = { api: 'anthropic-messages' }

/** The cases that one adapter is enough for, or that only one can have. */
const own = {
  'pi-ai': {
    'messages-sticky-in-stream': refusedForEver(stream(start, partial, errorFrame('sticky_control_unavailable')), { provider: messagesApi }),

    'adapter-throws': refusedForEver(answer, {
      route: { provider: act.UNREGISTERED }, setUp: act.throwingAdapter, unsent: true, code: 'UPSTREAM_ERROR',
    }),
    'middleware-throws-when-made': brokenMiddleware(act.throwsWhenMade, { unsent: true, quotes: true, code: 'UPSTREAM_ERROR', pluginLast: true }),
    'middleware-throws-own-code': brokenMiddleware(act.throwsWhenRead('GATEWAY_DOWN'), { quotes: true, code: 'GATEWAY_DOWN' }),
    'middleware-throws-no-message': brokenMiddleware(act.throwsNoMessage, { code: 'UPSTREAM_ERROR' }),
    'no-finish-frame': brokenMiddleware(trial => Promise.all([act.tool()(trial), act.dropsFinish(trial)]), {
      script: [toolCall, answer],
    }),
    'aborted-frame': refusedForEver(answer, { setUp: act.abortsUnasked }),

    'plugin-retries-before-waits': refusedForEver(refuse(401), { beforeRetry: act.alwaysRetries }),
    'plugin-retries-after': refusedForEver(refuse(401), { setUp: act.alwaysRetries, pluginLast: true }),
    'failover-before': recovers(refusals(1), { beforeRetry: act.failsOver, check: act.failedOver(true) }),
    'failover-after': recovers(refusals(1), { setUp: act.failsOver, check: act.failedOver(true) }),
    'no-failover-for-a-blip': recovers([refuse(503)], { setUp: act.failsOver, check: act.failedOver(false) }),
    'middleware-peeks': recovers([], { setUp: act.peeks, invariants: false }),
    'plugin-throws': recovers(refusals(2), {
      setUp: act.recoveryThrows, check: trial => trial.logged.includes('a broken plugin') || "the plugin's error was not logged",
    }),

    // Six failures each, which one budget would not cover.
    'budget-per-turn': recovers([...refusals(3), answer, ...refusals(3)], { drive: act.twoTurns }),
    'budget-per-conversation': failsForEver(page(400, ''), { requests: 12, drive: act.twoConversations }),

    'no-key-under-own-fetch': localFault(undefined, { provider: { apiKeyEnv: undefined } }),
    'unknown-model': localFault('UNKNOWN_MODEL', { route: { model: 'unknown' } }),
    'no-adapter': localFault('NO_ADAPTER', { route: { provider: act.UNREGISTERED } }),
    'unsupported-option': localFault('UNSUPPORTED_OPTION', { setUp: act.changesRequest(() => ({ stop: ['stop'] })) }),
    'malformed-base-url': localFault(undefined, { provider: { baseURL: 'not a url' } }),

    // These arise only in later releases.
    'closed-session': localFault('UNKNOWN', { setUp: act.closedSession }),
    'signed-out': localFault('ACCOUNT_SIGN_IN_REQUIRED', {
      route: { provider: act.UNREGISTERED }, setUp: act.failingAdapter('ACCOUNT_SIGN_IN_REQUIRED'),
    }),

    // What reads the log is not patched, so a log that reopens here also reopens after a restore.
    'reopens': recovers([refuse(401), stream(start, partial), answer], { setUp: act.persistence, drive: act.restarts, check: act.historySent }),
  },
  'deepseek': {
    'sticky-in-stream': failsForEver(stream(start, partial, errorFrame('sticky_control_unavailable'))),
    // Over Messages, the adapter gives this the code of a local fault.
    'unknown-response-block': failsForEver(stream(start, novelBlock, finish('stop'))),
  },
}

export const rows = adapter => ({ ...common, ...shared(adapter), ...own[adapter] })
