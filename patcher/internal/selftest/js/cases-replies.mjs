// Replies that come with HTTP 200 and a finish frame: failures all the same,
// doubts, and the valid answers that look like them.

import * as act from './actors.mjs'
import {
  ANSWER, answer, call, callWith, errorFrame, finish, PARTIAL, reasoning, refuse, slowDown, start, stream, text, TOOL_RESULT, toolCall,
} from './replies.mjs'
import { failsForEver, patient, recovers, refusedForEver } from './rows.mjs'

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

/** @type {(script: import('./replies.mjs').Reply[], more?: Partial<Row>) => Row} A doubtful reply is asked for twice more, and then stands. */
const stands = (script, more) => ({ ...shipped, script, requests: 3, ends: 'completed', check: logsDoubt, unpatched: 'unseen', ...more })

/** @param {import('./trial.mjs').Trial} trial */
const logsDoubt = trial => trial.all('llm/retry').some(({ failure }) => failure.code === 'DOUBTFUL_REPLY') || 'no doubt was logged'

/** @type {(broken: import('./replies.mjs').Reply) => Row} The call stands, no tool runs, and the model is told. An adapter may refuse the call itself. */
const toldToModel = broken => stands([broken, broken, broken, answer], {
  requests: 4,
  setUp: act.tool({ required: true }),
  check: trial => trial.attempts[0]?.failure !== undefined || trial.all('tool/result').length === 1 || 'the model was not told of its broken call',
})

/** @type {(part: import('./replies.mjs').Part[], argument?: string) => Row} The tool runs, on this argument, with no retry. */
const runs = (parts, argument = '') => recovers([reply('tool_calls', ...parts)], {
  ...shipped,
  toolRuns: 1,
  check: ({ server }) => server.requests[1]?.includes(JSON.stringify(`${TOOL_RESULT}:${argument}`).slice(1)) || 'the tool did not get its whole argument',
})

const cutCall = callWith({ args: '{"path":"n.txt","text":"the first pa' })
/** @type {import('./replies.mjs').Part} 12 MB of short lines. */
const hugeCall = exchange => callWith({ args: JSON.stringify({ text: 'a', more: 'a\n'.repeat(4_000_000) }) })(exchange)
/** @type {(part: import('./replies.mjs').Part, events: number) => import('./replies.mjs').Part} Leaves out a part's last events. */
const unfinished = (part, events) => exchange => part(exchange).split(/(?<=\n\n)/).slice(0, -events).join('')

/** Calls that begin and never end, in the protocols that end each. */
const unfinishedCalls = {
  'unfinished-nameless-call': rejected(reply('stop', text(ANSWER), unfinished(call, 2)), reply('tool_calls', unfinished(callWith({ name: undefined }), 1))),
  'unfinished-cut-call': toldToModel(reply('tool_calls', unfinished(cutCall, 1))),
}

/** @type {(request: number) => act.Actor} Cancels in the wait after this request, and starts another turn. */
const cancelsAndGoesOn = request => async trial => {
  trial.ctx.on('session/event', (/** @type {unknown} */ _session, /** @type {any} */ { type }) => {
    if (type === 'llm/retry' && trial.server.requests.length === request) queueMicrotask(() => act.cancel(trial))
  })
  await act.twoTurns(trial)
}

/** @type {act.Actor} The disk fills up after the first request. */
const diskFillsUp = trial => trial.ctx.on('session/event', (/** @type {unknown} */ _session, /** @type {any} */ { type }) => {
  if (type === 'llm/retry') act.fullDisk(trial)
})

const thinking = reply('stop', reasoning(ANSWER))
const otherThinking = reply('stop', reasoning(PARTIAL))
const markup = '<｜DSML｜tool_calls>\n<｜DSML｜invoke name="probe">\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>\n'
/** @type {(tokens: number) => import('./replies.mjs').Part} In chat completions. The other protocols always bill one token, or none. */
const billed = tokens => ({ url }) => url.endsWith('/completions') ? `data: {"choices":[],"usage":{"prompt_tokens":1,"completion_tokens":${tokens}}}\n\n` : ''
/** @type {(value: unknown) => any} */
const mistyped = value => value

/** @type {Record<string, Row>} */
const kinds = {
  'call-without-name': rejected(reply('tool_calls', callWith({ name: undefined })), reply('tool_calls', callWith({ name: '' }))),
  'call-without-id': rejected(reply('tool_calls', callWith({ id: undefined })), reply('tool_calls', callWith({ id: '' }))),
  'nameless-call-not-saved': forgotten(reply('tool_calls', callWith({ name: undefined, id: undefined }))),
  'twin-calls-not-saved': forgotten(reply('tool_calls', callWith({ args: '{"text":"one"}' }), callWith({ args: '{"text":"two"}' }))),
  'only-blanks': rejected(reply('stop', text('\n\n')), reply('tool_calls', text(' ')), reply('stop', text(''))),
  'text-as-list': rejected(reply('stop', text(mistyped([{ type: 'text', text: ANSWER }]))), reply('stop', text(mistyped([ANSWER])))),
  'arguments-as-object': recovers([reply('tool_calls', callWith({ args: mistyped({ text: 'a' }) }))], { ...shipped, unpatched: 'unseen' }),
  'id-as-number': forgotten(reply('tool_calls', callWith({ id: mistyped(7) }))),

  'cut-call': toldToModel(reply('tool_calls', cutCall)),
  'cut-by-backslash': toldToModel(reply('stop', callWith({ args: '{"text":"C:\\dir\\"}' }))),
  'cut-second-call': recovers([reply('tool_calls', call, callWith({ id: 'second', args: '{"text":"a","force":tr' }))], { ...shipped, unpatched: 'unseen' }),
  'joined-calls': recovers([reply('tool_calls', callWith({ args: '{"text":"one"}{"text":"two"}' }))], { ...shipped, unpatched: 'unseen' }),
  'blank-after-tool': stands([toolCall, reply('stop', text('\n'))], { requests: 4, toolRuns: 1, mute: true }),
  'nothing-then-length': stands([reply('length'), reply('length', text('\n'))], { ends: 'max-tokens', mute: true }),
  'only-reasoning': stands([thinking, otherThinking]),
  'only-reasoning-then-answer': recovers([reply('stop', reasoning(PARTIAL), text('\n'))], { ...shipped, unpatched: 'unseen' }),
  'call-announced': stands([reply('tool_calls', text(ANSWER))]),
  'call-as-markup': stands([reply('stop', text(`${ANSWER}\n${markup}`))]),
  'doubt-then-failure': stands([thinking, slowDown(() => '9')], { requests: 2, invariants: true }),
  'doubt-then-length': stands([thinking, reply('length', text(PARTIAL))], { requests: 2 }),

  'valid-spent-budget': { ...shipped, script: [reply('stop', reasoning(ANSWER), billed(1))], route: { maxTokens: 1 }, requests: 1, ends: 'completed' },
  'valid-markup-explained': { ...shipped, script: [reply('stop', text(`${markup}${ANSWER}`))], requests: 1, ends: 'completed' },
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
    'doubt-on-6': stands([...Array(5).fill(refuse(503)), thinking], { requests: 6, check: undefined }),
    'doubt-on-5-then-failure': stands([...Array(4).fill(refuse(503)), thinking, refuse(503)], { requests: 6, invariants: true }),
    'doubt-after-cancel': recovers([...Array(5).fill(refuse(503)), otherThinking], { drive: cancelsAndGoesOn(5), unpatched: 'unseen' }),
    'doubt-forgotten-at-cancel': recovers([otherThinking, refuse(503)], { drive: cancelsAndGoesOn(1), unpatched: 'unseen' }),
    'doubt-takes-default-waits': stands([thinking], { provider: { retryPolicy: patient } }),
    'doubt-then-full-disk': stands([thinking], { requests: 1, setUp: diskFillsUp }),
    'doubt-kept-from-others': stands([thinking], { beforeRetry: act.alwaysRetries }),
    'doubt-runs-its-tool-once': stands([reply('tool_calls', callWith({ args: '{"text":"a"}' }), callWith({ id: 'second', args: '{"text":"b' })), refuse(429), answer], {
      setUp: act.tool({ required: true }), toolRuns: 1, check: ({ server }) => server.requests[2]?.includes(`${TOOL_RESULT}:a`) || 'the whole call did not run',
    }),
    'doubt-reopens': stands([refuse(401), reply('tool_calls', text(ANSWER)), stream(start, text(PARTIAL)), answer], {
      requests: 4, setUp: act.persistence, drive: act.restarts, check: act.historySent,
    }),
    'hidden-reasoning': stands([reply('stop', text('\n'), billed(4000))], { mute: true }),
    'valid-hidden-reasoning-then-length': { script: [reply('length', billed(4000))], requests: 1, ends: 'max-tokens', mute: true },
    'valid-spent-before-call': { script: [reply('length', billed(8))], route: { maxTokens: 8 }, requests: 1, ends: 'max-tokens', mute: true },
    'valid-huge-call': { ...runs([hugeCall], 'a'), named: true },

    ...through('messages-', { provider: { api: 'anthropic-messages' } }, /^$/, unfinishedCalls),
    // These two protocols have no finish that announces calls, and pi-ai gives their calls an id of its own.
    ...through('responses-', { provider: { api: 'openai-responses' } }, /announced|without-id|id-as/, {
      ...basics,
      ...unfinishedCalls,
      'valid-no-call-id': runs([callWith({ id: undefined })]),
      'valid-deltas-stop-short': runs([callWith({ args: '{"text":"the first part"}', streamed: '{"text":"the fir' })], 'the first part'),
      'valid-deltas-garbled': runs([callWith({ args: '{"text":"the first part"}', streamed: '{"tethe first part"}' })], 'the first part'),
    }),
    // Gemini's arguments are an object.
    ...through('gemini-', { catalog: 'google' }, /announced|without-id|id-as|cut-|joined|as-object|twin|raw-newline|spent/, basics),
  }
