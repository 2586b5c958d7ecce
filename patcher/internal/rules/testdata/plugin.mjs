// What only the plugin has: its switch, several copies of it, and /retries.

import assert from 'node:assert/strict'
import { existsSync, mkdirSync, mkdtempSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { Clock, useClock } from '../../selftest/js/clock.mjs'
import { boot, MODEL, PROVIDERS } from '../../selftest/js/harness.mjs'
import { answer, overflow, reasoning, refuse, reply } from '../../selftest/js/replies.mjs'
import { ModelServer } from '../../selftest/js/server.mjs'
import { load, packages, plugin } from './given.mjs'

let warnings
console.warn = () => warnings++
const clock = new Clock()
useClock(() => clock)

const copies = {
  home: plugin, package: await load('package.mjs'), again: await load('again.mjs'),
  oldest: await load('oldest.mjs'), oldHome: await load('old-home.mjs'), oldPackage: await load('old-package.mjs'),
}
const six = [...Array(5).fill(refuse(401)), answer]

/** Returns a copy of the plugin whose listeners for one event are never called, as if the release had dropped it. */
const without = (missing, copy) => ({
  name: copy.name,
  apply: ctx => copy.apply(ctx.extend({ on: (name, listener, ...rest) => ctx.on(name, name === missing ? (_, next) => next() : listener, ...rest) })),
})

/** Starts DSH and a conversation. `turn` gives a turn's requests, its logged retries and its end, and `type` a command's answer. */
async function start(t, script, { retry = true, commands = false } = {}) {
  warnings = 0
  const server = new ModelServer(script)
  await server.listen()
  const home = mkdtempSync(join(packages.temp, 'home 主目录 '))
  const harness = await boot(packages, { url: server.url, deepseek: {}, retry, home })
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
  async function turn() {
    const requests = server.requests.length
    events.length = 0
    // /retries goes by the log's times, which are whole milliseconds.
    await clock.settle()
    await harness.say(agent, [{ type: 'text', text: 'Go.' }])
    return [server.requests.length - requests, waits().length, events.findLast(({ type }) => type === 'turn/end').data.reason.kind].join(' ')
  }
  async function type(line) {
    await clock.settle()
    const { kind, text } = (await ctx.commands.execute(agent, line, [], new AbortController().signal)).result
    assert.ok(!text.includes(packages.temp) && !text.includes('complaint'), text)
    return `${kind}: ${text}`
  }
  return { ctx, agent, turn, type, waits, file: join(home, 'retry-five.json') }
}

test('without llm-retry it does nothing, and warns once', async t => {
  const { ctx, turn } = await start(t, [refuse(401), reply('stop', reasoning('thought'))], { retry: false })
  await ctx.plugin(plugin)
  assert.deepEqual([await turn(), await turn(), warnings], ['1 0 error', '1 0 completed', 1])
})

test('started in mid-request, it retries that request', async t => {
  const { ctx, turn } = await start(t, [exchange => ctx.plugin(plugin).then(() => refuse(401)(exchange)), answer])
  assert.deepEqual([await turn(), warnings], ['2 1 completed', 0])
})

for (const [what, before, want] of [['a doubtful reply', [], '1 0 completed'], ['a second one', [reply('stop', reasoning('first'))], '2 1 completed']]) {
  test(`switched off while ${what} streams, it passes the real finish on`, async t => {
    const { ctx, turn } = await start(t, [...before, exchange => fiber.dispose().then(() => reply('stop', reasoning('thought'))(exchange))])
    const fiber = await ctx.plugin(plugin)
    assert.equal(await turn(), want)
  })
}

const pairs = [['home', 'package'], ['oldest', 'package'], ['oldHome', 'package'], ['home', 'oldPackage'], ['home', 'again']]
for (const names of [...pairs, ...pairs.map(pair => pair.toReversed()), ['package', 'package']]) {
  for (const removed of [0, 1]) {
    test(`${names.join(' and ')}, then without number ${removed + 1}`, async t => {
      const { ctx, turn } = await start(t, [refuse(401)])
      const fibers = []
      for (const name of names) fibers.push(await ctx.plugin(copies[name]))
      assert.equal(await turn(), '6 5 error')
      await fibers[removed].dispose()
      assert.deepEqual([await turn(), warnings], ['6 5 error', 0])
    })
  }
}

test('it listens to agent/request only beside an older copy, and takes over if that never fires', async t => {
  const { ctx, turn } = await start(t, six)
  await ctx.plugin(without('agent/request', copies.package))
  assert.equal(ctx.events._hooks['agent/request']?.length ?? 0, 0)
  await ctx.plugin(without('agent/request', copies.oldHome))
  assert.equal(await turn(), '6 5 completed')
})

test('it gets along with a plugin that also keeps itself first', async t => {
  const { ctx, turn } = await start(t, six)
  let [moves, unmount] = [0, () => {}]
  await ctx.plugin(own => void own.on('internal/listener', function (event) {
    if (event !== 'llm/stream' || this.fiber.name !== plugin.name || ++moves > 100) return
    queueMicrotask(() => {
      unmount()
      unmount = own.on('llm/stream', (_, next) => next(), { prepend: true, global: true })
    })
  }, { global: true }))
  await ctx.plugin(plugin)
  await clock.settle()
  assert.ok(moves < 100, 'the two take turns without end')
  assert.equal(await turn(), '6 5 completed')
})

const commands = true

test('/retries says yes, counts, and tells how to go on', async t => {
  const { ctx, turn, type } = await start(t, [...six, ...Array(6).fill(refuse(503)), overflow], { commands })
  await ctx.plugin(plugin)
  assert.match(await type('/retries'), /^success: 重试已生效.*Retries are on.*\n.*Waits: 0\.5, 1, 2, 4, 8 s.*\n.*conversation: 0\.$/)
  await turn()
  assert.match(await type('/retries'), /^.*\n.*\n.*conversation: 5\.$/)
  await turn()
  assert.match(await type('/retries'), /conversation: 10\.\n.*继续.*"continue"/)
  await turn()
  assert.doesNotMatch(await type('/retries'), /continue/)
})

test('/retries says no without llm-retry', async t => {
  const { ctx, type } = await start(t, six, { commands, retry: false })
  await ctx.plugin(plugin)
  assert.match(await type('/retries'), /^error: 重试未生效.*Retries are off: llm-retry.*\n.*\n.*restart DSH/)
  assert.match(await type('/retries 10'), /^error: .*Saved, but retries are off/)
})

test('/retries names the layers that are missing', async t => {
  const { ctx, turn, type } = await start(t, six, { commands })
  await ctx.plugin(without('llm/stream', plugin))
  assert.equal(await turn(), '6 5 completed')
  assert.match(await type('/retries'), /^success: .*Retries are on[^]*Not covered on this DSH: checks of replies, .*summaries, hung streams\./)
})

test('/retries finds nothing missing after a turn for which the plugin was off', async t => {
  const { ctx, turn, type } = await start(t, [answer], { commands })
  await (await ctx.plugin(copies.again)).dispose()
  await turn()
  await ctx.plugin(copies.again)
  assert.doesNotMatch(await type('/retries'), /Not covered/)
})

test('/retries sets a patience that the next failure obeys, and removes it', async t => {
  const { ctx, turn, type, waits, file } = await start(t, [refuse(503)], { commands })
  await ctx.plugin(plugin)
  for (const typed of ['10', ' 10m ', '10 分钟', '１０分钟']) {
    assert.match(await type('/retries 0'), /^success: .*default waits/)
    assert.ok(!existsSync(file))
    assert.match(await type(`/retries ${typed}`), /^success: .*now 10 min/)
  }
  for (const typed of ['121', '-1', '1.5', '10s', 'off']) assert.match(await type(`/retries ${typed}`), /^error: .*0 to 120/)
  assert.deepEqual(JSON.parse(readFileSync(file)), { patienceMinutes: 10 })
  await turn()
  assert.deepEqual(waits().slice(1), [5000, 60_000, 180_000, 360_000])
  assert.match(await type('/retries'), /Waits: 0\.5, 5, 60, 180, 360 s/)

  await type('/retries 0')
  mkdirSync(file)
  assert.match(await type('/retries 5'), /^error: .*Not saved/)
})

test('/retries answers for an older copy, which cannot obey', async t => {
  const { ctx, turn, type } = await start(t, six, { commands })
  await ctx.plugin(copies.package)
  await turn()
  await ctx.plugin(copies.oldHome)
  for (let i = 0; i < 2; i++) {
    assert.match(await type('/retries'), /^success: .*Retries are on.*\n.*An older copy is at work/)
    assert.match(await type('/retries 10'), /^error: .*too old to obey/)
    await turn()
  }
})

test('two copies have one command, which outlives either', async t => {
  for (const removed of [0, 1]) {
    const { ctx, agent, turn, type } = await start(t, six, { commands })
    const fibers = [await ctx.plugin(copies.package), await ctx.plugin(copies.home)]
    await turn()
    assert.deepEqual(ctx.commands.list(agent).map(({ name }) => name), ['retries'])
    assert.doesNotMatch(await type('/retries'), /older|Not covered/)
    await fibers[removed].dispose()
    assert.doesNotMatch(await type('/retries'), /older|Not covered/)
    await fibers[1 - removed].dispose()
    assert.deepEqual(ctx.commands.list(agent), [])
  }
})
