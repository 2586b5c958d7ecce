// The pure parts, without DSH.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { plugin } from './given.mjs'

/** Makes a test of each line: its name, the arguments, and last the result. */
function table(work, lines) {
  for (const [name, ...rest] of lines) test(`${work.name}: ${name}`, () => assert.deepEqual(work(...rest.slice(0, -1)), rest.at(-1)))
}

function outcome(seen, reply) {
  const sound = { calls: 0, said: true, thought: false, text: 'Done.', outputTokens: 5 }
  const got = plugin.retryFiveOutcome({ kind: 'stop', reached: true, silent: false, firstStep: false, mayAsk: true, reply: { ...sound, ...reply }, ...seen })
  return got ? `${got.origin} ${got.failure.code}` : 'accepted'
}
const unsent = (code, message = 'it failed', more) => ({ kind: 'error', failure: { code, message, ...more }, reached: false, silent: true })
const blank = { said: false, text: '\n' }
const DOUBT = 'doubt DOUBTFUL_REPLY', WORSE = 'upstream DOUBTFUL_REPLY'

table(outcome, [
  ['an answer', {}, {}, 'accepted'],
  ['a call', { kind: 'tool-calls' }, { calls: 1, said: false }, 'accepted'],
  ['no finish frame', { kind: undefined }, {}, 'upstream STREAM_CLOSED'],
  ['a check of ours threw', { reply: undefined }, {}, 'accepted'],
  ['a failure in silence', unsent('TRANSPORT'), {}, 'local TRANSPORT'],
  ['a failure where nothing shows', { ...unsent('TRANSPORT'), silent: false }, {}, 'upstream TRANSPORT'],
  ['a local code where nothing shows', { ...unsent('UNKNOWN_MODEL'), silent: false }, {}, 'local UNKNOWN_MODEL'],
  ['a local code from the server', { ...unsent('UNKNOWN_MODEL'), reached: true }, {}, 'upstream UNKNOWN_MODEL'],
  ['a local code with a status', unsent('UNKNOWN_MODEL', 'x', { status: 404 }), {}, 'upstream UNKNOWN_MODEL'],
  ["a server's code in silence", unsent('AUTH'), {}, 'upstream AUTH'],
  ['a status in silence', unsent('HTTP_418', 'x', { status: 418 }), {}, 'upstream HTTP_418'],
  ['a status in the message', unsent('PI_AI_ERROR', '404 not found'), {}, 'upstream PI_AI_ERROR'],
  ["another attempt's sign-in", unsent('TRANSPORT', 'OAuth refresh failed for p'), {}, 'upstream TRANSPORT'],
  ['a throw in silence', { ...unsent('X'), thrown: true }, {}, 'upstream X'],
  ['a nameless call', {}, { calls: 1, refused: 'a tool call with no id or no name' }, 'upstream MALFORMED_RESPONSE'],
  ['a nameless call at the token limit', { kind: 'max-tokens' }, { calls: 1, refused: 'a tool call with no id or no name' }, 'accepted'],
  ['a wrong type at the token limit', { kind: 'max-tokens' }, { refused: 'a part of the wrong type' }, 'upstream MALFORMED_RESPONSE'],
  ['a blank first step', { firstStep: true }, blank, 'upstream EMPTY_RESPONSE'],
  ['a blank first step with reasoning', { firstStep: true }, { ...blank, thought: true }, DOUBT],
  ['a blank first step at the token limit', { firstStep: true, kind: 'max-tokens' }, blank, DOUBT],
  ['a blank first step that spent the budget', { firstStep: true, maxTokens: 5 }, blank, 'accepted'],
  ['a blank later step', {}, blank, DOUBT],
  ['a doubt on the last request', { mayAsk: false }, blank, 'accepted'],
  ['a cut call', {}, { calls: 1, flawed: 'cut' }, DOUBT],
  ['a cut call that spent the budget', { maxTokens: 5 }, { calls: 1, flawed: 'cut' }, 'accepted'],
  ['a cut call one token short of it', { maxTokens: 6 }, { calls: 1, flawed: 'cut' }, DOUBT],
  ['a call that never came', { kind: 'tool-calls' }, {}, DOUBT],
  ['markup at the end', {}, { text: 'So:\n</｜DSML｜tool_calls>\n' }, DOUBT],
  ['markup that was cut', {}, { text: '<｜｜DSML｜｜invoke name="wri' }, DOUBT],
  ['markup that is explained', {}, { text: '<｜DSML｜tool_calls> opens a call.' }, 'accepted'],
  ['markup beside a call', {}, { calls: 1, text: '</｜DSML｜tool_calls>' }, 'accepted'],
  ['an answer after a doubt', { keptKind: 'stop' }, {}, 'accepted'],
  ['a doubt after a doubt, on the last request', { keptKind: 'stop', mayAsk: false }, blank, DOUBT],
  ['a doubt that spent the budget, after a doubt', { keptKind: 'stop', maxTokens: 5 }, blank, WORSE],
  ['the token limit after a doubt', { keptKind: 'stop', kind: 'max-tokens' }, {}, WORSE],
  ['text and the token limit, after only the limit', { keptKind: 'max-tokens', kind: 'max-tokens' }, {}, 'accepted'],
])

table(plugin.retryFiveIsLocal, [
  ...['MISSING_CREDENTIAL', 'UNSUPPORTED_OPTION', 'INVALID_IMAGE', 'IMAGE_TOO_LARGE', 'REQUEST_HEADERS', 'INVALID_CONFIG', 'NO_CREDENTIAL_STORE', 'ENOSPC']
    .map(code => [code, { code }, true]),
  ...['AUTH', 'INVALID_REQUEST', 'IMAGE_SAFETY', 'ECONNRESET', 'UNKNOWN'].map(code => [code, { code }, false]),
  ['a local code for a response', { code: 'UNSUPPORTED_CONTENT', message: 'an unknown response block' }, false],
  ['a file error that lost its code', { code: 'UNKNOWN', message: 'EACCES: permission denied' }, true],
  ['a connection that a firewall refuses', { code: 'EACCES', syscall: 'connect' }, false],
  ['a closed conversation', { name: 'SessionHandleClosedError' }, true],
  ['a cause', { cause: { cause: { code: 'ENOENT' } } }, true],
  ['nothing', undefined, false],
])

/** Takes attempts as an origin's first letter and their requests. Says after each whether the model may be asked, else which reply stands. */
function count(attempts) {
  let step = plugin.retryFiveStep({}, { turn: 1, step: 1 })
  return attempts.split(' ').map(([letter, requests = 1], i) => {
    const origin = { l: 'local', u: 'upstream', d: 'doubt' }[letter]
    step = plugin.retryFiveCount(step, { origin, requests: Number(requests), reply: origin === 'doubt' ? `reply${i + 1}` : undefined })
    return step.open ? 'ask' : step.kept ?? 'end'
  }).join(' ')
}

table(count, [
  ['five retries', 'u u u u u u', 'ask ask ask ask ask end'],
  ["an SDK's own retries", 'u3 u3', 'ask end'],
  ['local faults use no request', 'l0 u u u u u u', 'ask ask ask ask ask ask end'],
  ['local faults that a plugin retries', 'l0 l0 l0 l0 l0 l0', 'ask ask ask ask ask end'],
  ['three doubts', 'd d d', 'ask ask reply1'],
  ['a failure after a doubt', 'u d u', 'ask ask reply2'],
  ['a local fault after a doubt', 'd l0', 'ask reply1'],
  ['doubts out of the same six', 'u u u u d d', 'ask ask ask ask ask reply5'],
  ['a reply stands only once', 'd u d', 'ask reply1 end'],
])

const retryAfter = headers => plugin.retryFiveRetryAfter(name => headers[name], Date.UTC(2030, 0, 1))

table(retryAfter, [
  ['seconds', { 'retry-after': ' 2 ' }, 2000],
  ['a fraction, as bytes', { 'retry-after': Buffer.from('1.5') }, 1500],
  ['a date', { 'retry-after': 'Tue, 01 Jan 2030 00:00:07 GMT' }, 7000],
  ['a date with no zone', { 'retry-after': 'Tue Jan  1 00:00:07 2030' }, 7000],
  ['a past date', { 'retry-after': 'Sun, 06 Nov 1994 08:49:37 GMT' }, undefined],
  ['milliseconds', { 'retry-after-ms': '250', 'retry-after': '1' }, 250],
  ['bad milliseconds', { 'retry-after-ms': 'soon', 'retry-after': '1' }, 1000],
  ...['0', '-5', '', 'soon', '1.2.3'].map(value => [`"${value}"`, { 'retry-after': value }, undefined]),
  ['no header', {}, undefined],
])

const waits = theirs => Object.values(plugin.retryFiveWaits(theirs))

table(waits, [
  ['no policy', undefined, [500, 10_000, 0.1]],
  ['shorter ones', { initialDelayMs: 10, maxDelayMs: 20, jitterRatio: 1 }, [500, 10_000, 0.1]],
  ['one of each', { initialDelayMs: 2000, maxDelayMs: 4000, jitterRatio: 0 }, [2000, 10_000, 0]],
])

const usual = { mode: 'normal', retryableCodes: ['SERVER'], maxRetries: 2, maxDelayMs: 10_000 }

table(plugin.retryFiveIsListed, [
  ['a listed code', { failure: { code: 'SERVER' }, retryPolicy: usual }, 2, true],
  ['past its count', { failure: { code: 'SERVER' }, retryPolicy: usual }, 3, false],
  ['past its longest wait', { failure: { code: 'SERVER', providerRetryAfterMs: 10_001 }, retryPolicy: usual }, 1, false],
  ['another code', { failure: { code: 'AUTH' }, retryPolicy: usual }, 1, false],
  ['a policy that asks the others first', { failure: { code: 'SERVER' }, retryPolicy: { mode: 'always' } }, 1, false],
  ['no policy', { failure: { code: 'SERVER' } }, 1, false],
])

table(plugin.retryFiveArguments, [
  ['none', 'id', '', '{}', undefined],
  ['a raw newline and a bad escape', 'id', '{"a":"one\ntwo \\d"}', '{"a":"one\\ntwo \\\\d"}', undefined],
  ['a comma too many', 'id', '{"a":[1,], }', '{"a":[1]}', undefined],
  ['two calls', 'id', '{"a":"}"}{"a":2}', '{"a":"}"}', 'joined'],
  ['a lone backslash', 'id', '{"a":"C:\\"}', '{}', 'cut'],
  ['a quote inside a string', 'id', '{"a":"say "hi" now"}', '{"a":"say "}', 'cut'],
  ['a long unquoted word', 'id', `{"a":${'w'.repeat(2_000_000)}`, '{}', 'cut'],
  ['12 MB of short lines, cut', 'a|b', `{"a":"${'a\\n'.repeat(4_000_000)}`, '{}', 'cut'],
  ['deltas that stop short', 'a|b', '{"a":"\\u4e2d', '{"a":"中文"}', undefined],
  ['deltas that start late', 'a|b', 'st {part"}', '{"a":"first {part"}', undefined],
  ['deltas that stop in a literal', 'a|b', '{ "a": tr', '{"a":true,"n":1}', undefined],
  ['deltas that stop before a literal', 'a|b', '{"force', '{"force":true}', undefined],
])

const follow = chunks => async function* () { yield* chunks }
const guarded = chunks => Array.fromAsync(plugin.retryFiveGuard({}, { turn: 1, step: 1 }, {}, follow(chunks)))
const stop = { type: 'finish', reason: { kind: 'stop' } }

test('a reply passes whole if a check throws', async () => {
  const chunks = [{ type: 'usage', usage: null }, stop]
  assert.deepEqual(await guarded(chunks), chunks)
})

test('a count that is no number does not reach dsh-llm', async () => {
  const chunks = await guarded([{ type: 'text-delta', index: 0, text: 'a' }, { type: 'usage', usage: { outputTokens: NaN } }, stop])
  assert.deepEqual(chunks.map(chunk => chunk.reason?.failure.code ?? chunk.type), ['text-delta', 'MALFORMED_RESPONSE'])
})

test('a delta with no id yet stays out of the log, and its call goes on', async () => {
  const end = { type: 'block-end', index: 0, block: { type: 'tool-call', id: 'late', name: 'probe', arguments: '{}' } }
  assert.deepEqual(await guarded([{ type: 'tool-call-delta', index: 0, id: '', argumentsDelta: '{}' }, end, stop]), [end, stop])
})

test("a block's end overrules its deltas", async () => {
  const chunks = await guarded([{ type: 'text-delta', index: 0, text: 'a' }, { type: 'block-end', index: 0, block: { type: 'text', text: '' } }, stop])
  assert.equal(chunks.at(-1).reason.failure.code, 'EMPTY_RESPONSE')
})

test('a delta loses its empty name, and keeps its arguments', async () => {
  const delta = { type: 'tool-call-delta', index: 0, id: 'id', argumentsDelta: '{}' }
  const first = { ...delta, name: 'probe', argumentsDelta: '' }
  assert.deepEqual(await guarded([first, { ...delta, name: '' }, stop]), [first, delta, stop])
})
