// Files as Windows and editors save them. Terraform 1.11 gives the same text, or refuses them too.
import { expect, test } from 'vitest';
import { render } from './rendering.js';

const MAIN = 'variable "a" {}\nresource "aws_instance" "a" {\n  user_data = templatefile("t", { a = var.a })\n}\n';
const FILES = { 'main.tf': MAIN, t: '#!${a}\n', 'terraform.tfvars': 'a = "café"\n' };
const windows = (text: string) => `\ufeff${text.replaceAll('\n', '\r\n')}`;

test.each([
  ['main.tf', windows(MAIN), '#!café\n'],
  ['t', windows('#!${a}\n'), '#!café\r\n'],
  ['terraform.tfvars', windows('a = "café" # note\n'), '#!café\n'],
  ['terraform.tfvars', windows('a = <<-EOT\n  one\n  EOT\n'), '#!one\r\n\n'],
  ['terraform.tfvars.json', '{\r\n\t"a": "json"\r\n}\r\n', '#!json\n'],
  ['main.tf', Buffer.from(`# für\n/* für */\n${MAIN}// für`, 'latin1'), '#!café\n'],
  ['terraform.tfvars', Buffer.from('a = "b" # für\n', 'latin1'), '#!b\n'],
])('%s saved as %j is read', async (name, content, expected) => {
  expect((await render({ ...FILES, [name]: content }, { terraform: {} })).text).toBe(expected);
});

test.each([
  ['main.tf', MAIN.replaceAll('\n', '\r'), 1, 'a carriage return with no line feed'],
  ['main.tf', MAIN.replace('  user', '\u00a0 user'), 3, 'a no-break space'],
  ['main.tf', Buffer.from(`\ufeff${MAIN}`, 'utf16le'), 1, 'UTF-16'],
  ['terraform.tfvars', Buffer.from('\na = "café"\n', 'latin1'), 2, 'not valid UTF-8'],
  ['terraform.tfvars', Buffer.from('# für\na = <<E\n# für\nE\n', 'latin1'), 3, 'not valid UTF-8'],
  ['terraform.tfvars', Buffer.from('a = = 1\n# für\n', 'latin1'), 1, 'but found "="'],
  ['terraform.tfvars.json', windows('{"a": "json"}'), 1, 'a byte order mark'],
  ['more.tf.json', windows('{}'), 1, 'a byte order mark'],
  ['more.tf.json', '{"locals": {"a": {},\n"a": {}}}', 2, 'already set on line 1'],
  ['terraform.tfvars', 'a = “b”\n', 1, 'a typographic quote'],
  ['terraform.tfvars', "a = 'b'\n", 1, 'a single quote'],
  ['terraform.tfvars', 'a = <<EOT \nb\nEOT\n', 1, 'found a space'],
  ['terraform.tfvars', 'a = <<EOT\nb\nEOT', 1, 'never closed'],
  ['terraform.tfvars.json', '{\n"a": 1,\n}', 3, 'Expected a key in double quotes, but found "}"'],
  ['terraform.tfvars.json', '{\n// note\n"a": 1}', 2, 'found "/"'],
  ['terraform.tfvars.json', '{\n"a": "C:\\Users"}', 2, 'backslash'],
  ['terraform.tfvars.json', '{"a": 1,\n"a": 2}', 2, 'already set on line 1'],
  ['terraform.tfvars.json', '', 1, 'the end of the file'],
])('%s saved as %j is refused with its line and the cause', async (name, content, line, cause) => {
  const { findings } = await render({ ...FILES, [name]: content }, { terraform: {} });
  expect(findings).toMatchObject([
    { file: expect.stringContaining(name), line, message: expect.stringContaining(cause) },
  ]);
});

test('a .tf.json file may repeat a key that names blocks', async () => {
  const json = `{"locals": {"a": "#!"}, "locals": {"b": "x"}, "resource": {"null_resource": {"a": {}}},
    "resource": {"aws_instance": {"a": {"user_data": "\${local.a}\${local.b}"}}}}`;
  expect((await render({ 'main.tf.json': json }, { terraform: {} })).text).toBe('#!x');
});
