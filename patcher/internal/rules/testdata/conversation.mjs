// A conversation in the real DSH, into which a test can put copies of the plugin.

import assert from 'node:assert/strict'
import { mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import { Clock, useClock } from '../../selftest/js/clock.mjs'
import { boot, MODEL, PROVIDERS } from '../../selftest/js/harness.mjs'
import { answer, refuse } from '../../selftest/js/replies.mjs'
import { ModelServer } from '../../selftest/js/server.mjs'
import { load, packages, plugin } from './given.mjs'

export let warnings
console.warn = () => warnings++
export const clock = new Clock()
useClock(() => clock)

export const copies = {
  home: plugin, package: await load('package.mjs'), again: await load('again.mjs'),
  oldest: await load('oldest.mjs'), oldHome: await load('old-home.mjs'), oldPackage: await load('old-package.mjs'),
}
export const six = [...Array(5).fill(refuse(401)), answer]

/** Returns a copy of the plugin whose listeners for one event are never called, as if the release had dropped it. */
export const without = (missing, copy) => ({
  name: copy.name,
  apply: ctx => copy.apply(ctx.extend({ on: (name, listener, ...rest) => ctx.on(name, name === missing ? (_, next) => next() : listener, ...rest) })),
})

/** Starts DSH and a conversation. `turn` gives a turn's requests, its logged retries and its end, and `type` a command's answer. */
export async function start(t, script, { retry = true, commands = false, deepseek = {} } = {}) {
  warnings = 0
  const server = new ModelServer(script)
  await server.listen()
  const home = mkdtempSync(join(packages.temp, 'home 主目录 '))
  const harness = await boot(packages, { url: server.url, deepseek, retry, home })
  t.after(() => harness.quit().then(() => server.close()))
  if (commands) await harness.mount('dsh-commands')
  const { ctx } = harness
  const events = []
  ctx.on('session/event', (_session, event) => {
    events.push(event)
    if (event.type === 'llm/retry') clock.expect(event.data.delayMs)
  })
  const agent = await harness.create('conversation', { provider: PROVIDERS.deepseek, model: MODEL })
  const waits = () => events.flatMap(({ type, data }) => type === 'llm/retry' ? data.delayMs : [])
  async function turn(text = 'Go.') {
    const requests = server.requests.length
    events.length = 0
    // /retries goes by the log's times, which are whole milliseconds.
    await clock.settle()
    await harness.say(agent, [{ type: 'text', text }])
    return [server.requests.length - requests, waits().length, events.findLast(({ type }) => type === 'turn/end').data.reason.kind].join(' ')
  }
  async function type(line) {
    await clock.settle()
    const { kind, text } = (await ctx.commands.execute(agent, line, [], new AbortController().signal)).result
    assert.ok(!text.includes(packages.temp) && !text.includes('complaint'), text)
    return `${kind}: ${text}`
  }
  return { ctx, agent, server, turn, type, waits, file: join(home, 'retry-five.json') }
}
