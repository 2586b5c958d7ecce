// Replies that come with HTTP 200 and a finish frame: failures all the same,
// doubts, and the valid answers that look like them.

import { oddReplies } from '../../js/cases.mjs'
import { failsForEver, forgotten, likeTheApp, patient, recovers, refusedForEver, stands, toldToModel } from '../../js/rows.mjs'
import * as act from './actors.mjs'
import {
  ANSWER, answer, call, callWith, errorFrame, overflow, PARTIAL, reasoning, refuse, reply, start, stream, text, TOOL_RESULT, toolCall,
} from './server.mjs'

/** Each is retried to the end, and no tool runs. */
const rejected = (...replies) => failsForEver(answer, { ...likeTheApp, script: [...replies, ...replies, ...replies] })

/** The tool runs, on this argument, with no retry. */
const runs = (parts, argument = '') => recovers([reply('tool_calls', ...parts)], {
  ...likeTheApp,
  toolRuns: 1,
  check: ({ server }) => server.requests[1]?.includes(JSON.stringify(`${TOOL_RESULT}:${argument}`).slice(1)) || 'the tool did not get its whole argument',
})

/** Each reply has calls with these ids. Each call runs once, the log opens again, and the history pairs calls and results. */
const getsIds = (...replies) => recovers([
  ...replies.map(ids => reply('tool_calls', ...ids.map((id, i) => callWith({ id, item: `item${i}`, args: `{"text":"${i}"}` })))), answer,
], {
  ...likeTheApp,
  setUp: trial => Promise.all([act.tool()(trial), act.persistence(trial)]),
  drive: act.restarts,
  toolRuns: replies.flat().length,
  check(trial) {
    const ids = trial.all('tool/call').map(({ callId }) => callId.split('|')[0])
    const paired = id => id.length > 3 && trial.server.requests.at(-1).split(`"${id}"`).length === 3
    return (trial.all('llm/retry').length === 0 && new Set(ids).size === ids.length && ids.every(paired)) || `the ids were ${ids}`
  },
})

/** pi-ai joins such calls in chat completions, so the model is told of one broken call. */
const joined = { 'twin-calls-get-ids': forgotten(reply('tool_calls', callWith({ args: '{"text":"one"}' }), callWith({ args: '{"text":"two"}' }))) }

/** Over Messages, DeepSeek's adapter refuses a call with no id before we see it. */
const refusedByDeepSeek = {
  'call-without-id': {
    ...getsIds([undefined], ['']),
    instead: async ({ has }) => has('dsh-llm-deepseek-api-key')
      && { ...rejected(reply('tool_calls', callWith({ id: undefined })), reply('tool_calls', callWith({ id: '' }))), drive: undefined, toolRuns: 0, check: undefined },
  },
}

const cutCall = callWith({ args: '{"path":"n.txt","text":"the first pa' })
/** 12 MB of short lines. */
const hugeCall = exchange => callWith({ args: JSON.stringify({ text: 'a', more: 'a\n'.repeat(4_000_000) }) })(exchange)
/** Leaves out a part's last events. */
const unfinished = (part, events) => exchange => part(exchange).slice(0, -events)

/** Calls that begin and never end, in the protocols that end each. */
const unfinishedCalls = {
  'unfinished-empty-call': toldToModel(reply('tool_calls', unfinished(call, 2))),
  'unfinished-nameless-call': toldToModel(reply('tool_calls', unfinished(callWith({ name: undefined }), 1))),
  'unfinished-cut-call': toldToModel(reply('tool_calls', unfinished(cutCall, 1))),
}

/** Cancels in the wait after this request, and starts another turn. */
const cancelsAndGoesOn = request => async trial => {
  trial.ctx.on('session/event', (_session, { type }) => {
    if (type === 'llm/retry' && trial.server.requests.length === request) queueMicrotask(() => act.cancel(trial))
  })
  await act.twoTurns(trial)
}

/** The disk fills up after the first request. */
const diskFillsUp = trial => trial.ctx.on('session/event', (_session, { type }) => {
  if (type === 'llm/retry') act.fullDisk(trial)
})

const thinking = reply('stop', reasoning(ANSWER))
const otherThinking = reply('stop', reasoning(PARTIAL))
const markup = '<｜DSML｜tool_calls>\n<｜DSML｜invoke name="probe">\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>\n'
/** In chat completions. The other protocols always bill one token, or none. */
const billed = tokens => ({ url }) => url.endsWith('/completions') ? [{ choices: [], usage: { prompt_tokens: 1, completion_tokens: tokens } }] : []

const kinds = {
  ...oddReplies,
  'call-without-name': recovers([undefined, 7].map(name => reply('tool_calls', callWith({ name }))), likeTheApp),
  'call-without-id': getsIds([undefined], ['']),
  'twin-calls-get-ids': getsIds(['same', 'same', 'same']),
  'call-twice-not-saved': forgotten(reply('tool_calls', callWith({ args: '{"text":"one"}' }), callWith({ args: '{"text":"one"}' }))),
  'only-blanks': rejected(reply('stop', text('\n\n')), reply('tool_calls', text(' ')), reply('stop', text(''))),
  'text-as-list': rejected(reply('stop', text([{ type: 'text', text: ANSWER }])), reply('stop', text([ANSWER]))),
  'arguments-as-object': recovers([reply('tool_calls', callWith({ args: { text: 'a' } }))], likeTheApp),
  'id-as-number': forgotten(reply('tool_calls', callWith({ id: 7 }))),

  'cut-by-backslash': toldToModel(reply('stop', callWith({ args: '{"text":"C:\\dir\\"}' }))),
  'cut-second-call': recovers([reply('tool_calls', call, callWith({ id: 'second', args: '{"text":"a","force":tr' }))], likeTheApp),
  'joined-calls': recovers([reply('tool_calls', callWith({ args: '{"text":"one"}{"text":"two"}' }))], likeTheApp),
  'nothing-then-length': stands([reply('length'), reply('length', text('\n'))], { ends: 'max-tokens', mute: true }),
  'only-reasoning': stands([thinking, otherThinking]),
  'only-reasoning-then-answer': recovers([reply('stop', reasoning(PARTIAL), text('\n'))], likeTheApp),
  'call-announced': stands([reply('tool_calls', text(ANSWER))]),
  'call-as-markup': stands([reply('stop', text(`${ANSWER}\n${markup}`))]),
  'doubt-then-length': stands([thinking, reply('length', text(PARTIAL))], { requests: 2 }),
  'length-then-length': stands([reply('length'), reply('length', text(PARTIAL))], { requests: 2, ends: 'max-tokens', mute: true }),

  'valid-spent-budget': { ...likeTheApp, script: [reply('stop', reasoning(ANSWER), billed(1))], route: { maxTokens: 1 }, requests: 1, ends: 'completed' },
  'valid-markup-explained': { ...likeTheApp, script: [reply('stop', text(`${markup}${ANSWER}`))], requests: 1, ends: 'completed' },
  'valid-reasoning-then-length': { ...likeTheApp, script: [reply('length', reasoning(ANSWER))], requests: 1, ends: 'max-tokens' },
  'valid-cut-call-then-length': { ...likeTheApp, script: [reply('length', text(ANSWER), cutCall)], requests: 1, ends: 'max-tokens' },
  'valid-blanks-then-call': runs([text('\n\n'), callWith({ args: '{"text":"{[\\"\\\\"}' })], '{["\\'),
  'valid-empty-arguments': runs([callWith({ args: '' })]),
  'valid-raw-newline': runs([callWith({ args: '{"text":"one\ntwo"}' })], 'one\ntwo'),
}

/** Returns the kinds but those that a protocol cannot express, and more, under its name and settings. */
const through = (name, settings, except, more) => Object.fromEntries(
  [...Object.entries(kinds).filter(([kind]) => !except.test(kind)), ...Object.entries(more ?? {})]
    .map(([kind, row]) => [name + kind, { ...row, ...settings }]))

/** What the first table asks of the usual protocols. */
const basics = {
  'http-401': refusedForEver(refuse(401)),
  'error-in-stream': failsForEver(stream(start, errorFrame('sticky_control_unavailable'))),
  'retry-then-tool': recovers([refuse(503), toolCall], { setUp: act.tool(), toolRuns: 1 }),
}

export const rows = adapter => adapter === 'deepseek'
  // This adapter mends no arguments.
  ? through('', {}, /raw-newline/, refusedByDeepSeek)
  : {
    ...kinds,
    ...joined,
    'doubt-on-6': stands([...Array(5).fill(refuse(503)), thinking], { requests: 6, check: undefined }),
    'doubt-on-5-then-failure': stands([...Array(4).fill(refuse(503)), thinking, refuse(503)], { requests: 6, invariants: true }),
    'doubt-after-cancel': recovers([...Array(5).fill(refuse(503)), otherThinking], { drive: cancelsAndGoesOn(5) }),
    'doubt-forgotten-at-cancel': recovers([otherThinking, refuse(503)], { drive: cancelsAndGoesOn(1) }),
    'doubt-takes-default-waits': stands([thinking], { provider: { retryPolicy: patient } }),
    'doubt-then-full-disk': stands([thinking], { requests: 1, setUp: diskFillsUp }),
    'doubt-kept-from-others': stands([thinking], { beforeRetry: act.alwaysRetries }),
    'doubt-runs-its-tool-once': stands([reply('tool_calls', callWith({ args: '{"text":"a"}' }), callWith({ id: 'second', args: '{"text":"b' })), overflow, answer], {
      toolRuns: 1, check: ({ server }) => server.requests[2]?.includes(`${TOOL_RESULT}:a`) || 'the whole call did not run',
    }),
    'hidden-reasoning': stands([reply('stop', text('\n'), billed(4000))], { mute: true }),
    'valid-hidden-reasoning-then-length': { script: [reply('length', billed(4000))], requests: 1, ends: 'max-tokens', mute: true },
    'valid-spent-before-call': { script: [reply('length', billed(8))], route: { maxTokens: 8 }, requests: 1, ends: 'max-tokens', mute: true },
    'valid-garbled-token-count': {
      ...likeTheApp,
      script: [reply('stop', text(ANSWER), billed('garbled'))],
      requests: 1,
      ends: 'completed',
      check: ({ events }) => !JSON.stringify(events).includes('garbled') || 'the count reached the log',
    },
    'valid-huge-call': { ...runs([hugeCall], 'a'), named: true },

    ...through('messages-', { provider: { api: 'anthropic-messages' } }, /^$/, {
      ...unfinishedCalls,
      'unfinished-call-without-id': runs([unfinished(callWith({ id: '', args: '{"text":"a"}' }), 1)], 'a'),
    }),
    // These two protocols have no finish that announces calls. pi-ai makes a text of Responses' ids, and gives Gemini's calls its own.
    ...through('responses-', { provider: { api: 'openai-responses' } }, /announced|id-as/, {
      ...basics,
      ...unfinishedCalls,
      'valid-deltas-stop-short': runs([callWith({ args: '{"text":"the first part"}', streamed: '{"text":"the fir' })], 'the first part'),
      'valid-deltas-garbled': runs([callWith({ args: '{"text":"the first part"}', streamed: '{"tethe first part"}' })], 'the first part'),
    }),
    // Gemini's arguments are an object.
    ...through('gemini-', { catalog: 'google' }, /announced|without-id|id-as|cut-|joined|as-object|twin|twice|raw-newline|spent/, basics),
  }
