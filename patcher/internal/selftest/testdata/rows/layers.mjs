// What makes a retry more likely to succeed: summaries, hangs, half an emoji, the provider's words, and the waits.

import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { errorWith200, patience, rows as shipped, strict, summarised, tenMinutes } from '../../js/cases-layers.mjs'
import { about, atLeast, capped, failsForEver, likeTheApp, patient, recovers, refusedForEver } from '../../js/rows.mjs'
import * as act from './actors.mjs'
import {
  ANSWER, answer, call, cut, keepAlive, overflow, partial, PROMPT, reasoning, refuse, reply, slowDown, start, stream, text, toolCall,
} from './server.mjs'

const usual = [500, 1000, 2000, 4000, 8000].map(about)
const long = [{ type: 'text', text: `${PROMPT} `.repeat(400) }]

/** The overflow is not repaired, and the step ends with it. */
const notRepaired = (summaryScript, summaries, more) =>
  summarised(summaryScript, { summaries, script: [answer, overflow], requests: 2, ends: 'error', check: undefined, ...more })

/** Compacts as /compact does. */
const compactNow = (trial, agent) => trial.ctx.compaction.compactNow(agent, new AbortController().signal)

const compactsByHand = content => async trial => {
  const agent = await trial.open()
  await trial.say(agent, content)
  await compactNow(trial, agent)
}

const wasCompacted = trial => trial.all('compaction/summary').length === 1 || 'the conversation was not compacted'

/** Asks for a summary before each step of the second turn, as compaction does under pressure, and goes on if it fails. */
const compactsBeforeSteps = (from = 1) => async trial => {
  await Promise.all([act.compaction(trial), act.tool()(trial)])
  trial.ctx.on('agent/pre-step', async ({ agent, turn, step, signal }, next) => {
    if (turn > 1 && step >= from) await trial.ctx.compaction.compactIfNeeded(agent, 'context-overflow', signal).catch(() => {})
    return next()
  })
}

const diskFullForSummaries = act.middleware(async function* (next, _trial, { purpose }) {
  if (purpose) throw Object.assign(new Error('ENOSPC: no space left on device, write'), { code: 'ENOSPC', syscall: 'write' })
  yield* next()
})

const overflowsLate = act.middleware(async function* (next, _trial, { purpose }) {
  for await (const chunk of next()) {
    if (purpose && chunk.type === 'finish') throw Object.assign(new Error('too long'), { code: 'CONTEXT_WINDOW_EXCEEDED' })
    yield chunk
  }
})

/** Without jitter, each wait would be a round number. Some are by chance. */
const jittered = all => trial => all(trial).filter(ms => ms % 500 === 0).length < 4 || 'the waits had no jitter'
const logged = trial => trial.all('llm/retry').map(({ delayMs }) => delayMs)

const summaries = {
  'summary-with-no-text': summarised([reply('stop', reasoning(ANSWER)), reply('stop', text(' ')), answer]),
  'summary-fails-for-ever': notRepaired([refuse(401)], 6, { summaryWaits: usual, check: jittered(({ clock }) => clock.summaryWaits) }),
  'summary-cut-for-ever': notRepaired([cut(start, partial)], 6),
  'summary-overflows': notRepaired([overflow], 1),
  'summary-throws-an-overflow': notRepaired([answer], 1, {
    setUp: trial => Promise.all([act.compaction(trial), overflowsLate(trial)]),
  }),
  'summary-hits-its-limit': notRepaired([reply('length', text(ANSWER))], 1),
  'summary-retry-after': summarised([slowDown(() => '7'), answer], { summaryWaits: [atLeast(7000)] }),
  'summary-last-wait-as-asked': summarised([...Array(5).fill(slowDown(() => '30')), answer], {
    summaryWaits: [...Array(4).fill(capped), atLeast(30_000)],
  }),
  'summary-own-waits': summarised([refuse(503), answer], { provider: { retryPolicy: patient }, summaryWaits: [5000] }),
  'summary-patient': summarised([...Array(5).fill(refuse(503)), answer], { ...patience(10), summaryWaits: tenMinutes }),
  'summary-refused-is-not-patient': summarised([refuse(400), refuse(422), answer], { ...patience(10), summaryWaits: usual.slice(0, 2) }),
  'summary-too-large': notRepaired([refuse(413)], 1),
  'summary-by-two-routes': summarised([...Array(4).fill(refuse(503)), answer], {
    setUp: trial => Promise.all([act.compaction(trial), act.spareRoute(trial)]), summaryWaits: [about(1500), about(14_000)],
    script: [answer, overflow, overflow, answer], requests: 4, check: wasCompacted,
  }),
  'summary-by-hand-is-refused': {
    script: [answer], summaryScript: [...Array(5).fill(refuse(400)), answer], summaries: 6, requests: 1, ends: 'completed',
    setUp: act.compaction, drive: compactsByHand(long), check: wasCompacted,
  },
  'summary-refused-before-steps': recovers([answer, toolCall], {
    summaryScript: [refuse(400), refuse(422)], summaries: 2, setUp: compactsBeforeSteps(), drive: act.twoTurns, toolRuns: 1,
  }),
  'summary-local-fault': notRepaired([answer], 0, {
    setUp: trial => Promise.all([act.compaction(trial), diskFullForSummaries(trial)]),
    summaryWaits: [],
  }),
  'summary-cancelled': notRepaired([refuse(503)], 1, {
    ...patience(10),
    ends: 'aborted',
    async drive(trial) {
      // Its wait takes real time, so only the cancel can end it before the case counts as hung.
      trial.server.removeAllListeners('summary').on('summary', () => trial.clock.settle().then(() => act.cancel(trial)))
      await act.twoTurns(trial)
    },
    provider: { retryPolicy: { mode: 'normal', backoff: { initialDelayMs: 60_000, maxDelayMs: 60_000 } } },
  }),
  'summary-by-hand-after-a-restart': {
    script: [answer], summaryScript: [refuse(502), answer], summaries: 2, requests: 1, ends: 'completed', check: wasCompacted,
    setUp: trial => Promise.all([act.compaction(trial), act.persistence(trial)]),
    async drive(trial) {
      const first = await trial.open('kept')
      await trial.say(first, long)
      await trial.ctx.sessions.flush?.(first.session)
      await trial.harness.quit()
      await trial.boot()
      await compactNow(trial, (await trial.ctx.agents.resume({ resumeSessionId: 'kept', agentOptions: trial.route })).agent)
    },
  },
  // Only the first summary repairs an overflow, so the second is not patient.
  'summary-before-a-step-after-an-overflow': summarised([answer, refuse(503), refuse(503), answer], {
    ...patience(10), script: [answer, overflow, toolCall, answer], requests: 4, toolRuns: 1,
    setUp: compactsBeforeSteps(2), summaryWaits: usual.slice(0, 2),
  }),
  // Six requests before the first step, and one before each of the other two.
  'summary-before-steps': recovers([answer, toolCall, toolCall], {
    ...patience(10), summaryScript: [refuse(503)], summaries: 8, summaryWaits: usual, setUp: compactsBeforeSteps(), drive: act.twoTurns, toolRuns: 2,
  }),
}

const half = [{ type: 'text', text: `${PROMPT}\ud83d` }]
const sendsItsLog = async ({ harness }) => {
  await harness.mount('dsh-deepseek-llm-api-extensions')
  await harness.mount('dsh-session-log-deepseek', { enabled: true })
}

/** The conversation holds half an emoji, and these statuses come before an answer. Each request must have its form. */
const sentAs = (statuses, forms) => recovers(statuses.map(status => refuse(status)), {
  content: half,
  // The rig does not see an attempt that names no conversation.
  waits: 'any',
  async setUp(trial) {
    const logs = trial.packages.has('dsh-session-log-deepseek')
    if (logs) await sendsItsLog(trial)
    trial.want = logs ? forms : forms.replaceAll('nameless', 'named')
    trial.names = []
    trial.server.http.on('request', ({ headers }) => trial.names.push(headers['x-deepseek-harness-session-id'] ? 'named' : 'nameless'))
  },
  check({ server, names, want }) {
    const got = server.requests.map((body, i) => `${body.includes(`${PROMPT}\ufffd`) ? 'whole' : 'half'} ${names[i]}`).join(', ')
    return got === want || `the requests were ${got}`
  },
})

const withIdle = idleMs => ({ provider: { streamIdleTimeoutMs: idleMs }, shorten: [2 * idleMs, 600_000] })
const timedOutAfter = (...timeouts) => ({ clock, server }) =>
  (String(clock.timeouts) === String(timeouts) && server.dropped.length === timeouts.length) || `timeouts of [${clock.timeouts}] ms closed [${server.dropped}]`

const deepSeek = {
  'comments-before-any-chunk': recovers([keepAlive()], { ...withIdle(20_000), check: timedOutAfter(600_000) }),
  'comments-in-a-longer-queue': recovers([keepAlive()], { ...withIdle(400_000), check: timedOutAfter(800_000) }),
  'comments-after-a-call': recovers([keepAlive(start, call)], { ...likeTheApp, ...withIdle(20_000), check: timedOutAfter(40_000) }),
  'comments-for-ever': failsForEver(keepAlive(start, partial), { ...withIdle(20_000), code: 'TIMEOUT' }),
  'comments-in-a-summary': summarised([keepAlive(start, partial), answer], withIdle(20_000)),

  'half-an-emoji-stays-in-the-log': recovers([strict(answer)], {
    content: half,
    check: ({ server: { requests: [first, second] }, events }) =>
      (first.replace('\\ud83d', '\ufffd') === second && JSON.stringify(events).includes('\\ud83d')) || 'more than the retry was changed',
  }),
  // The summary has taken the half out of the messages, and the log still holds it.
  'half-an-emoji-only-in-the-log': {
    script: [strict(answer)], summaryScript: [strict(answer)], requests: 4, ends: 'completed',
    setUp: trial => Promise.all([act.compaction(trial), sendsItsLog(trial)]),
    instead: async ({ has }) => has('dsh-session-log-deepseek') ? undefined : { requests: 3, setUp: act.compaction },
    async drive(trial) {
      const agent = await trial.open()
      await trial.say(agent, [...long, ...half])
      await compactNow(trial, agent)
      await trial.say(agent)
    },
  },
  'half-an-emoji-in-a-summary': {
    script: [answer], summaryScript: [strict(answer)], summaries: 2, requests: 1, ends: 'completed', setUp: act.compaction, check: wasCompacted,
    drive: compactsByHand([...long, ...half]),
  },
  'half-an-emoji-in-a-summary-before-a-step': recovers([answer], {
    summaryScript: [refuse(400)], summaries: 2, setUp: compactsBeforeSteps(),
    async drive(trial) {
      const agent = await trial.open()
      await trial.say(agent, [...long, ...half])
      await trial.say(agent)
    },
    check: ({ server: { summaries: [, second] } }) => second.includes('\ufffd') || 'the summary was not mended',
  }),
  'half-an-emoji-and-a-blip': sentAs([503], 'half named, half named'),
  'half-an-emoji-and-refusals': sentAs([400, 403, 422], 'half named, whole nameless, whole named, whole nameless'),
  'half-an-emoji-to-the-last': sentAs(Array(5).fill(503), `${'half named, '.repeat(5)}whole named`),
  'half-an-emoji-refused-before-the-last': sentAs([...Array(4).fill(503), 400], `${'half named, '.repeat(5)}whole named`),
}

const saved = content => ({ home: { 'retry-five.json': content } })
const down = Array(2).fill(refuse(503))

const waits = {
  'waits-have-jitter': refusedForEver(refuse(401), { check: jittered(logged) }),
  'hints-have-jitter': refusedForEver(slowDown(() => '9'), { waits: Array(5).fill(atLeast(9000)), check: jittered(logged) }),
  'patience-has-jitter': refusedForEver(refuse(503), { ...patience(10), waits: tenMinutes, check: jittered(logged) }),
  'less-jitter-is-kept': refusedForEver(slowDown(() => '9'), {
    provider: { retryPolicy: { mode: 'normal', backoff: { jitterRatio: 0.01 } } }, waits: Array(5).fill([9000, 9090]),
  }),
  'patience-beside-a-plugin-that-always-retries': recovers([...down, ...down], {
    ...patience(10), setUp: act.alwaysRetries, waits: tenMinutes.with(2, about(2000)),
  }),
  'last-wait-too-long': refusedForEver(slowDown(() => '61'), { waits: Array(5).fill(capped), check: jittered(logged) }),
  'patience-counts-to-five': refusedForEver(refuse(503), {
    ...patience(1),
    script: [refuse(503), refuse(401), refuse(429), refuse(408), refuse(500)],
    waits: [about(500), about(1000), ...[6000, 18_000, 36_000].map(atLeast)],
    check: trial => trial.all('llm/retry').map(({ retry, maxRetries }) => `${retry}/${maxRetries}`).join() === '1/5,2/5,3/5,4/5,5/5' || 'the count began again',
  }),
  'patience-not-for-a-wrong-key': refusedForEver(refuse(401), patience(10)),
  'patience-not-for-a-404': refusedForEver(refuse(404), patience(10)),
  'patience-not-for-a-402': refusedForEver(refuse(402), patience(10)),
  'patience-not-for-a-413': refusedForEver(refuse(413), patience(10)),
  'patience-not-for-an-overflow': refusedForEver(overflow, patience(10)),
  'patience-not-for-a-broken-hook': failsForEver(answer, {
    ...patience(10), unsent: true, invariants: false, setUp: act.middleware(async next => next()),
    check: trial => trial.all('turn/end')[0].reason.error.message === 'stream is not async iterable' || 'the error quotes our code',
  }),
  ...Object.fromEntries(Object.entries({
    'a-sticky-400': refuse(400, 'sticky_control_unavailable'),
    'a-sticky-409': refuse(409, 'sticky_control_unavailable'),
    'a-403': refuse(403),
    'a-quota': refuse(429, 'insufficient_quota'),
    'a-blank': reply('stop', text(' ')),
  }).map(([name, failing]) => [`patience-for-${name}`, failsForEver(failing, { ...patience(10), waits: tenMinutes })])),
  'patience-not-after-a-doubt': recovers([reply('stop', reasoning(PROMPT)), ...down], patience(10)),
  'patience-for-an-early-close': failsForEver(stream(start, partial), { ...patience(10), waits: tenMinutes }),
  'patience-from-notepad': recovers(down, { ...saved('\ufeff{\r\n  "patienceMinutes": 10\r\n}\r\n'), waits: tenMinutes }),
  'patience-set-meanwhile': recovers(down, {
    ...saved(''),
    setUp: trial => trial.server.on('request', () => writeFileSync(join(trial.home, 'retry-five.json'), '{"patienceMinutes":10}')),
    waits: tenMinutes,
  }),
}

const wrongFiles = Object.fromEntries(['', '10', 'null', '{"patienceMinutes":"10"}', '{"patienceMinutes":121}', '{"patienceMinutes":1.5}']
  .map((content, i) => [`patience-wrong-${i + 1}`, recovers(down, saved(content))]))

const words = Object.fromEntries(Object.entries({
  messages: { provider: { api: 'anthropic-messages' } }, responses: { provider: { api: 'openai-responses' } }, gemini: { catalog: 'google' },
}).map(([name, settings]) => [`${name}-error-with-200`, refusedForEver(errorWith200, settings)]))

export const rows = adapter => ({ ...shipped('pi-ai'), ...summaries, ...waits, ...adapter === 'deepseek' ? deepSeek : { ...wrongFiles, ...words } })
