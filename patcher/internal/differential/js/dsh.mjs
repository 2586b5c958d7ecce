// Plays scripts to the real packages, and records what each step did. It judges nothing.

import { existsSync, globSync, mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { registerHooks } from 'node:module'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { Clock, useClock } from '../../selftest/js/clock.mjs'
import { boot, MODEL, PROVIDERS } from '../../selftest/js/harness.mjs'
import { openPackages } from '../../selftest/js/packages.mjs'
import { ModelServer } from '../../selftest/js/server.mjs'
import { failoverPlugin, SPARE } from './failover.mjs'
import { streamOf } from './frames.mjs'
import { mended } from './mended.mjs'
import { read, refusalOf } from './relay.mjs'
import { OVERFLOW } from './rule.mjs'
import { FAILOVERS, HALF, MAX_TOKENS, POLICIES, replyTo, ROUTES, SPARE_ROUTE, summaryFor, TOOLS } from './script.mjs'

/** The turns that are being played, by the name of their conversation, with which their prompt begins. */
const turns = new Map()
let played = 0
const turnOf = agent => turns.get(agent.session.id)

/** The kinds of reply whose ids or types are odd. A migration is slow, so only their logs are tried in a later release. */
const STORED_ODDLY = /^(no name|no id|two calls, one id|one call twice|field \w+|frame repeated)$/

const clock = new Clock({ momentMs: 0 })
useClock(() => clock)

/** Makes a prompt longer than its summary, which compaction wants. */
const PADDING = ' word'.repeat(200)

const server = new ModelServer([({ response, url, body }) => {
  server.requests.length = 0
  const [name] = /turn-\d+/.exec(body)
  const { script, steps } = turns.get(name)
  const number = steps.length - 1
  const { requests, summaries, summarising } = steps[number]
  const spare = url.startsWith(`/${SPARE}/`)
  const request = read(response.req.headers, body)
  const reply = summarising
    ? summaryFor(script, number, summaries.length, name)
    : (!spare && refusalOf(script, number, request)) || replyTo(script, number, requests.length, spare)
  const sent = reply.status ? `HTTP ${reply.status} ${JSON.stringify(reply.headers ?? {})}` : streamOf(reply, url)
  if (summarising) summaries.push({ ...request, reply, after: requests.length })
  else requests.push({ ...request, reply, sent, spare })
  response.writeHead(reply.status ?? 200, { 'content-type': reply.status ? 'application/json' : 'text/event-stream', ...reply.headers })
  if (reply.status) return response.end('{"error":{"message":"refused"}}')
  return reply.kind === 'connection breaks' ? response.write(sent, () => response.destroy()) : response.end(sent)
}])

/** Notes an event in its step. What happens between two requests is known by how many had been made. */
function record(session, { type, data }) {
  const turn = turns.get(session.id)
  const step = turn?.steps.at(-1)
  if (type === 'step/start') turn.steps.push({ requests: [], retries: [], overflows: [], summaries: [], runs: [], errors: 0, chunks: [] })
  if (type === 'compaction/start' || type === 'compaction/end') step.summarising = type === 'compaction/start'
  if (type === 'compaction/summary') step.compacted = step.requests.length
  if (type === 'assistant/message') step.message = data.message
  if (type === 'tool/result' && (data.message.isError ?? data.message.content[0].isError)) step.errors++
  if (type === 'turn/end') turn.end = data.reason
  if (type === 'llm/retry') {
    step.retries.push({ after: step.requests.length, number: data.retry, code: data.failure.code, delayMs: data.delayMs })
    // Under an unlimited policy, DSH alone retries for ever a history that it cannot send, or that the relay refuses.
    if (step.retries.length === 12) queueMicrotask(() => turn.agent.cancel({ kind: 'user' }))
  }
}

/** Keeps the chunks of each step's last attempt. */
async function* keepChunks({ sessionId }, next) {
  const { script, steps } = turns.get(sessionId)
  const step = steps.at(-1)
  step.chunks = []
  for await (const chunk of script.mending ? mended(await Array.fromAsync(next()), steps.length) : next()) {
    step.chunks.push(chunk)
    yield chunk
  }
}

/** A plugin that notes each overflow that compaction is about to get. */
const witness = ctx => void ctx.on('agent/request-error', ({ agent, failure }, next) => {
  const { overflows, requests } = turnOf(agent).steps.at(-1)
  if (failure.code === OVERFLOW) overflows.push(requests.length)
  return next()
})

/** Starts DSH as the app does, with every route under one policy. */
async function start(packages, retryPolicy, patienceMinutes) {
  const home = join(packages.temp, `home-${patienceMinutes}`)
  mkdirSync(home, { recursive: true })
  if (patienceMinutes) writeFileSync(join(home, 'retry-five.json'), JSON.stringify({ patienceMinutes }))
  // Google's protocol comes with the provider of that name.
  const routes = ROUTES.filter(api => api !== 'deepseek').map(api => [api, api === 'google' ? { retryPolicy } : { retryPolicy, api }])
  const harness = await boot(packages, {
    url: server.url,
    providers: { ...Object.fromEntries(routes), [SPARE]: { retryPolicy, api: SPARE_ROUTE, baseURL: `${server.url}/${SPARE}` } },
    deepseek: { retryPolicy },
    home,
    clock,
    pluginLast: true,
    beforeRetry: ({ ctx }) => ctx.plugin(failoverPlugin(FAILOVERS.before, turnOf)),
    async afterRetry(harness) {
      await harness.ctx.plugin(witness)
      await harness.mount('dsh-compaction-basic')
      if (packages.has('dsh-session-log-deepseek')) {
        await harness.mount('dsh-deepseek-llm-api-extensions')
        await harness.mount('dsh-session-log-deepseek', { enabled: true })
      }
      await harness.ctx.plugin(failoverPlugin(FAILOVERS.after, turnOf))
      await harness.mount('dsh-session-persistence-jsonl', { root: join(packages.temp, 'sessions') })
    },
  })
  const { defineTool } = await packages.load('dsh-tools')
  for (const [name, parameters] of Object.entries(TOOLS)) {
    harness.ctx.tools.register(defineTool({
      name,
      description: 'Notes its arguments.',
      parameters,
      output: { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] },
      async execute(args, { agent, callId }) {
        const { script, steps } = turnOf(agent)
        steps.at(-1).runs.push({ id: callId, name, args: JSON.stringify(args) })
        return script.half ? HALF : 'done'
      },
    }))
  }
  harness.ctx.on('session/event', record)
  if (packages.unpatched) harness.ctx.on('llm/stream', keepChunks, { global: true })
  return harness
}

/** Loads the patched modules beside the unpatched ones, with which they share all that they import. */
function withPatch(packages, folders, sources) {
  const urlOf = name => `${pathToFileURL(join(folders[name], 'lib', 'index.js'))}?patched`
  const byURL = new Map(Object.entries(sources).map(([name, source]) => [urlOf(name), Buffer.from(source, 'base64')]))
  const load = (url, context, next) =>
    byURL.has(url) ? { format: 'module', source: byURL.get(url), shortCircuit: true } : next(url, context)
  registerHooks({ load })
  return { ...packages, load: name => name in sources ? import(urlOf(name)) : packages.load(name) }
}

/** The packages of another release, whose folders are in scope. */
function packagesIn(scope, temp) {
  const entry = name => join(scope, name, 'lib', 'index.js')
  return { temp, has: name => existsSync(entry(name)), load: name => import(pathToFileURL(entry(name))) }
}

/**
 * Returns the function that plays a script on "unpatched", "patch" or "plugin". It gives the turn's steps, how
 * it ended, and as `spoiled` why an unpatched DSH cannot open its log, if it cannot. A home outlives an update,
 * so the `later` release, if there is one, must open it too.
 */
export async function player({ temp, packages: folders, sources, plugin, later }) {
  const { plugin: module, ...packages } = await openPackages({ temp, packages: folders, plugin })
  const subjects = {
    unpatched: { ...packages, unpatched: true },
    patch: withPatch(packages, folders, sources ?? {}),
    plugin: { ...packages, plugin: module },
    // These two only open logs.
    same: packages,
    later: packagesIn(later, temp),
  }
  await server.listen()

  const booted = new Map()
  function running(subject, policy, patience = 0) {
    const key = `${subject} ${policy} ${patience}`
    if (!booted.has(key)) booted.set(key, start(subjects[subject], POLICIES[policy], patience))
    return booted.get(key)
  }

  return async (subject, script) => {
    const { route, policy, patience } = script
    const sessionId = `turn-${++played}`
    const turn = { script, provider: PROVIDERS[route] ?? route, steps: [] }
    turns.set(sessionId, turn)
    const harness = await running(subject, policy, subject === 'unpatched' ? 0 : patience)
    const agentOptions = { provider: turn.provider, model: MODEL, maxTokens: MAX_TOKENS }
    const { agent, dispose } = await harness.ctx.agents.create({ sessionId, agentOptions })
    turn.agent = agent
    await harness.say(agent, [{ type: 'text', text: sessionId + PADDING }])
    const unsaved = await harness.ctx.sessions.flush(agent.session).finally(dispose).then(() => undefined, error => error.message)

    const refusal = reader => running(reader, 'default')
      .then(({ ctx }) => ctx.agents.resume({ resumeSessionId: sessionId, agentOptions }))
      .then(reopened => reopened.dispose().then(() => undefined), error => error.message)
    const { steps, end } = turn
    const suspect = steps.some(({ requests }) => requests.some(({ reply }) => STORED_ODDLY.test(reply.kind)))
    const spoiled = unsaved ?? await refusal('same') ?? (later && suspect ? await refusal('later') : undefined)
    turns.delete(sessionId)
    // DSH slows as its folder of logs fills.
    for (const folder of globSync(join(temp, 'sessions', '*', sessionId))) rmSync(folder, { recursive: true })
    return { steps, end, spoiled }
  }
}
