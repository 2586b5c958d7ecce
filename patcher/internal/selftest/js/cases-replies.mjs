// Replies that come with HTTP 200 and a finish frame: those that are failures
// all the same, and the valid answers that look like them.

import * as act from './actors.mjs'
import {
  ANSWER, answer, call, callWith, errorFrame, finish, PARTIAL, reasoning, refuse, start, stream, text, TOOL_RESULT, toolCall,
} from './replies.mjs'
import { failsForEver, recovers, refusedForEver } from './rows.mjs'

/**
 * @typedef {import('./rows.mjs').Row} Row
 * @typedef {(reason: string, ...parts: import('./replies.mjs').Part[]) => import('./replies.mjs').Reply} Ending
 */

/** @type {Ending} */
const reply = (reason, ...parts) => stream(start, ...parts, finish(reason))

/** The shipped app runs without the packages' own checks, which would catch some of these. */
const shipped = { invariants: false, setUp: act.tool() }

/** @type {(...replies: import('./replies.mjs').Reply[]) => Row} Each is retried to the end, and no tool runs. */
const rejected = (...replies) => failsForEver(answer, { ...shipped, script: [...replies, ...replies, ...replies], unpatched: 'unseen' })

/** @type {(broken: import('./replies.mjs').Reply) => Row} It is retried, and the saved conversation opens and goes on. */
const forgotten = broken => recovers([broken, answer], {
  ...shipped,
  setUp: trial => Promise.all([act.tool()(trial), act.persistence(trial)]),
  drive: act.restarts,
  check: trial => trial.attempts[1]?.number === 2 ? act.historySent(trial) : 'the broken call was accepted',
  unpatched: 'unseen',
})

/** @type {(script: import('./replies.mjs').Reply[]) => Row} */
const acceptedAtLast = script => ({ ...shipped, script, requests: 6, ends: 'completed', unpatched: 'unseen' })

/** @type {(part: import('./replies.mjs').Part[], argument?: string) => Row} The tool runs, on this argument, with no retry. */
const runs = (parts, argument = '') => recovers([reply('tool_calls', ...parts)], {
  ...shipped,
  toolRuns: 1,
  check: ({ server }) => server.requests[1]?.includes(JSON.stringify(`${TOOL_RESULT}:${argument}`).slice(1)) || 'the tool did not get its whole argument',
})

const cutCall = callWith({ args: `{"path":"n.txt","text":"${PARTIAL} pa` })
/** @type {(part: import('./replies.mjs').Part, events: number) => import('./replies.mjs').Part} Leaves out a part's last events. */
const unfinished = (part, events) => exchange => part(exchange).split(/(?<=\n\n)/).slice(0, -events).join('')

/** @type {Row} Calls that begin and never end, in the protocols that end each. */
const unfinishedCalls = rejected(
  reply('stop', text(ANSWER), unfinished(call, 2)),
  reply('tool_calls', unfinished(callWith({ id: undefined }), 1)),
  reply('tool_calls', unfinished(cutCall, 1)),
)

/** Cancels in the fifth wait, and starts another turn. */
const cancelsAndGoesOn = async (/** @type {import('./trial.mjs').Trial} */ trial) => {
  trial.ctx.on('session/event', (/** @type {unknown} */ _session, /** @type {any} */ { type }) => {
    if (type === 'llm/retry' && trial.server.requests.length === 5) queueMicrotask(() => act.cancel(trial))
  })
  await act.twoTurns(trial)
}

const thinking = reply('stop', reasoning(ANSWER))

/** @type {Record<string, Row>} */
const kinds = {
  'cut-call': rejected(reply('tool_calls', cutCall), reply('stop', cutCall)),
  'cut-second-call': recovers([reply('tool_calls', call, callWith({ id: 'second', args: '{"text":"a","force":tr' }))], { ...shipped, unpatched: 'unseen' }),
  'call-without-name': rejected(reply('tool_calls', callWith({ name: undefined })), reply('tool_calls', callWith({ name: '' }))),
  'call-without-id': rejected(reply('tool_calls', callWith({ id: undefined })), reply('tool_calls', callWith({ id: '' }))),
  'nameless-call-not-saved': forgotten(reply('tool_calls', callWith({ name: undefined, id: undefined }))),
  'twin-calls-not-saved': forgotten(reply('tool_calls', callWith({ args: '{"text":"one"}' }), callWith({ args: '{"text":"two"}' }))),
  'only-blanks': rejected(reply('stop', text('\n\n')), reply('tool_calls', text(' ')), reply('stop', text(''))),
  'nothing-then-length': rejected(reply('length'), reply('length', text('\n'))),
  'only-reasoning': acceptedAtLast([thinking]),
  'only-reasoning-then-answer': recovers([reply('stop', reasoning(PARTIAL), text('\n'))], { ...shipped, unpatched: 'unseen' }),
  'call-announced': acceptedAtLast([reply('tool_calls', text(ANSWER))]),

  'valid-reasoning-then-length': { ...shipped, script: [reply('length', reasoning(ANSWER))], requests: 1, ends: 'max-tokens' },
  'valid-cut-call-then-length': { ...shipped, script: [reply('length', text(ANSWER), cutCall)], requests: 1, ends: 'max-tokens' },
  'valid-blanks-then-call': runs([text('\n\n'), callWith({ args: '{"text":"{[\\"\\\\"}' })], '{["\\'),
  'valid-empty-arguments': runs([callWith({ args: '' })]),
  'valid-raw-newline': runs([callWith({ args: '{"text":"one\ntwo"}' })], 'one\ntwo'),
}

/**
 * Returns the kinds but those that a protocol cannot express, and more, under its name and settings.
 * @type {(name: string, settings: Partial<Row>, except: RegExp, more?: Record<string, Row>) => Record<string, Row>}
 */
const through = (name, settings, except, more) => Object.fromEntries(
  [...Object.entries(kinds).filter(([kind]) => !except.test(kind)), ...Object.entries(more ?? {})]
    .map(([kind, row]) => [name + kind, { ...row, ...settings }]))

/** @type {Record<string, Row>} What the first table asks of the usual protocols. */
const basics = {
  'http-401': refusedForEver(refuse(401)),
  'error-in-stream': failsForEver(stream(start, errorFrame('sticky_control_unavailable'))),
  'retry-then-tool': recovers([refuse(503), toolCall], { setUp: act.tool(), toolRuns: 1 }),
}

/** @type {(adapter: import('./harness.mjs').Adapter) => Record<string, Row>} */
export const replyCases = adapter => adapter === 'deepseek'
  // This adapter mends no arguments.
  ? through('', {}, /raw-newline/)
  : {
    ...kinds,
    'only-reasoning-on-6': acceptedAtLast([...Array(5).fill(refuse(503)), thinking]),
    'only-reasoning-after-cancel': recovers([...Array(5).fill(refuse(503)), thinking], { drive: cancelsAndGoesOn, unpatched: 'unseen' }),
    'valid-hidden-reasoning-then-length': {
      script: [reply('length', () => 'data: {"choices":[],"usage":{"prompt_tokens":1,"completion_tokens":4000}}\n\n')], requests: 1, ends: 'max-tokens', mute: true,
    },
    ...through('messages-', { provider: { api: 'anthropic-messages' }, ours: true }, /^$/, { 'unfinished-calls': unfinishedCalls }),
    // These two protocols have no finish that announces calls.
    ...through('responses-', { provider: { api: 'openai-responses' }, ours: true }, /announced/, {
      ...basics,
      'unfinished-calls': unfinishedCalls,
      'valid-deltas-stop-short': runs([callWith({ args: '{"text":"the first part"}', streamed: '{"text":"the fir' })], 'the first part'),
    }),
    // Gemini's arguments are an object, and pi-ai makes up the ids that it lacks.
    ...through('gemini-', { catalog: 'google', ours: true }, /announced|cut-|without-id|twin|raw-newline/, basics),
  }
