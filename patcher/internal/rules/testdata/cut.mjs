// Wherever a call is cut, and whether the real pi-ai passes it on, closes it or drops it, it runs only if all its values are whole.

import assert from 'node:assert/strict'
import { join } from 'node:path'
import { test } from 'node:test'
import { pathToFileURL } from 'node:url'
import { isDeepStrictEqual } from 'node:util'
import { flawOf } from '../js/arguments.ts'
import { tree } from './given.mjs'

const { parseStreamingJson } = await import(pathToFileURL(join(tree, 'node_modules/@earendil-works/pi-ai/dist/utils/json-parse.js')))
const closed = text => JSON.stringify(parseStreamingJson(text))
const flaw = (...call) => flawOf({}, ...call)

/** Whether a cut text ends right after a value of the outer object that cannot have been longer. */
function endsAfterAValue(cut, whole) {
  const rest = whole.slice(cut.length)
  const value = /(["\]}]|true|false|null|\d )\s*$/.test(cut) && /^\s*(,\s*"|\}$)/.test(rest)
  return value && Object.entries(parseStreamingJson(cut)).every(([key, got]) => isDeepStrictEqual(got, parseStreamingJson(whole)[key]))
}

for (const whole of [
  '{"path":"n.txt","text":"the first part"}',
  '{ "a": [true, false, null, {"b": -1.5e3}], "c": 1.50, "d": "x" }',
  String.raw`{"text":"中文 \u4e2d\ud83d\ude00 \" \\ } ] \n C:\\new\\table","raw":"one` + '\ntwo \\d"}',
]) {
  for (const id of ['call', 'call|item']) {
    test(`${id}: ${whole}`, () => {
      assert.equal(flaw(id, whole, closed(whole)), undefined)
      for (let end = 1; end < whole.length; end++) {
        const cut = whole.slice(0, end)
        for (const finished of [cut, closed(cut), '{}']) {
          const runs = finished === closed(cut) && (cut.trim() === '{' || endsAfterAValue(cut, whole))
          assert.equal(flaw(id, cut, finished) !== 'broken', runs, `${cut} as ${finished}`)
        }
      }
    })
  }
}

test('keys that JSON.stringify puts in another order', () => {
  const cut = '{"2":"b","1":"a'
  assert.equal(flaw('call', cut, closed(cut)), 'broken')
})
