// Mounts the install's plugins as the app does. Releases differ in what they
// need, so this asks the packages, and never looks at a version.

import { join } from 'node:path'

/**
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

/** The packages of the services that are not named after them. */
const SERVICES = new Map([['sessions', 'dsh-session'], ['agents', 'dsh-agent'], ['sessionProjections', 'dsh-session-projection']])

/** What runs the tools in later releases, under each name that it has had. No plugin injects it. */
const EXECUTORS = ['dsh-tool-registry-native', 'dsh-tool-executor-native']

/** The packages whose own checks watch every case, where the install has them. */
const CHECKED = ['dsh-llm', 'dsh-session', 'dsh-agent', 'dsh-agent-loop', 'dsh-llm-retry']

/**
 * Starts DSH. It is the one way that any test does so in a process.
 * @param {import('./packages.mjs').Packages} packages
 * @param {Options} options
 */
export async function boot(packages, options) {
  const { url, providers, deepseek, invariants = false, home = join(packages.temp, 'home'), retry = true, pluginLast } = options
  const harness = await Harness.start(packages, invariants)
  harness.ctx.provide('dshHomePath', (/** @type {string[]} */ ...names) => join(home, ...names))
  if (options.clock) harness.ctx.on('session/event', (/** @type {unknown} */ _session, /** @type {any} */ { type, data }) => {
    if (type === 'llm/retry') options.clock?.expect(data.delayMs)
  })
  if (!pluginLast) await harness.mountOurs()

  process.env.TEST_KEY = KEY
  const provider = (/** @type {object} */ settings) => ({ baseURL: url, apiKeyEnv: 'TEST_KEY', models: [{ id: MODEL }], ...settings })
  // Later releases keep DeepSeek's plugin apart from its protocol.
  if (deepseek) await harness.mount(['dsh-llm-deepseek-api-key'].find(packages.has) ?? 'dsh-llm-deepseek', provider(deepseek))
  if (providers) {
    const entries = Object.entries(providers).map(([name, settings]) => [name, provider(settings)])
    await harness.mount('dsh-llm-pi-ai', { providers: Object.fromEntries(entries) })
  }

  await options.beforeRetry?.(harness)
  if (retry) await harness.mount('dsh-llm-retry')
  await options.afterRetry?.(harness)
  await harness.mount('dsh-agent-loop', { agents: [] })
  if (pluginLast) await harness.mountOurs()
  return harness
}

/** One running copy of the harness. */
export class Harness {
  /** @type {any} The cordis context. */
  ctx
  #packages
  /** @type {Set<string>} */
  #mounted = new Set()

  /**
   * @param {import('./packages.mjs').Packages} packages
   * @param {any} ctx
   */
  constructor(packages, ctx) {
    this.#packages = packages
    this.ctx = ctx
  }

  /**
   * Starts the services that everything else builds on.
   * @param {import('./packages.mjs').Packages} packages
   * @param {boolean} invariants Whether the packages' own checks watch, which they do not in the shipped app.
   */
  static async start(packages, invariants) {
    const { Context } = await packages.load('cordis')
    const harness = new Harness(packages, new Context())
    for (const name of ['dsh-llm', 'dsh-session', 'dsh-session-projection', 'dsh-system-prompt', 'dsh-tools', 'dsh-agent']) {
      if (packages.has(name)) await harness.mount(name)
    }
    const executor = EXECUTORS.find(packages.has)
    if (executor) await harness.mount(executor)
    if (!invariants || !packages.has('dsh-invariants')) return harness
    await harness.mount('dsh-invariants')
    for (const name of CHECKED) {
      if (packages.has(`${name}/invariant`)) await harness.mount(`${name}/invariant`)
    }
    return harness
  }

  /**
   * Mounts a package's plugin once, after the services that it injects.
   * @param {string} name
   * @param {object} [config]
   */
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

  /** Mounts this project's plugin, if that is what is tested. */
  async mountOurs() {
    if (this.#packages.plugin) await this.ctx.plugin(this.#packages.plugin, {})
  }

  /**
   * Mounts a real adapter, pointed at the model server.
   * @param {Adapter} adapter
   * @param {string} baseURL
   * @param {object} [settings] The provider's settings that differ from the usual.
   * @param {string} [catalog] One of pi-ai's own providers, to mount with its own protocol.
   */
  mountAdapter(adapter, baseURL, settings, catalog) {
    process.env.TEST_KEY = KEY
    const provider = { baseURL, apiKeyEnv: 'TEST_KEY', models: [{ id: MODEL }], ...settings }
    if (adapter === 'deepseek') {
      // Later releases keep the plugin apart from the protocol.
      return this.mount(this.#packages.has('dsh-llm-deepseek-api-key') ? 'dsh-llm-deepseek-api-key' : 'dsh-llm-deepseek', provider)
    }
    if (catalog) return this.mount('dsh-llm-pi-ai', { providers: { [catalog]: provider } })
    const profile = { api: 'openai-completions', ...provider }
    return this.mount('dsh-llm-pi-ai', { providers: { [PROVIDERS[adapter]]: profile, [OTHER_PROVIDER]: profile } })
  }

  /**
   * Starts a conversation, and returns its agent.
   * @param {string} sessionId
   * @param {{ provider: string, model: string }} agentOptions
   * @returns {Promise<any>}
   */
  async create(sessionId, agentOptions) {
    const { agents, agentLoop } = this.ctx
    return agents.create ? (await agents.create({ sessionId, agentOptions })).agent : agentLoop.create(sessionId, agentOptions)
  }

  /**
   * Sends a user's message, and waits for the turn to end.
   * @param {any} agent
   * @param {object[]} content
   */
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
