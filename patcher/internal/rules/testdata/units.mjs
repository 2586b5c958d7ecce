// The pure parts, without DSH.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { flawOf } from '../js/arguments.ts'
import { failedAs } from '../js/attempt.ts'
import { retryAfter } from '../js/channels.ts'
import { formAfter, mendedCopy } from '../js/emoji.ts'
import { callIds } from '../js/ids.ts'
import { isLocal } from '../js/origin.ts'
import { outcomeOf } from '../js/outcome.ts'
import { count, stepOf } from '../js/step.ts'
import { wordsOf } from '../js/words.ts'
import { table } from './table.mjs'

const named = got => got ? `${got.origin} ${got.failure.code}${got.final ? ' final' : ''}` : 'accepted'

/** By default the adapter fails before any chunk, where a request would have shown and none did. */
function failure(code, message, { read, wire, ...more } = {}) {
  const finish = { reason: { kind: 'error', failure: { code, message, ...more } } }
  return named(failedAs({ finish, ...read }, { provider: 'gpu-500', requests: 0, watched: true, ...wire }))
}
const unwatched = { wire: { watched: false } }

table(failure, [
  ['no finish frame', '', '', { read: { finish: undefined } }, 'upstream STREAM_CLOSED'],
  ['in silence', 'TRANSPORT', 'x', {}, 'local TRANSPORT'],
  ['where nothing shows', 'TRANSPORT', 'x', unwatched, 'upstream TRANSPORT'],
  ['a local code where nothing shows', 'UNKNOWN_MODEL', 'x', unwatched, 'local UNKNOWN_MODEL'],
  ['a local code from the server', 'UNKNOWN_MODEL', 'x', { wire: { requests: 1 } }, 'upstream UNKNOWN_MODEL'],
  ['a local code after a chunk', 'UNKNOWN_MODEL', 'x', { read: { begun: true } }, 'upstream UNKNOWN_MODEL'],
  ['a local code with a status', 'UNKNOWN_MODEL', 'x', { status: 404 }, 'upstream UNKNOWN_MODEL'],
  ["a server's code in silence", 'AUTH', 'x', {}, 'upstream AUTH'],
  ['a status in the message', 'PI_AI_ERROR', '404 not found', {}, 'upstream PI_AI_ERROR'],
  ['a status after a name', 'PI_AI_ERROR', 'OpenAI API error (404): none', {}, 'upstream PI_AI_ERROR'],
  ['a name like a status', 'PI_AI_ERROR', 'No key for gpu-480', {}, 'local PI_AI_ERROR'],
  ['a code that came of the name', 'SERVER', 'No key for gpu-500', {}, 'local SERVER'],
  ['a name like a response', 'MISSING_CREDENTIAL', 'no key for "gw-responses"', unwatched, 'local MISSING_CREDENTIAL'],
  ["another attempt's sign-in", 'TRANSPORT', 'OAuth refresh failed for gpu-500', {}, 'upstream TRANSPORT'],
  ['a throw in silence', '', '', { read: { thrown: { code: 'X' } } }, 'upstream X'],
  ['a hang', 'TIMEOUT', 'x', { wire: { hung: true } }, 'upstream TIMEOUT final'],
])

function outcome({ kind = 'stop', ...asking }, reply) {
  const sound = { calls: 0, said: true, thought: false, text: 'Done.', outputTokens: 5 }
  return named(outcomeOf(kind, { ...sound, ...reply }, { firstStep: false, mayAsk: true, ...asking }))
}
const blank = { said: false, text: '\n' }
const DOUBT = 'doubt DOUBTFUL_REPLY', WORSE = `${DOUBT} final`

table(outcome, [
  ['an answer', {}, {}, 'accepted'],
  ['a call', { kind: 'tool-calls' }, { calls: 1, said: false }, 'accepted'],
  ['a call twice', {}, { calls: 1, refused: 'one tool call twice' }, 'upstream MALFORMED_RESPONSE'],
  ['a call twice at the token limit', { kind: 'max-tokens' }, { calls: 1, refused: 'one tool call twice' }, 'accepted'],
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
  ['a call that never came', { kind: 'tool-calls' }, { text: 'a'.repeat(399) }, DOUBT],
  ['an answer under such a finish', { kind: 'tool-calls' }, { text: 'a'.repeat(400) }, 'accepted'],
  ['markup after a long text', { kind: 'tool-calls' }, { text: `${'a'.repeat(400)}</｜DSML｜tool_calls>` }, DOUBT],
  ['markup at the end', {}, { text: 'So:\n</｜DSML｜tool_calls>\n' }, DOUBT],
  ['markup that was cut', {}, { text: '<｜｜DSML｜｜invoke name="wri' }, DOUBT],
  ['markup that is explained', {}, { text: '<｜DSML｜tool_calls> opens a call.' }, 'accepted'],
  ['markup beside a call', {}, { calls: 1, text: '</｜DSML｜tool_calls>' }, 'accepted'],
  ['an answer after a doubt', { kept: true }, {}, 'accepted'],
  ['a doubt after a doubt, on the last request', { kept: true, mayAsk: false }, blank, DOUBT],
  ['a doubt that spent the budget, after a doubt', { kept: true, maxTokens: 5 }, blank, WORSE],
  ['the token limit after a doubt', { kept: true, kind: 'max-tokens' }, {}, WORSE],
])

table(isLocal, [
  ...['MISSING_CREDENTIAL', 'UNSUPPORTED_OPTION', 'INVALID_IMAGE', 'IMAGE_TOO_LARGE', 'REQUEST_HEADERS', 'INVALID_CONFIG',
    'NO_CREDENTIAL_STORE', 'ENOSPC', 'ENOTDIR', 'SQLITE_FULL'].map(code => [code, { code }, true]),
  ...['AUTH', 'INVALID_REQUEST', 'IMAGE_SAFETY', 'ECONNRESET', 'UNKNOWN'].map(code => [code, { code }, false]),
  ['a local code for a response', { code: 'UNSUPPORTED_CONTENT', message: 'an unknown response block' }, false],
  ['a file error that lost its code', { code: 'UNKNOWN', message: 'EACCES: permission denied' }, true],
  ['a connection that a firewall refuses', { code: 'EACCES', syscall: 'connect' }, false],
  ['a closed conversation', { name: 'SessionHandleClosedError' }, true],
  ['a cause', { cause: { cause: { code: 'ENOENT' } } }, true],
  ['nothing', undefined, false],
])

/** Takes attempts as a letter and their requests. Says after each whether the model may be asked, else which reply stands. */
function counted(attempts) {
  let step = stepOf({}, { turn: 1, step: 1 })
  return attempts.split(' ').map(([letter, requests = 1], i) => {
    step = count(step, {
      origin: { l: 'local', d: 'doubt' }[letter] ?? 'upstream',
      failure: { code: letter === 'o' ? 'CONTEXT_WINDOW_EXCEEDED' : 'SERVER' },
      final: letter === 'h',
      requests: Number(requests),
      kept: letter === 'd' ? `reply${i + 1}` : undefined,
    })
    return step.open ? 'ask' : step.kept ?? 'end'
  }).join(' ')
}

table(counted, [
  ['five retries', 'u u u u u u', 'ask ask ask ask ask end'],
  ["an SDK's own retries", 'u3 u3', 'ask end'],
  ['local faults use no request', 'l u u u u u u', 'ask ask ask ask ask ask end'],
  ['local faults that a plugin retries', 'l l l l l l', 'ask ask ask ask ask end'],
  ['three doubts', 'd d d', 'ask ask reply1'],
  ['failures after a doubt', 'u d u u u u', 'ask ask ask ask ask reply2'],
  ['three doubts between failures', 'd u d u d', 'ask ask ask ask reply1'],
  ['an overflow after a doubt', 'd o', 'ask reply1'],
  ['a hang after a doubt', 'd h', 'ask reply1'],
  ['hangs and overflows with no doubt', 'h o h', 'ask ask ask'],
  ['a local fault after a doubt', 'd l', 'ask reply1'],
  ['doubts out of the same six', 'u u u u d d', 'ask ask ask ask ask reply5'],
  ['a reply stands only once', 'd h d', 'ask reply1 end'],
])

const hinted = headers => retryAfter(name => headers[name], Date.UTC(2030, 0, 1))

table(hinted, [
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

const words = body => wordsOf({ body: Buffer.from(body) })

table(words, [
  ['an error object', '{"error":{"message":"余额不足"}}', '余额不足'],
  ['an error string, after a BOM', '\ufeff{"error":"down"}', 'down'],
  ['a short key', '{"code":500,"msg":"down"}', 'down'],
  ['a whole reply', '{"message":{"content":"secret"},"choices":[]}', undefined],
  ['cut JSON', '{"error":{"mess', undefined],
  ['nothing', '', undefined],
])

test('only a request with half an emoji is copied, and only that is changed', () => {
  const whole = { signal: new AbortController().signal, temperature: NaN, messages: [{ content: [{ text: '🟢 中' }], source: null }] }
  assert.equal(mendedCopy({}, whole, { form: 'mended' }), undefined)
  const mended = mendedCopy({}, { ...whole, system: '\udfe2', messages: [...whole.messages, { text: 'x\ud83d' }] }, { form: 'mended' })
  assert.deepEqual(mended, { ...whole, system: '\ufffd', messages: [...whole.messages, { text: 'x\ufffd' }] })
  assert.ok(mended.signal === whole.signal && mended.messages[0] === whole.messages[0])
})

const forms = (...statuses) => statuses.reduce((all, status) => [...all, formAfter(all.at(-1), status)], ['as-is']).slice(1).join(' ')

table(forms, [
  ['no refusal', 503, 401, 0, 200, 'as-is as-is as-is as-is'],
  ['refusals', 400, 422, 422, 'nameless mended nameless'],
  ['a relay that needs the name', 400, 403, 503, 'nameless mended mended'],
  ['cut streams after a refusal', 400, 200, 0, 'nameless nameless nameless'],
])

/** Takes calls as their id, name and arguments. */
function ids(...calls) {
  const idFor = callIds()
  const given = calls.map(([id, name = 'a', args = '{}']) => idFor(id, name, args) ?? 'twice')
  assert.equal(new Set(given).size, given.length)
  return given.map(id => /^call_[\da-f]{24}$/.test(id) ? 'ours' : id).join(' ')
}

table(ids, [
  ['sound ones', ['x'], ['y|item'], 'x y|item'],
  ['none', [''], [undefined], [''], 'ours ours ours'],
  ['none in Responses', ['|item'], ['undefined|item'], ['null|null'], 'ours ours ours'],
  ['one id for different calls', ['x'], ['x', 'b'], ['x', 'a', '{"a":1}'], 'x ours ours'],
  ['the same in Responses', ['x|1'], ['x|2', 'b'], 'x|1 ours'],
  ['equal calls that are two items', ['x|1'], ['x|2'], 'x|1 ours'],
  ['one item twice', ['undefined|1'], ['undefined|1'], 'ours twice'],
  ['a call twice', ['x'], ['x', 'b'], ['x', 'b'], 'x ours twice'],
])

/** Log format 0 stands for the releases that close cut JSON, and 4 for those that put {} in its place. */
const flaw = (version, ...call) => flawOf({ session: { header: { version } } }, ...call)

table(flaw, [
  ['none', 0, 'id', '', '{}', undefined],
  ['none, with a blank', 0, 'id', '{ }', '{ }', undefined],
  ...['null', '{}{}', '{}""', '"{}"', '{""}', 'None', '()', '"None"', '{}"'].flatMap(text => [
    [`${text}, emptied`, 4, 'id', text, '{}', 'empty'],
    [`${text}, as it came`, 0, 'id', text, text, 'empty'],
  ]),
  ['no value yet', 4, 'id', '{""', '{}', 'broken'],
  ['a lone brace in a string', 0, 'id', '"{"', '"{"', undefined],
  ['two braces, as they came', 0, 'id', '{{', '{{', 'broken'],
  ['a path and no object', 4, 'id', '"/"', '{}', 'broken'],
  ['deltas with no value, and a whole call', 4, 'a|b', 'null', '{"a":1}', undefined],
  ['words, for a tool with parameters', 4, 'id', 'no arguments', '{}', false, 'broken'],
  ['words, for a tool with none', 4, 'id', 'no arguments', '{}', true, 'empty'],
  ['a cut call, for a tool with none', 4, 'id', '{"a":"b', '{}', true, 'broken'],
  ['a whole call, for a tool with none', 4, 'id', '{"a":1}', '{"a":1}', true, undefined],
  ['a lone brace', 4, 'id', '{', '{}', 'unsure'],
  ['a raw newline and a bad escape', 0, 'id', '{"a":"one\ntwo \\d"}', '{"a":"one\\ntwo \\\\d"}', undefined],
  ['a comma too many, mended', 0, 'id', '{"a":[1,], }', '{"a":[1]}', undefined],
  ['a comma too many, emptied', 4, 'id', '{"a":[1,], }', '{}', 'broken'],
  ['a brace too many', 0, 'id', '{"a":1}}', '{"a":1}', undefined],
  ['two calls, of which the first is taken', 0, 'id', '{"a":"}"}{"a":2}', '{"a":"}"}', 'unsure'],
  ['two calls, emptied', 4, 'id', '{"a":"}"}{"a":2}', '{}', 'broken'],
  ['an object in a string', 4, 'id', '"{\\"a\\":1}"', '{}', 'broken'],
  ['a lone backslash', 0, 'id', '{"a":"C:\\"}', '{}', 'broken'],
  ['a quote inside a string', 0, 'id', '{"a":"say "hi" now"}', '{"a":"say "}', 'broken'],
  ['no last brace, closed', 0, 'id', '{"a":true', '{"a":true}', 'unsure'],
  ['no last brace after a digit', 0, 'id', '{"a":20', '{"a":20}', 'broken'],
  ['a long unquoted word', 0, 'id', `{"a":${'w'.repeat(2_000_000)}`, '{}', 'broken'],
  ['12 MB of short lines, cut', 0, 'a|b', `{"a":"${'a\\n'.repeat(4_000_000)}`, '{"a":"a"}', 'broken'],
  ['one brace of deltas', 0, 'a|b', '{', '{"a":1}', undefined],
  ['the last delta twice', 0, 'a|b', '{"a":"x"}x"}', '{"a":"x"}', undefined],
  ['deltas with no last brace', 0, 'a|b', '{ "a": true', '{"a":true}', undefined],
  ['deltas that stop in a value, where that is closed', 0, 'a|b', '{"a":"x', '{"a":"x"}', 'broken'],
  ['deltas that stop in a value, where it is not', 4, 'a|b', '{"a":"x', '{"a":"x"}', undefined],
  ['deltas that stop short', 0, 'a|b', '{"a":"\\u4e2d', '{"a":"中文"}', undefined],
  ['deltas that stop before a sign', 0, 'a|b', '{"a":"x', '{"a":"x = ["}', undefined],
  ['deltas that start late', 0, 'a|b', 'st {part"}', '{"a":"first {part"}', undefined],
  ['deltas that stop in a literal', 0, 'a|b', '{ "a": tr', '{"a":true,"n":1}', undefined],
  ['deltas that stop before a literal', 0, 'a|b', '{"force', '{"force":true}', undefined],
])
