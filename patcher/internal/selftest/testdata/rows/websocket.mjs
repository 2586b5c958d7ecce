// As much of a WebSocket server as one provider needs: whole text messages each way.

import { createHash } from 'node:crypto'

/** Has a model server also answer over WebSocket, where each message is a request. */
export function acceptWebSockets(server) {
  server.http.on('upgrade', (request, socket) => upgrade(request, socket, (body, response) => server.reply(request.url, body, response)))
}

/** Hands each message to serve, with a response that sends the data of each event as a message. */
function upgrade(request, socket, serve) {
  const accept = createHash('sha1').update(`${request.headers['sec-websocket-key']}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`).digest('base64')
  socket.write(`HTTP/1.1 101 Switching Protocols\r\nupgrade: websocket\r\nconnection: upgrade\r\nsec-websocket-accept: ${accept}\r\n\r\n`)
  const response = {
    on() {},
    writeHead() {},
    write(events) {
      for (const [, text] of events.matchAll(/^data: (.*)/gm)) {
        const { length } = Buffer.from(text)
        socket.write(Buffer.concat([Buffer.from(length < 126 ? [0x81, length] : [0x81, 126, length >> 8, length & 255]), Buffer.from(text)]))
      }
    },
  }

  let unread = Buffer.alloc(0)
  socket.on('error', () => {}).on('data', bytes => {
    unread = Buffer.concat([unread, bytes])
    if (unread.length < 6) return
    if (unread[0] !== 0x81) return void socket.destroy()
    const [start, length] = (unread[1] & 127) < 126 ? [6, unread[1] & 127] : [8, unread.readUInt16BE(2)]
    if (unread.length < start + length) return
    const message = unread.subarray(start, start + length).map((byte, i) => byte ^ unread[start - 4 + i % 4])
    unread = Buffer.alloc(0)
    serve(Buffer.from(message).toString(), response)
  })
}
