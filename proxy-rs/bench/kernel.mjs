// A stand-in kernel for measure.py: answers every hook at once.
import { createServer } from 'node:http';
import { WebSocketServer } from 'ws';

const server = createServer();
new WebSocketServer({ server }).on('connection', (socket) => {
  socket.on('error', () => {});
  socket.on('message', (data) => {
    if (JSON.parse(data).type === 'hook') socket.send('{"type":"hook.reply","stdout":"ok"}');
  });
});
server.listen(process.argv[2], () => console.log('listening'));
