// Starts DSH in this process once for each mix of plugins, on one build, and prints how each went. See mixes_test.go.

import { mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { pathToFileURL } from 'node:url'
import { Clock, useClock } from '../../../patcher/internal/selftest/js/clock.mjs'
import { boot, MODEL, PROVIDERS } from '../../../patcher/internal/selftest/js/harness.mjs'
import { isolate } from '../../../patcher/internal/selftest/js/isolate.mjs'
import { openPackages } from '../../../patcher/internal/selftest/js/packages.mjs'
import { answer, errorFrame, start, stream } from '../../../patcher/internal/selftest/js/replies.mjs'
import { ModelServer } from '../../../patcher/internal/selftest/js/server.mjs'

const job = await json(process.stdin)
const clock = new Clock()
useClock(() => clock)
isolate(job.temp)
const packages = await openPackages(job)

/** Takes llm-retry's place, and never gives up. */
const endless = ctx => void ctx.on('agent/request-error', async () => ({ kind: 'retry' }))

/** DSH alone does not retry this, and patience applies to it. */
const unlisted = stream(start, errorFrame('sticky_control_unavailable'))

let imports = 0

async function run({ plugins, early, replaced }) {
  const server = new ModelServer([...Array(20).fill(unlisted), answer])
  await server.listen()
  async function mount(harness) {
    await harness.mount('dsh-commands')
    // Each DSH has modules of its own.
    for (const file of plugins ?? []) await harness.ctx.plugin(await import(`${pathToFileURL(file)}?${imports++}`))
  }
  const harness = await boot(packages, {
    url: server.url, providers: { loopback: { api: 'openai-completions' } }, home: mkdtempSync(join(job.temp, 'home')),
    clock, retry: !replaced, beforeRetry: early ? mount : undefined, afterRetry: ({ ctx }) => replaced && ctx.plugin(endless),
  })
  if (!early) await mount(harness)
  const { ctx } = harness
  const retries = []
  ctx.on('session/event', (_session, { type, data }) => { if (type === 'llm/retry') retries.push(data) })
  const agent = await harness.create('conversation', { provider: PROVIDERS['pi-ai'], model: MODEL })
  async function type(line) {
    await clock.settle()
    return (await ctx.commands.execute(agent, line, [], new AbortController().signal))?.result
  }

  const before = await type('/retries')
  const patience = await type('/retries 1min')
  await harness.say(agent, [{ type: 'text', text: 'Go.' }])
  const after = await type('/retries')
  const commands = ctx.commands.list(agent).filter(({ name }) => name.includes('retries')).length
  await harness.quit()
  server.close()
  return { requests: server.requests.length, retries, commands, before, patience, after }
}

const results = []
for (const mix of job.mixes) results.push(await run(mix))
process.stdout.write(JSON.stringify(results), () => process.exit())
