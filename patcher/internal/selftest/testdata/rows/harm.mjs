// Where retries could cost a task that DSH alone would finish, or run a tool on what the model did not write.

import { patience, summarised, tenMinutes } from '../../js/cases-layers.mjs'
import { about, atLeast, capped, failsForEver, likeTheApp, localFault, patient, recovers, refusedForEver, stands, unlimited } from '../../js/rows.mjs'
import * as act from './actors.mjs'
import {
  ANSWER, answer, callWith, cut, finish, keepAlive, overflow, PARTIAL, reasoning, refuse, reply, slowDown, start, stream, text, TOOL, TOOL_RESULT,
  toolCall,
} from './server.mjs'

/** Whether a release's pi-ai closes cut JSON. Only tests may know it by its version. */
const closesCalls = async ({ load }) => (await load('dsh-llm')).APP_IDENTITY.version.startsWith('0.1.')

const calls = (args, streamed) => reply('tool_calls', callWith({ args, streamed }))
const got = value => ({ server }) => server.requests.at(-1).includes(`${TOOL_RESULT}:${value}"`) || 'the tool did not get what the model wrote'

/** The tool's one parameter is optional. It runs at once. */
const runs = (call, value) => recovers([call], { ...likeTheApp, toolRuns: 1, check: got(value) })

/** The call comes three times and stands. The tool does not run, the model is told, and the log opens again. */
const neverRuns = call => recovers([call, call, call, answer], {
  ...likeTheApp,
  setUp: trial => Promise.all([act.tool()(trial), act.persistence(trial)]),
  drive: act.restarts,
  check: trial => trial.all('tool/result').length === 1 || trial.attempts[0].failure.code === 'MALFORMED_RESPONSE' || 'the model was not told',
  toolRuns: 0,
})

/** Checks nothing of its arguments, as an MCP tool does. */
const trustingTool = (trial, properties = { text: { type: 'string' } }) => trial.ctx.tools.register({
  name: TOOL,
  description: 'Counts its runs.',
  parameters: { type: 'object', properties },
  output: { schema: { type: 'string' }, render: (_args, result) => [{ type: 'text', text: result }] },
  execute: async () => String(++trial.toolRuns),
})

const whole = '{"text":"tmp"}'
const brokenCalls = {
  'cut-in-a-value': neverRuns(calls('{"text":"tm')),
  'cut-for-a-trusting-tool': { ...neverRuns(calls('{"text":"tm')), setUp: trial => Promise.all([trustingTool(trial), act.persistence(trial)]) },
  'cut-in-a-key': neverRuns(calls('{"text":"tmp","dry')),
  'cut-in-a-number': neverRuns(calls('{"text":"tmp","lines":20')),
  'arguments-in-words': neverRuns(calls('a dry run')),
  'nameless-call-stands': neverRuns(reply('tool_calls', callWith({ name: '' }))),
}

const bareTool = trial => trustingTool(trial, {})
const runsBare = args => recovers([calls(args)], { ...likeTheApp, setUp: bareTool, toolRuns: 1 })

const mendedCalls = {
  ...Object.fromEntries(['{}""', '"{}"', '{""}', 'None', 'no arguments'].map((args, i) => [`no-parameters-${i + 1}`, runsBare(args)])),
  'no-parameters-cut': { ...neverRuns(calls('{"te')), setUp: trial => Promise.all([bareTool(trial), act.persistence(trial)]) },
  'lone-brace': recovers(Array(3).fill(calls('{')), { ...likeTheApp, toolRuns: 1, check: got('') }),
  'brace-too-many': {
    ...runs(calls(`${whole}}`), 'tmp'),
    instead: async packages => !await closesCalls(packages) && neverRuns(calls(`${whole}}`)),
  },
}

const responses = {
  'deltas-lack-the-brace': runs(calls(whole, '{"text":"tmp"'), 'tmp'),
  'deltas-spaced-otherwise': runs(calls(whole, '{ "text": "tmp" '), 'tmp'),
  'deltas-lack-the-quote': {
    ...runs(calls(whole, '{"text":"tmp'), 'tmp'),
    instead: async packages => await closesCalls(packages) && neverRuns(calls(whole, '{"text":"tmp')),
  },
}

const thinking = reply('stop', reasoning(ANSWER))
const otherThinking = reply('stop', reasoning(PARTIAL))

const doubts = {
  'doubt-then-blip': recovers([otherThinking, refuse(502)], likeTheApp),
  'doubts-between-blips': stands([thinking, refuse(502), otherThinking, refuse(401), otherThinking], { requests: 5 }),
  'doubt-then-overflow': stands([thinking, overflow], { requests: 2 }),
  'doubt-then-comments': stands([thinking, keepAlive()], {
    requests: 2, shorten: [30_000], check: ({ server }) => server.dropped.includes(2) || 'the connection was left open',
  }),
  'doubt-then-a-minute': stands([thinking, slowDown(() => '60')], { requests: 6, waits: [undefined, ...Array(4).fill(capped)] }),
  'long-answer-announces-a-call': { ...likeTheApp, script: [reply('tool_calls', text(ANSWER.padEnd(400, '.')))], requests: 1, ends: 'completed' },
}

const spare = status => recovers(Array(5).fill(refuse(status)), { check: act.failedOver(true) })
const tooLong = stream(start, text(ANSWER), finish('stop', { input: 2_000_000, output: 1 }))

const others = {
  'doubt-then-no-failover': recovers([otherThinking, refuse(401)], { setUp: act.failsOver, check: act.failedOver(false) }),
  'failover-after-on-429': { ...spare(429), setUp: act.failsOver },
  'failover-after-on-503': { ...spare(503), setUp: act.failsOver },
  'failover-before-on-503': { ...spare(503), beforeRetry: act.failsOver },
  'no-failover-for-a-hint-that-dsh-does-not-see': recovers([slowDown(() => '60')], {
    beforeRetry: act.failsOver, check: act.failedOver(false), waits: [capped],
  }),
  'failover-takes-no-long-wait': recovers([...Array(4).fill(refuse(429)), slowDown(() => '60')], {
    setUp: act.failsOver, check: act.failedOver(true), waits: [...Array(4), capped],
  }),
  'failover-keeps-own-waits': recovers([refuse(401)], {
    provider: { retryPolicy: patient }, setUp: act.failsOver, check: act.failedOver(true), waits: [5000],
  }),
  'failover-before-a-long-wait': recovers(Array(3).fill(refuse(503)), {
    ...patience(10), setUp: act.failsOver, check: act.failedOver(true), waits: tenMinutes.with(2, about(2000)),
  }),
  'two-routes-and-a-spare-provider': recovers(Array(4).fill(refuse(503)), {
    setUp: trial => [act.spareRoute(trial), act.failsOver(trial)], check: act.failedOver(true), waits: [about(1500), about(14_000)],
  }),
  'no-failover-under-an-unlimited-policy': recovers([refuse(400)], {
    provider: { retryPolicy: unlimited },
    beforeRetry: trial => trial.ctx.on('agent/request-error', async (_, next) => await next() ?? trial.stop('it saw llm-retry decline')),
  }),
  'plugin-gets-ahead-in-a-request': refusedForEver(refuse(401), {
    setUp: trial => trial.server.once('request', () => trial.ctx.on('agent/request-error', async () => ({ kind: 'retry' }), { prepend: true })),
  }),
  'reply-exceeds-the-window': summarised([tooLong], { script: [answer, tooLong], requests: 2, ends: 'error', check: undefined }),
}

const overflows = {
  'overflow-with-no-compaction': refusedForEver(overflow),
  'overflow-under-an-unlimited-policy': summarised([reply('length', text(ANSWER)), answer], {
    script: [answer, overflow, overflow, answer], requests: 4, provider: { retryPolicy: unlimited }, waits: [about(500), 0], check: undefined,
  }),
}

const tooLarge = refuse(413)

/** The summary of all but the last step is refused too, and that of the older half is not. */
const growsPastTheLimit = steps => recovers([...Array(steps).fill(toolCall), ...Array(4).fill(tooLarge)], {
  summaryScript: [tooLarge, answer], summaries: 2, toolRuns: steps, waits: [...Array(3), 0],
  content: [{ type: 'text', text: 'Many words. '.repeat(400) }],
  setUp: trial => Promise.all([act.compaction(trial), act.tool()(trial)]),
  check({ server: { requests, summaries } }) {
    const results = [...summaries, requests.at(-1)].map(body => body.split(TOOL_RESULT).length - 1)
    return String(results) === String([steps - 1, steps / 2, steps / 2]) || `the summaries and the last request held ${results} results`
  },
})

const sizes = {
  'too-large-by-small-steps': growsPastTheLimit(6),
  'too-large-is-compacted': summarised([answer], {
    script: [answer, ...Array(4).fill(tooLarge), answer], requests: 6, waits: [...Array(3), 0],
    check: ({ server: { requests } }) => requests[5].length < requests[4].length || 'the conversation was not compacted',
  }),
  'too-large-after-compaction-too': summarised([answer], {
    script: [answer, ...Array(5).fill(tooLarge), answer], requests: 7, waits: [...Array(3), 0, about(8000)], check: undefined,
  }),
  'too-large-and-no-failover-under-an-unlimited-policy': recovers(Array(4).fill(tooLarge), {
    provider: { retryPolicy: unlimited }, check: act.failedOver(false),
    beforeRetry: trial => act.failsOver(trial, () => true),
  }),
  'too-large-for-a-while': summarised([], { script: [answer, ...Array(3).fill(tooLarge), answer], requests: 5, waits: [], check: undefined }),
  'too-large-for-a-summary-too': summarised([tooLarge, tooLarge], {
    script: [answer, tooLarge], requests: 7, ends: 'error', quotes: true, waits: [],
    check: trial => !JSON.stringify(trial.all('llm/retry')).includes('CONTEXT_WINDOW') || 'an overflow was logged',
  }),
}

const twoRoutes = { setUp: act.spareRoute, check: act.attempts(3) }

const severalRequests = {
  'two-routes': refusedForEver(refuse(503), { ...twoRoutes, waits: [about(1500), about(14_000)] }),
  'two-routes-cut': failsForEver(cut(start), { ...twoRoutes, waits: [about(1500), about(14_000)] }),
  'two-routes-with-patience': refusedForEver(refuse(503), { ...twoRoutes, ...patience(10), waits: [[5450, 6050], atLeast(600_000)] }),
  'two-routes-with-a-hint': refusedForEver(slowDown(() => '30'), { ...twoRoutes, waits: [capped, atLeast(30_000)] }),
}

const named = (name, settings, more) => localFault(undefined, {
  route: { provider: name }, ...more,
  setUp: trial => trial.packages.load('dsh-llm-pi-ai').then(plugin => trial.ctx.plugin(plugin, {
    providers: { [name]: { api: 'openai-completions', baseURL: trial.server.url, models: [{ id: 'model' }], ...settings } },
  })),
  check: act.attempts(1),
})

/** They run where DeepSeek's adapter is the usual one, since pi-ai's plugin takes its providers once. */
const names = {
  'provider-named-480': named('gpu-480'),
  'provider-named-503': named('gpu-503'),
  'provider-named-responses': named('gw-responses', { apiKeyEnv: 'TEST_NO_KEY' }, { fetch: send => send() }),
}

const through = (prefix, settings, some) => Object.fromEntries(Object.entries(some).map(([name, row]) => [prefix + name, { ...row, ...settings }]))

export const rows = adapter => adapter === 'deepseek' ? { ...brokenCalls, ...doubts, ...overflows, ...sizes, ...severalRequests, ...names } : {
  ...brokenCalls, ...mendedCalls, ...doubts, ...others, ...overflows, ...sizes, ...severalRequests,
  ...through('messages-', { provider: { api: 'anthropic-messages' } }, { ...brokenCalls, ...mendedCalls }),
  ...through('responses-', { provider: { api: 'openai-responses' } }, { ...brokenCalls, ...mendedCalls, ...responses }),
  ...through('gemini-', { catalog: 'google' }, { 'nameless-call-stands': brokenCalls['nameless-call-stands'] }),
}
