// Runs conversations on an install's packages, and prints the processor time
// that they took, in microseconds. Its one argument is a Load as JSON.

import { readFileSync, writeFileSync } from 'node:fs'
import { Session } from 'node:inspector/promises'
import { join } from 'node:path'
import { boot, MODEL, PROVIDERS } from '../../patcher/internal/selftest/js/harness.mjs'
import { isolate, ownPorts } from '../../patcher/internal/selftest/js/isolate.mjs'
import { openPackages } from '../../patcher/internal/selftest/js/packages.mjs'

/**
 * @typedef {object} Load
 * @property {string} root The install.
 * @property {string} temp
 * @property {string} url The model server.
 * @property {number} agents How many conversations run at once.
 * @property {string} plugin The file of a plugin to mount, or "".
 * @property {string} profile Where to write a CPU profile, or "".
 */

/** @type {Load} */
const { root, temp, url, agents, plugin, profile } = JSON.parse(process.argv[2])
isolate(temp)
ownPorts.add(Number(new URL(url).port))
const packages = await openPackages({
  temp,
  packages: Object.fromEntries(['dsh-llm-pi-ai', 'dsh-agent-loop', 'dsh-llm-retry'].map(name => [name, join(root, 'node_modules/@deepseek-ai', name)])),
  plugin: plugin && readFileSync(plugin, 'base64'),
})
const harness = await boot(packages, { url, providers: { [PROVIDERS['pi-ai']]: { api: 'openai-completions' } }, pluginLast: true })
const { defineTool } = await packages.load('dsh-tools')
harness.ctx.tools.register(defineTool({
  name: 'echo',
  description: 'Returns at once.',
  parameters: { text: { type: 'string' } },
  output: { schema: { type: 'string' }, render: (/** @type {unknown} */ _args, /** @type {string} */ text) => [{ type: 'text', text }] },
  execute: async () => 'echoed',
}))

/** @type {(id: string, text: string) => Promise<void>} */
const converse = async (id, text) => harness.say(await harness.create(id, { provider: PROVIDERS['pi-ai'], model: MODEL }), [{ type: 'text', text }])

// This loads the SDK. The server refuses it once, and so learns whether retries are on.
await converse('probe', 'probe')

const inspector = new Session()
if (profile) {
  inspector.connect()
  await inspector.post('Profiler.enable')
  await inspector.post('Profiler.start')
}
const before = process.cpuUsage()
await Promise.all(Array.from({ length: agents }, (_, i) => converse(`agent-${i}`, 'work')))
const { user, system } = process.cpuUsage(before)
if (profile) writeFileSync(profile, JSON.stringify((await inspector.post('Profiler.stop')).profile))
process.stdout.write(String(user + system), () => process.exit())
