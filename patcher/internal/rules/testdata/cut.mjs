// Which streamed arguments count as cut, given what the adapter made of them.

import assert from 'node:assert/strict'
import { plugin } from './given.mjs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'

const { parseStreamingJson } = await import(pathToFileURL(join(process.argv[3], 'node_modules/@earendil-works/pi-ai/dist/utils/json-parse.js')))
const closed = text => JSON.stringify(parseStreamingJson(text))
const isCut = (streamed, finished) => plugin.retryFiveArguments(streamed, finished) !== undefined

// Wherever a call is cut, and whether the adapter passes it on, closes it or drops it.
for (const whole of [
  '{"path":"n.txt","text":"the first part"}',
  '{ "a": [true, false, null, {"b": -1.5e3}], "2": 10, "1": true }',
  String.raw`{"text":"中文 \u4e2d\ud83d\ude00 \" \\ } ] \n C:\\new\\table","raw":"one` + '\ntwo \\d"}',
]) {
  assert.equal(isCut(whole, closed(whole)), false, whole)
  for (let end = 1; end < whole.length; end++) {
    const cut = whole.slice(0, end)
    for (const finished of [cut, closed(cut), '{}']) assert.equal(isCut(cut, finished), true, `${cut} as ${finished}`)
  }
}

for (const [streamed, finished] of [
  ['', '{}'],
  ['{"a":1}{"a":1}', '{"a":1}'],
  ['{"text":"\\u4e2d fir', '{"text":"中 first"}'],
  ['{ "force": tr', '{"force":true,"n":1}'],
  // The start came with the call's first frame, and is in no delta.
  ['st {part"}', '{"text":"first {part"}'],
]) assert.equal(isCut(streamed, finished), false, streamed)

const huge = JSON.stringify({ text: 'a "line"\n'.repeat(1_000_000) })
assert.equal(isCut(huge, huge), false)
assert.equal(isCut(huge.slice(0, -2), huge), true)
