import { readFileSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import { expect } from 'vitest';
import type { installMultipass } from './install.js';

/** Answers of Multipass 1.16.3, built from source, with QEMU and a Debian 13 guest. Runs of spinner frames are cut short. */
const records = readFileSync(new URL('fixtures/transcripts.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

export function recorded(name: string) {
  const record = records.find((candidate) => candidate.case === name);
  if (!record) throw new Error(`no recorded case "${name}"`);
  return record;
}

/** What a program can tell from an answer, leaving aside addresses, progress and the wording of yaml-cpp. */
function gist({ exitCode, stdout, stderr }) {
  const hasSpinner = stdout.includes('\x1b[2K');
  const lines = stdout.split('\x1b[0E').filter((piece) => !piece.includes('\b'));
  const shown = stripVTControlCharacters(lines.join('').replaceAll('\x1b[0A', ''));
  return {
    exitCode,
    hasSpinner,
    stdout: shown.startsWith('{') ? JSON.parse(shown.replace(/\d+(\.\d+){3}/g, 'ADDRESS')) : shown,
    stderr: stderr.replace(/^\[\d{4}-.*\n/gm, '').replace(/(configuration: yaml-cpp: error at line) .*/s, '$1'),
  };
}

/** Gives the stand-in each recorded call in turn, and expects the real program's answer. */
export async function replay(multipass: Awaited<ReturnType<typeof installMultipass>>, ...names: string[]) {
  for (const name of names) {
    const record = recorded(name);
    const { stdinData: data } = record;
    const input = data?.base64 ? Buffer.from(data.base64, 'base64') : data?.bytes ? Buffer.alloc(data.bytes) : data;
    expect(gist(await multipass.run(record.argv.slice(1), input)), name).toEqual(gist(record));
  }
}
