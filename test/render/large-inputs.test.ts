// Sound inputs that come near a limit.
import { expect, test, vi } from 'vitest';
import { render, renderTemplate } from './rendering.js';

const machine = (value: string) => `resource "aws_instance" "a" {\n  user_data = "#!\${${value}}"\n}\n`;

test('a table that every host shares is not counted as made anew for each', async () => {
  const rules = Array.from({ length: 2000 }, (_, n) => ({ name: `n${n}`, port: n }));
  const hosts = '[for n in range(100) : merge({ rules = rules }, { n = n })]';
  expect((await renderTemplate(`\${${hosts}[99].rules[7].name}`, { rules })).text).toBe('n7');
});

test('an attribute of a plan that is past a limit is refused only where it is used', async () => {
  const values = { id: 'x1', items: Array(300_001).fill(null) };
  const resources = [{ address: 'data.big.a', type: 'big', mode: 'data', values }];
  const plan = JSON.stringify({ format_version: '1.2', planned_values: { root_module: { resources } } });
  const using = (value: string) =>
    render({ 'main.tf': `${machine(value)}data "big" "a" {}`, plan }, { terraform: { plan: 'plan' } });
  expect((await using('data.big.a.id')).text).toBe('#!x1');
  expect((await using('length(data.big.a.items)')).faults).toEqual(['render-limit main.tf:2']);
});

test('the limit on terms is for each expression, not for the file', async () => {
  const half = `[${'null,'.repeat(160_000)}]`;
  const main = `locals {\n a = ${half}\n b = ${half}\n}\n${machine('1')}`;
  expect((await render({ 'main.tf': main }, { terraform: {} })).text).toBe('#!1');
});

test('time that a busy machine spends elsewhere does not count against regular expressions', async () => {
  let now = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => (now += 1000));
  const { text } = await renderTemplate('%{ for n in range(9) }${replace("a.${n}", "/[^0-9]/", "")}%{ endfor }');
  clock.mockRestore();
  expect(text).toBe('012345678');
});
