// Wherever a call is cut, and whether the real pi-ai passes it on, closes it or drops it, we see that.

import assert from 'node:assert/strict'
import { join } from 'node:path'
import { test } from 'node:test'
import { pathToFileURL } from 'node:url'
import { plugin, tree } from './given.mjs'

const { parseStreamingJson } = await import(pathToFileURL(join(tree, 'node_modules/@earendil-works/pi-ai/dist/utils/json-parse.js')))
const closed = text => JSON.stringify(parseStreamingJson(text))

for (const whole of [
  '{"path":"n.txt","text":"the first part"}',
  '{ "a": [true, false, null, {"b": -1.5e3}], "c": 1.50, "d": "x" }',
  String.raw`{"text":"中文 \u4e2d\ud83d\ude00 \" \\ } ] \n C:\\new\\table","raw":"one` + '\ntwo \\d"}',
]) {
  for (const id of ['call', 'call|item']) {
    test(`${id}: ${whole}`, () => {
      assert.equal(plugin.retryFiveArguments(id, whole, closed(whole)), undefined)
      for (let end = 1; end < whole.length; end++) {
        const cut = whole.slice(0, end)
        for (const finished of [cut, closed(cut), '{}']) assert.equal(plugin.retryFiveArguments(id, cut, finished), 'cut', `${cut} as ${finished}`)
      }
    })
  }
}

test('keys that JSON.stringify puts in another order', () => {
  const cut = '{"2":"b","1":"a'
  assert.equal(plugin.retryFiveArguments('call', cut, closed(cut)), 'cut')
})
