// What the wire sees of real requests, without DSH.

import assert from 'node:assert/strict'
import { once } from 'node:events'
import { createServer, request } from 'node:http'
import { connect } from 'node:http2'
import { after, test } from 'node:test'
import { listen } from '../js/channels.ts'
import { reading } from '../js/wire.ts'
import { codeOf, withCode, wordsOf } from '../js/words.ts'

const server = createServer(({ url, socket }, response) => url.startsWith('/reset') ? socket.destroy() : response.end('{"error":"down"}'))
await once(server.listen(0, '127.0.0.1'), 'listening')
after(() => server.close().closeAllConnections())

// A plugin that is started twice has its module's listeners twice.
for (let i = 0; i < 2; i++) listen({ effect: mount => after(mount()) })

const clients = {
  fetch: url => fetch(url, { method: 'POST' }).then(response => response.text(), () => {}),
  http: url => new Promise(done => request(url, { method: 'POST' }, response => response.resume().on('end', done)).on('error', done).end()),
}

async function wireAfter(client, ...paths) {
  const wire = { provider: 'provider', requests: 0 }
  for (const path of paths) await reading.run(wire, () => clients[client](`http://127.0.0.1:${server.address().port}${path}`))
  return wire
}

test("only a model's paths count", async () => {
  const models = ['/chat/completions', '/messages?beta=true', '/responses/', '/converse-stream', '/interactions', '/interactions:create',
    '/model:streamGenerateContent?alt=sse']
  for (const path of [...models, '/files', '/messages/count_tokens']) {
    assert.equal((await wireAfter('fetch', path)).requests, Number(models.includes(path)), path)
  }
})

for (const client of Object.keys(clients)) {
  test(`${client}: a request that gets no answer counts, and so does the next`, async () => {
    const { requests, status } = await wireAfter(client, '/reset/messages', '/reset/messages')
    assert.deepEqual([requests, status], [2, 0])
  })
}

test('a body is heard once', async () => assert.equal(wordsOf(await wireAfter('fetch', '/messages')), 'down'))

test("each of Node's clients gives the system's code", async () => {
  const closed = createServer()
  await once(closed.listen(0, '127.0.0.1'), 'listening')
  const url = `http://127.0.0.1:${closed.address().port}`
  await once(closed.close(), 'close')
  const http2 = () => new Promise(done =>
    connect(url).on('error', () => {}).request({ ':method': 'POST', ':path': '/messages' }).on('error', done))
  for (const [name, client] of Object.entries({ ...clients, http2 })) {
    const wire = { provider: 'provider', requests: 0 }
    await reading.run(wire, () => client(`${url}/messages`))
    assert.equal(withCode({ message: 'It failed.' }, wire), 'It failed. (ECONNREFUSED)', name)
    assert.equal(withCode({ message: 'connect ECONNREFUSED' }, wire), 'connect ECONNREFUSED', name)
  }
})

test('nothing but a code is taken for one', () => {
  const errors = [undefined, {}, { code: 20 }, { code: 'no route to 10.0.0.1' }, { code: 'ABORT_ERR', name: 'AbortError' }]
  assert.deepEqual(errors.filter(codeOf), [])
})

test('keys of 8 characters or more are masked, and no other header', () => {
  const body = Buffer.from('{"msg":"12345678 1234567 a\\/b+c$&d.e= 123456789 application/json"}')
  const headers = ['X-Api-Key', '12345678', 'api-key', '1234567', 'Authorization', 'Bearer a/b+c$&d.e=', 'x-goog-api-key', '123456789',
    'accept', 'application/json']
  assert.equal(wordsOf({ body, headers }), '*** 1234567 *** *** application/json')
})
