// What only the wire shows: how many requests an attempt made, whether it made
// any, and how long the server asked to be left alone.

import { request } from 'node:http'
import { boot } from '../../js/harness.mjs'
import { about, atLeast, failsForEver, localFault, patient, recovers, refusedForEver } from '../../js/rows.mjs'
import * as act from './actors.mjs'
import { answer, cut, errorFrame, page, partial, reasoning, redirect, refuse, reply, reset, slowDown, start, stream } from './server.mjs'
import { acceptWebSockets } from './websocket.mjs'

const retryAfter = (value, waits) => recovers([slowDown(() => value)], { waits })

/** For where releases differ in how many requests an attempt makes. */
const waitsAddUp = {
  waits: 'any',
  check(trial) {
    const sum = trial.all('llm/retry').reduce((ms, { delayMs }) => ms + delayMs, 0)
    return Math.abs(sum - 15_500) <= 1550 || `the waits add up to ${sum} ms`
  },
}

const afterHintsOf4 = [...Array(4).fill(atLeast(4000)), about(8000)]

/** A date in whole seconds, 9 to 10 s away. A busy machine may take some of that before it is read. */
const soon = () => new Date(Date.now() + 10_000).toUTCString()

const logsNoInventedHeader = trial =>
  trial.all('llm/retry').every(({ failure }) => failure.providerRetryAfterMs === undefined) || 'a Retry-After was logged that no server sent'

/** Posts to the server with Node's HTTP client. */
const post = (trial, path) => new Promise((done, fail) => {
  acceptsFiles(trial)
  request(trial.server.url + path, { method: 'POST' }, response => response.resume().on('end', done)).on('error', fail).end('{}')
})

/** Has the server take uploads, as the Messages protocol does, and posts to a chat. It counts neither. */
function acceptsFiles({ server }) {
  let uploads = 0
  server.reply = (url, body, response) => {
    const file = { filename: 'picture.png', type: 'file', mime_type: 'image/png', size_bytes: 1, created_at: new Date().toISOString() }
    if (url.endsWith('/files')) response.writeHead(200).end(JSON.stringify({ id: `file-${++uploads}`, ...file }))
    else if (url.startsWith('/rooms/')) response.writeHead(200).end()
    else Object.getPrototypeOf(server).reply.call(server, url, body, response)
  }
}

/** Serves the unregistered provider with an adapter that works, and then fails. */
const otherAdapter = work => async trial => {
  const { LlmAdapter, LlmError } = await trial.packages.load('dsh-llm')
  trial.ctx.llm.registerAdapter([act.UNREGISTERED], Object.assign(new LlmAdapter(), {
    async* stream() {
      await work(trial)
      throw new LlmError('it failed', 'TRANSPORT')
    },
  }))
}
const unregistered = { route: { provider: act.UNREGISTERED } }

/** Asks for a title from inside each request, as DSH does from inside the first. */
const asksForTitle = act.middleware(async function* (next, trial, options) {
  if (options.purpose === undefined) {
    await Array.fromAsync(trial.ctx.llm.stream({ ...options, purpose: 'session-title' }))
    trial.server.purpose = undefined
  }
  yield* next()
})

/** Asks the model for something else before each request, as a plugin that describes pictures does. */
const asksAside = changes => act.middleware(async function* (next, trial, options) {
  if (options.sessionId !== undefined) await Array.fromAsync(trial.ctx.llm.stream({ ...options, ...changes, sessionId: undefined }))
  yield* next()
})

/** Asks the model, in the conversation's name, before the first request is made. */
const routesByModel = trial => trial.need('agent/request', async ({ agent }, next) => {
  if (trial.server.requests.length === 0) await Array.fromAsync(trial.ctx.llm.stream({ ...trial.route, sessionId: agent.session.id, messages: [] }))
  return next()
})

/** The same with the turn's signal, so that only its not being frozen tells the request from the loop's. */
const routesWithTheSignal = trial => trial.ctx.on('agent/pre-step', async ({ agent, signal }, next) => {
  trial.need('agent/request', async (_payload, route) => {
    trial.routed ??= await Array.fromAsync(trial.ctx.llm.stream({ ...trial.route, sessionId: agent.session.id, signal, messages: [] }))
    return route()
  })
  return next()
})

/** Posts to a chat, at a path like a model's, before the request and with each chunk. */
const postsToChat = act.middleware(async function* (next, trial) {
  await post(trial, '/rooms/1/messages')
  for await (const chunk of next()) {
    await post(trial, '/rooms/1/messages')
    yield chunk
  }
})

/** Makes every fetch of the process wait in a queue, which a timer empties. */
function queueRequests() {
  void Response
  const key = Symbol.for('undici.globalDispatcher.1')
  const agent = Reflect.get(globalThis, key)
  const queue = []
  setInterval(() => { for (const args of queue.splice(0)) agent.dispatch(...args) }, 5).unref()
  Reflect.set(globalThis, key, { dispatch: (...args) => queue.push(args) > 0 })
}

const queued = failing => failsForEver(failing, { setUp: queueRequests, named: true })

/** Fails in the adapter's place, as a gateway that talks to a child process does. */
const answersItself = act.middleware(async function* () {
  yield { type: 'finish', reason: { kind: 'error', failure: { message: 'it failed', code: 'TRANSPORT' } } }
})

/** Hands the adapter a request that is no JSON. */
const unserialisable = act.middleware((next, trial, options) => options.sessionId === undefined ? next() : trial.ctx.llm.stream({
  ...options, sessionId: undefined, tools: [{ name: 'odd', description: '', parameters: { type: 'object', properties: { n: { const: 1n } } } }],
}))

function readablePicture(trial) {
  const data = Buffer.alloc(1)
  acceptsFiles(trial)
  trial.ctx.provide('attachments', {
    readImage: async (ref) => ({ ref, data }),
    readImageRequest: async (attachment) => ({ ...attachment, attachment, data, variantId: attachment.attachmentId }),
    imageHostPath() {},
  })
}

/** One of the ports that fetch never sends to. */
const BLOCKED_URL = 'http://127.0.0.1:9'

/** A setting that fetch refuses. Later releases do not start with the first, and get the second. */
const refusedSetting = (adapter, first, second) => localFault(undefined, {
  provider: first,
  async instead(packages) {
    const settings = adapter === 'deepseek' ? { deepseek: first } : { providers: { first: { api: 'openai-completions', ...first } } }
    const starts = await boot(packages, { url: BLOCKED_URL, ...settings }).then(harness => harness.quit().then(() => true), () => false)
    return starts ? undefined : localFault(undefined, { provider: second })
  },
})

const shared = {
  'retry-after-2s': retryAfter('2', [atLeast(2000)]),
  'retry-after-10s': retryAfter('10', [10_000]),
  'retry-after-date': recovers([slowDown(soon)], { waits: [[2000, 10_000]] }),
  'retry-after-past': retryAfter('Sun, 06 Nov 1994 08:49:37 GMT'),
  'retry-after-short': refusedForEver(slowDown(() => '1'), { waits: [atLeast(1000), atLeast(1000), ...[2000, 4000, 8000].map(about)] }),
  'retry-after-ms': recovers([refuse(429, 'slow_down', { 'retry-after-ms': '2500' })], { waits: [atLeast(2500)] }),
  'retry-after-long-waits': recovers(['45', '1', '3600'].map(seconds => slowDown(() => seconds)), {
    provider: { retryPolicy: patient }, waits: [45_000, 10_000, 60_000],
  }),
  'retry-after-once': recovers([slowDown(() => '3'), refuse(503)], { waits: [atLeast(3000), undefined] }),
  'retry-after-absent': recovers([refuse(429)], { check: logsNoInventedHeader }),

  'title-not-counted': refusedForEver(refuse(401), { setUp: asksForTitle }),
  'chat-posts-not-counted': failsForEver(cut(start, ...Array(8).fill(partial)), { setUp: postsToChat }),

  'port-that-fetch-refuses': localFault(undefined, { provider: { baseURL: BLOCKED_URL } }),
  'unserialisable-request': localFault(undefined, { setUp: unserialisable }),
  // Silence proves nothing here, so these are upstream.
  'foreign-fetch': failsForEver(answer, { fetch: async () => { throw new TypeError('fetch failed') }, unsent: true }),
  'middleware-answers-itself': failsForEver(answer, { setUp: answersItself, unsent: true }),
}

/** Keeps Amazon's SDK from looking for credentials on the network. */
function awsOnLoopback() {
  Object.assign(process.env, { AWS_EC2_METADATA_DISABLED: 'true', AWS_REGION: 'us-east-1', AWS_ACCESS_KEY_ID: 'id', AWS_SECRET_ACCESS_KEY: 'secret' })
}
const bedrock = { catalog: 'amazon-bedrock', provider: { apiKeyEnv: undefined }, http2: true, setUp: awsOnLoopback }

const cutAtOnce = ({ response }) => void response.destroy()

/** pi-ai reads an account from this provider's key. */
function codexOnLoopback(trial) {
  process.env.TEST_CODEX_KEY = `e30.${btoa(JSON.stringify({ 'https://api.openai.com/auth': { chatgpt_account_id: 'account' } }))}.x`
  acceptWebSockets(trial.server)
}

const own = {
  'pi-ai': {
    'header-that-fetch-refuses': refusedSetting('pi-ai', { headers: { 'x-app': '小助手' } }, { headers: { 'transfer-encoding': 'chunked' } }),
    // Each attempt is a redirect and a refusal.
    'redirect-not-counted': refusedForEver(answer, { script: Array(6).fill([redirect, refuse(401)]).flat(), requests: 12 }),
    'side-request-not-counted': refusedForEver(answer, { script: Array(6).fill([answer, refuse(401)]).flat(), setUp: asksAside(), requests: 12 }),
    'failed-side-request-not-counted': refusedForEver(refuse(401), { setUp: asksAside({ messages: [] }), requests: 12 }),
    'router-not-counted': refusedForEver(answer, { script: [answer, refuse(401)], setUp: routesByModel, requests: 7, waits: 'any' }),
    'router-not-judged': recovers([reply('stop', reasoning('route'))], {
      setUp: routesWithTheSignal, waits: 'any', check: ({ routed }) => routed.at(-1).reason.kind === 'stop' || "a plugin's own request was judged",
    }),
    'upload-not-counted': refusedForEver(refuse(401), {
      setUp: act.middleware(async function* (next, trial) {
        await post(trial, '/files')
        yield* next()
      }),
    }),
    'other-adapter-retry-after': failsForEver(slowDown(() => '4'), {
      ...unregistered, setUp: otherAdapter(trial => post(trial, '/chat/completions')), waits: afterHintsOf4,
    }),
    'other-adapter-unseen': failsForEver(answer, { ...unregistered, setUp: otherAdapter(async () => {}), unsent: true }),
    // It makes three requests that succeed, and then fails.
    'other-adapter-runs-an-agent': failsForEver(answer, {
      ...unregistered, setUp: otherAdapter(async trial => { for (let i = 0; i < 3; i++) await post(trial, '/messages') }), requests: 18,
    }),

    'bedrock-retries-too': failsForEver(refuse(503), { ...bedrock, check: act.attempts(2), waits: [about(15_500)] }),
    'bedrock-retries-a-reset': failsForEver(cutAtOnce, { ...bedrock, ...waitsAddUp }),
    'bedrock-retry-after': failsForEver(refuse(403, 'refused', { 'retry-after': '4' }), { ...bedrock, waits: afterHintsOf4 }),
    'responses-retry-after': { ...retryAfter('4', [atLeast(4000)]), provider: { api: 'openai-responses' } },
    'messages-retry-after': { ...retryAfter('4', [atLeast(4000)]), provider: { api: 'anthropic-messages' } },
    'gemini-retry-after': { ...retryAfter('4', [atLeast(4000)]), catalog: 'google' },
    // The second turn's first request goes over the socket of the first, and shows nothing.
    'websocket-reused': recovers([answer, stream(start, errorFrame('never_seen_before'))], {
      catalog: 'openai-codex', provider: { apiKeyEnv: 'TEST_CODEX_KEY', transport: 'websocket' }, setUp: codexOnLoopback, drive: act.twoTurns,
    }),

    'many-conversations': failsForEver(page(400, ''), {
      requests: 200 * 6,
      drive: trial => Promise.all(Array.from({ length: 200 }, async (_, i) => trial.say(await trial.open(`conversation-${i}`)))),
      check: trial => trial.attempts.every(({ number }) => number <= 6) || 'a conversation made more than 6 attempts',
      invariants: false,
      named: true,
    }),
    'queued-503': queued(refuse(503)),
    'queued-401': queued(refuse(401)),
    'queued-reset': queued(reset),
  },
  'deepseek': {
    'queued-418': queued(refuse(418)),
    'queued-reset': queued(reset),
    'malformed-base-url': refusedSetting('deepseek', { baseURL: 'not a url' }, { baseURL: BLOCKED_URL }),
    // An adapter that uploads the picture uploads it again, and asks again, by itself.
    'file-not-found': failsForEver(refuse(400, 'file not found'), {
      provider: act.seesPictures('deepseek'), content: act.PICTURE, setUp: readablePicture, ...waitsAddUp,
    }),
  },
}

export const rows = adapter => ({ ...shared, ...own[adapter] })
