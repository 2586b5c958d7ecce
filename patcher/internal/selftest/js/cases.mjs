// What DSH must do with retries on: the requirement's cases, each kind of harm, and one case
// for each place where a release meets our code. Their near twins are in the project's test data.

import * as act from './actors.mjs'
import {
  ANSWER, answer, call, callWith, cut, errorFrame, overflow, partial, reasoning, refuse, reply, slowDown, stall, start, stream, text, toolCall,
} from './replies.mjs'
import {
  about, brokenMiddleware, capped, failsForEver, forgotten, interrupted, localFault, patient, recovers, refusals, refusedForEver, stands, timesOut,
  toldToModel, underPolicy, unlimited,
} from './rows.mjs'
import { http2Dispatcher } from './server.mjs'

/** @typedef {Record<string, import('./rows.mjs').Row>} Rows */

/** @type {Rows} */
const bothAdapters = {
  'succeeds-on-3': recovers(refusals(2), { core: true }),
  // The app masks the messages of this code, because they can echo a key.
  'http-401': refusedForEver(refuse(401), { code: 'AUTH' }),
  'early-close': failsForEver(stream(start, partial)),
  'cancel-in-request': interrupted(act.cancel, 'request'),
}

/** @type {Rows} */
const throughPiAi = {
  'succeeds-on-1': recovers([], { core: true }),
  'succeeds-on-6': recovers(refusals(5)),
  'http-400': refusedForEver(refuse(400)),
  'http-403': refusedForEver(refuse(403)),
  'http-429': refusedForEver(refuse(429)),
  'http-502': refusedForEver(refuse(502)),
  'http-503': refusedForEver(refuse(503), { core: true }),
  'routing-in-body': refusedForEver(refuse(400, 'continuation routing failed')),
  'unknown-code-in-body': refusedForEver(refuse(422, 'never_seen_before')),
  'sse-cut': failsForEver(cut(start, partial)),
  'http2-cut': failsForEver(cut(start, partial), { http2: true, fetch: send => send({ dispatcher: http2Dispatcher() }) }),
  'timeout-before-token': timesOut(stall(start)),
  'sdk-throws': failsForEver(answer, { fetch: send => send().then(() => { throw new TypeError('a broken SDK') }) }),
  'empty-tool-calls': failsForEver(reply('tool_calls'), { layer: 'guard' }),

  'policy-off': underPolicy({ mode: 'normal', maxRetries: 0 }),
  'policy-unlimited': underPolicy(unlimited),
  'policy-long-waits-any-code': recovers(refusals(2), { provider: { retryPolicy: { ...patient, mode: 'always' } }, waits: [5000, 10_000] }),
  'retry-after-huge': refusedForEver(slowDown(() => '3600'), { waits: Array(5).fill(capped), layer: 'wire' }),
  'sdk-retries-too': refusedForEver(refuse(401), {
    fetch: send => send().then(response => response.arrayBuffer()).then(() => send()), check: act.attempts(3), layer: 'wire',
    waits: [about(1500), about(14_000)],
  }),

  'cancel-in-wait': interrupted(act.cancel, 'wait'),
  'quit-in-wait': interrupted(act.quit, 'wait'),
  'tool-fails': recovers([toolCall], { setUp: act.tool({ fails: true }), toolRuns: 1, check: act.toolResultSent }),
  'failed-stream-discarded': recovers([stream(start, partial, call), cut(start, partial, call)], { setUp: act.tool() }),
  'missing-key': localFault('MISSING_CREDENTIAL', { provider: { apiKeyEnv: 'TEST_NO_KEY', retryPolicy: undefined } }),
  'overflow-compacted': recovers([answer, overflow], { setUp: act.compaction, drive: act.twoTurns, waits: [0], check: act.compacted }),
  'clean-logs': recovers([toolCall, refuse(401), cut(start, partial)], { setUp: act.tool(), toolRuns: 1, check: act.logsAreClean }),
}

/** @type {Rows} */
const throughDeepSeek = {
  'tool-runs-once': recovers([toolCall, ...refusals(2)], { setUp: act.tool(), toolRuns: 1, check: act.toolResultSent }),
  'unreadable-key-store': localFault(undefined, { setUp: act.unreadableKeys, layer: 'wire' }),
}

/** The rows that the project's own tests run through both adapters. */
export const common = { ...bothAdapters, ...throughPiAi, ...throughDeepSeek }

/** @type {Rows} Replies with HTTP 200 and a finish, which the project's own tests run in every protocol. */
export const oddReplies = {
  'cut-call': toldToModel(reply('tool_calls', callWith({ args: '{"path":"n.txt","text":"the first pa' }))),
  'nameless-call-not-saved': forgotten(reply('tool_calls', callWith({ name: undefined, id: undefined }))),
  'blank-after-tool': stands([toolCall, reply('stop', text('\n'))], { requests: 4, toolRuns: 1, mute: true }),
  'doubt-then-failure': stands([reply('stop', reasoning(ANSWER)), refuse(502)], { requests: 6, invariants: true }),
}

/** @type {Rows} What one adapter is enough for, or only pi-ai can have. */
const onlyPiAi = {
  'real-wait': recovers(refusals(1), { realWait: true }),
  'sticky-in-stream': refusedForEver(stream(start, partial, errorFrame('sticky_control_unavailable'))),
  'messages-tool-runs-once': recovers([toolCall, stream(start, partial, call)], {
    provider: { api: 'anthropic-messages' }, setUp: act.tool(), toolRuns: 1, check: act.toolResultSent,
  }),
  'middleware-throws-when-read': brokenMiddleware(act.throwsWhenRead(), { quotes: true, code: 'UPSTREAM_ERROR' }),
  // Each provider's waits start at the first.
  'provider-changes': refusedForEver(refuse(503), { setUp: act.swapsProvider, waits: [500, 500, 1000, 1000, 2000].map(about) }),
  'plugin-retries-before': refusedForEver(refuse(401), { beforeRetry: act.alwaysRetries, waits: 'any' }),
  // Six failures, which one budget would not cover.
  'budget-per-step': recovers([...refusals(3), toolCall, ...refusals(3)], { setUp: act.tool(), toolRuns: 1 }),
  'doubt-reopens': stands([refuse(401), reply('tool_calls', text(ANSWER)), stream(start, partial), overflow, answer], {
    requests: 5, setUp: act.persistence, drive: act.restarts, check: act.historySent,
  }),

  // pi-ai's own complaint looks like any unknown upstream error. Under a wrapped fetch, only the edit of pi-ai tells them apart.
  'no-key-configured': localFault(undefined, {
    provider: { apiKeyEnv: undefined }, fetch: send => send(), instead: async ({ plugin }) => plugin && { fetch: undefined }, layer: 'wire',
  }),
  'full-disk': localFault('UNKNOWN', { setUp: act.fullDisk }),
  'image-offload': failsForEver(answer, {
    provider: act.seesPictures('pi-ai'), content: act.PICTURE, setUp: act.imageOffload,
    requests: 3, unsent: true, waits: [0, 0], code: 'IMAGE_OFFLOAD_REQUIRED', unpatched: 'same',
  }),
}

/** @type {(adapter: import('./harness.mjs').Adapter) => Rows} */
export const rows = adapter =>
  ({ ...adapter === 'pi-ai' ? { ...onlyPiAi, ...throughPiAi, ...oddReplies } : throughDeepSeek, ...bothAdapters })
