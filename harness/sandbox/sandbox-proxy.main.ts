// The proxy runs on the host's network and accepts on a socket that was opened inside the sandbox.
// Started with the argv prefix that enters the sandbox, it runs itself there once to get that socket.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { execa } from 'execa';
import { PROXY_PORT } from './layout.js';
import { readUpstream } from './mirrors.js';
import { createProxy } from './proxy.js';

const NOBODY = 65534;
const [enter, ...enterArgs] = process.argv.slice(2);

if (enter === undefined) {
  const socket = createServer().listen(PROXY_PORT, '0.0.0.0');
  await once(socket, 'listening');
  process.send?.('socket', socket, () => {
    socket.close();
    process.disconnect();
  });
} else {
  const proxy = createProxy(await readUpstream(process.env));
  const opener = execa(enter, [...enterArgs, process.execPath, process.argv[1] ?? ''], { ipc: true });
  opener.once('message', (_message, socket) => proxy.listen(socket));
  await opener;

  process.setgroups?.([]);
  process.setgid?.(NOBODY);
  process.setuid?.(NOBODY);
  console.log('listening');
}
