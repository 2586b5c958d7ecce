import assert from 'node:assert/strict'
import { test } from 'node:test'

/** Makes a test of each line: its name, the arguments, and last the result. */
export function table(work, lines) {
  for (const [name, ...rest] of lines) test(`${work.name}: ${name}`, () => assert.deepEqual(work(...rest.slice(0, -1)), rest.at(-1)))
}
