import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http, { type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';
import { isIP } from 'node:net';
import tls from 'node:tls';
import { urlToHttpOptions } from 'node:url';
import { proxyFor } from './apt-config.js';
import type { Mirror, Upstream } from './mirrors.js';

const MOST_REDIRECTS = 10;
const IDLE_TIMEOUT_MS = 120_000;

export interface MirrorRequest {
  method: string;
  headers?: OutgoingHttpHeaders;
  signal?: AbortSignal;
}

/** Fetches `path`, which is relative to the mirror. */
export type MirrorFetch = (mirror: Mirror, path: string, request: MirrorRequest) => Promise<IncomingMessage>;

/** Follows the mirror's redirects, as the host's apt does; a guest could not. */
export function mirrorFetcher(upstream: Upstream): MirrorFetch {
  const ca = upstream.certificateFile && readFileSync(upstream.certificateFile);
  const secureContext = tls.createSecureContext({ ca });

  function open(server: URL, options: https.RequestOptions): http.ClientRequest {
    const { protocol, hostname, port, path } = urlToHttpOptions(server);
    const all = { protocol, hostname, port, path, secureContext, timeout: IDLE_TIMEOUT_MS, ...options };
    const request = (protocol === 'https:' ? https : http).request(all);
    return request.on('timeout', () => request.destroy(new Error(`${server.host} does not answer`))).end();
  }

  async function send(url: URL, request: MirrorRequest): Promise<http.ClientRequest> {
    const proxy = proxyFor(url, upstream);
    if (!proxy) return open(url, request);
    const login = proxy.username && decodeURIComponent(`${proxy.username}:${proxy.password}`);
    const toProxy = login ? { 'proxy-authorization': basic(login) } : {};
    const headers = { ...request.headers, host: url.host };
    // Without a name of its own, an https proxy's certificate would be checked against the Host header.
    const servername = serverName(proxy);
    if (url.protocol === 'http:') {
      return open(proxy, { ...request, servername, path: url.href, headers: { ...headers, ...toProxy } });
    }

    const path = `${url.hostname}:${url.port || 443}`;
    const connect = { ...request, servername, method: 'CONNECT', path, headers: { ...toProxy, host: path } };
    const [answer, socket] = await once(open(proxy, connect), 'connect');
    if (answer.statusCode !== 200) {
      socket.destroy();
      throw new Error(`the proxy ${proxy.host} answered ${answer.statusCode} for ${path}`);
    }
    const tunnel = { socket, secureContext, host: url.hostname, servername: serverName(url) };
    return open(url, { ...request, headers, createConnection: () => tls.connect(tunnel) });
  }

  return async (mirror, path, request) => {
    const { origin } = new URL(mirror.url);
    let url = new URL(mirror.url + path);
    for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      const login = mirror.login && url.origin === origin ? { authorization: basic(mirror.login) } : {};
      const sent = await send(url, { ...request, headers: { ...request.headers, ...login } });
      const [response] = (await once(sent, 'response')) as [IncomingMessage];
      const { location } = response.headers;
      if (!location || ![301, 302, 303, 307, 308].includes(response.statusCode ?? 0)) return response;
      response.resume();
      url = new URL(location, url);
    }
    throw new Error(`${mirror.url} redirects more than ${MOST_REDIRECTS} times`);
  };
}

function serverName(url: URL): string {
  return isIP(url.hostname) ? '' : url.hostname;
}

function basic(login: string): string {
  return `Basic ${Buffer.from(login).toString('base64')}`;
}
