// Mounts the install's plugins as the app does. Releases differ in what they
// need, so this asks the packages, and never looks at a version.

import { join } from 'node:path'

/**
 * @typedef {import('./packages.mjs').Packages} Packages
 * @typedef {'pi-ai' | 'deepseek'} Adapter
 * @typedef {(harness: Harness) => unknown} Stage
 *
 * @typedef {object} Options
 * @property {string} url The model server, to which every provider points.
 * @property {Record<string, object>} [providers] pi-ai's providers by name, with the settings that differ from the usual.
 * @property {object} [deepseek] The same for DeepSeek's own adapter. Without it, that is left out.
 * @property {boolean} [invariants] The packages' own checks watch, which they do not in the shipped app.
 * @property {string} [home] DSH's home, if not an empty one.
 * @property {import('./clock.mjs').Clock} [clock] Is told of each wait that is logged.
 * @property {boolean} [retry] False leaves out llm-retry.
 * @property {boolean} [pluginLast] Our plugin, if the packages have it, starts after all the others and not before them.
 * @property {Stage} [beforeRetry] Mounts something before llm-retry.
 * @property {Stage} [afterRetry] Mounts something between llm-retry and the loop.
 */

/** The credential that the adapters are given. */
export const KEY = 'sk-planted-key'

/** The model that every provider offers. */
export const MODEL = 'model'

/** The provider that each adapter serves. */
export const PROVIDERS = { 'pi-ai': 'loopback', 'deepseek': 'deepseek-official' }

/** A second pi-ai provider on the same server. */
export const OTHER_PROVIDER = 'other'

/** What everything else builds on, where the install has it. */
const BASE = ['dsh-llm', 'dsh-session', 'dsh-session-projection', 'dsh-system-prompt', 'dsh-tools', 'dsh-agent']

/** The packages of the services that are not named after them. */
const SERVICES = new Map([['sessions', 'dsh-session'], ['agents', 'dsh-agent'], ['sessionProjections', 'dsh-session-projection']])

/** What runs the tools in later releases, under each name that it has had. No plugin injects it. */
const EXECUTORS = ['dsh-tool-registry-native', 'dsh-tool-executor-native']

/** The packages whose own checks watch every case, where the install has them. */
const CHECKED = ['dsh-llm', 'dsh-session', 'dsh-agent', 'dsh-agent-loop', 'dsh-llm-retry']

/** @type {(packages: Packages, options: Options) => Promise<Harness>} Starts DSH, for every test that does so in a process. */
export async function boot(packages, options) {
  const { url, providers, deepseek, invariants, home = join(packages.temp, 'home'), clock, retry = true, pluginLast } = options
  const { has, plugin } = packages
  const harness = new Harness(packages, new (await packages.load('cordis')).Context())
  const { ctx } = harness
  ctx.provide('dshHomePath', (/** @type {string[]} */ ...names) => join(home, ...names))
  const checks = invariants && has('dsh-invariants') ? ['dsh-invariants', ...CHECKED.map(name => `${name}/invariant`)] : []
  for (const name of [...BASE, ...EXECUTORS.filter(has).slice(0, 1), ...checks].filter(has)) await harness.mount(name)
  ctx.on('session/event', (/** @type {unknown} */ _session, /** @type {any} */ { type, data }) => {
    if (type === 'llm/retry') clock?.expect(data.delayMs)
  })
  if (plugin && !pluginLast) await ctx.plugin(plugin, {})

  process.env.TEST_KEY = KEY
  const provider = (/** @type {object} */ settings) => ({ baseURL: url, apiKeyEnv: 'TEST_KEY', models: [{ id: MODEL }], ...settings })
  // Later releases keep DeepSeek's plugin apart from its protocol.
  if (deepseek) await harness.mount(['dsh-llm-deepseek-api-key'].find(has) ?? 'dsh-llm-deepseek', provider(deepseek))
  if (providers) {
    const entries = Object.entries(providers).map(([name, settings]) => [name, provider(settings)])
    await harness.mount('dsh-llm-pi-ai', { providers: Object.fromEntries(entries) })
  }

  await options.beforeRetry?.(harness)
  if (retry) await harness.mount('dsh-llm-retry')
  await options.afterRetry?.(harness)
  await harness.mount('dsh-agent-loop', { agents: [] })
  if (plugin && pluginLast) await ctx.plugin(plugin, {})
  return harness
}

/** One running copy of DSH. */
export class Harness {
  #packages
  /** @type {Set<string>} */
  #mounted = new Set()

  constructor(/** @type {Packages} */ packages, /** @type {any} The cordis context. */ ctx) {
    this.#packages = packages
    this.ctx = ctx
  }

  /** @type {(name: string, config?: object) => Promise<void>} Mounts a package's plugin once, after the services that it injects. */
  async mount(name, config = {}) {
    if (this.#mounted.has(name)) return
    this.#mounted.add(name)
    const module = await this.#packages.load(name)
    const plugin = module.apply ? module : module.default
    const { inject = [] } = plugin
    for (const service of Array.isArray(inject) ? inject : Object.keys(inject)) {
      const owner = SERVICES.get(service) ?? `dsh-${service.replace(/[A-Z]/g, '-$&').toLowerCase()}`
      // The name of a package that is known to be needed gets reported if it is absent.
      if (this.ctx.get(service) === undefined && (SERVICES.has(service) || this.#packages.has(owner))) await this.mount(owner)
    }
    await this.ctx.plugin(plugin, config)
  }

  /** @type {(sessionId: string, route: { provider: string, model: string }) => Promise<any>} Starts a conversation, and returns its agent. */
  async create(sessionId, agentOptions) {
    const { agents, agentLoop } = this.ctx
    return agents.create ? (await agents.create({ sessionId, agentOptions })).agent : agentLoop.create(sessionId, agentOptions)
  }

  /** @type {(agent: any, content: object[]) => Promise<void>} Sends a user's message, and waits for the turn to end. */
  async say(agent, content) {
    const { createUserMessage } = await this.#packages.load('dsh-llm')
    agent.followup(createUserMessage({ content, source: { kind: 'user' } }))
    await agent.whenIdle()
  }

  /** Stops everything, as when the app quits. */
  async quit() {
    await this.ctx.fiber.dispose()
  }
}
