// What the wire sees of real requests, without DSH.

import assert from 'node:assert/strict'
import { once } from 'node:events'
import { createServer, request } from 'node:http'
import { after, test } from 'node:test'
import { listen } from '../js/channels.ts'
import { reading } from '../js/wire.ts'
import { wordsOf } from '../js/words.ts'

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
