// The table of causes, on the examples that history's test reads too.

import assert from 'node:assert/strict'
import { readdirSync, readFileSync } from 'node:fs'
import { test } from 'node:test'
import { causeIn } from '../js/causes.ts'
import examples from './causes.json' with { type: 'json' }

const begin = { type: 'turn/start', data: {} }

for (const { name, advice, says = '', events } of examples) {
  test(name, () => {
    const cause = causeIn([begin, ...events])
    assert.equal(cause?.advice, advice)
    assert.ok((cause?.en ?? '').includes(says), cause?.en)
    assert.equal(causeIn([begin, ...events, begin]), undefined, 'while the next turn runs')
  })
}

test('only /retries reads the table, so no retry and no wait depends on it', () => {
  const read = name => readFileSync(new URL(`../js/${name}`, import.meta.url), 'utf8')
  const importers = module => readdirSync(new URL('../js', import.meta.url))
    .filter(name => read(name).includes(`from './${module}'`))
  assert.deepEqual(['causes.json', 'causes.ts', 'command-report.ts'].map(importers),
    [['causes.ts'], ['command-report.ts'], ['command.ts']])
})
