import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { config, configPart, jinja, mime, sh } from '../userdata/payload.js';
import { brief, lintText } from './linting.js';

const runcmd = (...entries: string[]) => config(`runcmd:\n${entries.map((entry) => `  - ${entry}`).join('\n')}`);
const bash = (body: string) => `#!/bin/bash\n${body}\n`;
const file = (path: string, rest = 'content: x') => `write_files:\n  - path: ${path}\n    ${rest}`;
const unit = (lines: string) => file('/etc/systemd/system/app.service', `content: "${lines}"`);
const TEMPLATE = file('/opt/a.sh', 'content: "#!/bin/sh\\necho <%= name %>"');
const TOOL = file('/opt/tool.sh', 'content: "#!/bin/sh\\ntrue"');

// Each row: the user-data, then every finding that it gets, as `line severity rule`.
const FAMILIES: Record<string, [string | Buffer, ...string[]][]> = {
  'ignored payloads': [
    ['# cloud-config\nruncmd: [a]\n', '1 error misspelt-header'],
    ['#cloud_config\nruncmd: [a]\n', '1 error misspelt-header'],
    ['#cloud-init\nruncmd: [a]\n', '1 error misspelt-header'],
    ['#/bin/bash\necho hi\n', '1 error misspelt-header'],
    ['## template:jinja\n#cloud-config\nruncmd: [a]\n', '1 error misspelt-header'],
    ...['cloud-config', ' cloud-config', '/cloud-config', 'cloud-init', '/usr/bin/env cloud-config', '/bin/bash'].map(
      (rest): [string, string] => [`#!${rest}\npackages: [a]\n`, '1 error misspelt-header'],
    ),
    ...['bash', '/bash', '/user/bin/env bash', '/bin/bash/', '\\bin\\bash'].map((rest): [string, string] => [
      `#!${rest}\ntrue\n`,
      '1 error misspelt-header',
    ]),
    ...['bin/bash', ' /bin/sh -e', '/bin/env bash', '/usr/local/bin/bash', '/bin/zsh', '/bin/sh\n#cloud-config'].map(
      (rest): [string] => [`#!${rest}\ntrue\n`],
    ),
    ['# set up\n#!/bin/sh\ntrue\n', '1 error header-not-first'],
    [`\n${jinja('hostname: a')}`, '1 error header-not-first'],
    ['apt-get update\n', '1 error missing-header'],
    ['## template: jinja\nhostname: a\n', '2 error missing-header'],
    [Buffer.from(`\ufeff${config('hostname: a')}`, 'utf16le'), '1 error not-utf8'],
    [Buffer.from(config('hostname: a'), 'utf16le'), '1 error not-utf8'],
    [Buffer.from(config('# grüß\nhostname: a'), 'latin1'), '2 error not-utf8'],
    [`\ufeff${sh('true')}`, '1 error byte-order-mark'],
    [`\n${sh('true')}`, '1 error indented-shebang'],
    [gzipSync(config('hostname: a')).toString('base64'), '1 error extra-base64'],
    [mime(configPart('hostname: a')).replace('"B"', '"C"'), '1 error broken-mime'],
    [mime(configPart('hostname: a')).replace('MIME-Version: 1.0\n', ''), '1 error broken-mime'],
    [mime(configPart('hostname: a')).replace(/^/gm, '  '), '1 error broken-mime'],
    [mime('Content-Type: text/cloudconfig\n\nhostname: a'), '5 error unknown-part-type'],
    [mime(configPart('#!/bin/sh\ntrue')), '7 error unknown-part-type'],
    [mime('Content-Type: text/x-shellscript\n\necho hi'), '7 error missing-shebang'],
    [mime(configPart('hostname: a\n# für')), '8 error non-ascii-in-mime'],
    [mime(configPart('final_message: a — b')), '7 error non-ascii-in-mime'],
    [config(file('/a', 'encoding: b64\n    content: abcde')), '5 error bad-encoding'],
    ['', '0 warning empty-user-data'],
    [`\n  \n${config('hostname: a # für')}`],
    [config('runcmd:\n  - |\n    echo a\n    echo b').replaceAll('\n', '\r\n')],
    [sh('true').replaceAll('\n', '\r\n')],
    ['#include\nhttp://localhost/a\n'],
    [mime(configPart('hostname: a'), 'Content-Type: text/plain\n\n')],
  ],
  'YAML traps': [
    [config('hostname:\ta'), '2 error yaml-tab'],
    [runcmd('echo a\tb'), '3 error yaml-tab'],
    [config('final_message: \x1b[1m'), '2 error control-character'],
    [config('runcmd:\n\xa0\xa0- a\n\xa0\xa0- b'), '3 error pasted-character'],
    [config('users:\n  - default\n  - name: a\n\xa0   shell: /bin/sh'), '5 error pasted-character'],
    [runcmd('mkdir\xa0/a'), '3 error pasted-character'],
    [runcmd('echo “a b” > /a'), '3 error pasted-character'],
    [runcmd('ls –l'), '3 error pasted-character'],
    [config(file('/a', 'permissions: “0644”')), '4 error pasted-character'],
    [config(file('/a', 'permissions: 755')), '4 error decimal-mode'],
    [config(file('/a', 'permissions: 400')), '4 error decimal-mode'],
    [config(file('/a', 'permissions: 0644')), '4 warning value-retyped'],
    [config(file('/a', 'content: yes')), '4 error value-retyped'],
    [config(file('/a', 'path: /b')), '4 error duplicate-key'],
    [runcmd('true'), '3 error value-retyped'],
    [runcmd('[chmod, 0755, /a]'), '3 error value-retyped'],
    [runcmd('[tool, --debug, off]'), '3 error value-retyped'],
    [runcmd('[wget, http://localhost/?a=b]'), '3 error yaml-syntax'],
    [runcmd('[test, a, =, b]'), '3 error yaml-syntax'],
    [runcmd('[ -f /a ] && touch /b'), '3 error yaml-syntax'],
    [runcmd('echo Steps:'), '3 error colon-in-command'],
    [runcmd("sed -i 's/ #x/x/' /a"), '3 error comment-cuts-value'],
    [config('keyboard:\n  layout: no'), '3 error value-retyped'],
    [config('packages:\n  - [tool, 1.10]'), '3 error value-retyped'],
    [config('hostname: a\n---\nfqdn: b'), '3 error yaml-syntax'],
    [config('- a'), '2 error not-a-map'],
    [runcmd("echo don’t # it's fine", 'echo "a “b”"', 'echo a:b')],
    [config('packages: [\na,\nb\n]\nfinal_message: "one\ntwo"')],
    [config(file('/Makefile', 'content: |\n      a:\n      \tb\xa0c'))],
    [config('write_files:\n  - &base {path: /a, owner: root}\n  - <<: *base\n    path: /b')],
  ],
  schema: [
    [config('users:\n  - default\n  - name: a\n    ssh_authorised_keys: [k]'), '5 error unknown-key'],
    [config('write_files:\n  - pth: /a'), '3 error unknown-key'],
    [config('write_files:\n  - content: a'), '3 error schema'],
    [config('write_files:\n  path: /a'), '2 error schema'],
    [config('power_state:\n  mode: restart'), '3 error schema'],
    [config('apt_update: true'), '2 warning deprecated'],
    [config('users:\n  - default\n  - name: a\n    sudo: false'), '5 warning deprecated'],
    [config('packages: []'), '2 warning schema'],
    [config('runcmd:'), '2 warning value-retyped'],
    [config('repo_upgrade: all'), '2 error foreign-key'],
    [config('repo_update: true\npackage_update: true'), '2 warning foreign-key'],
    [config('network:\n  version: 2'), '2 error network-in-user-data'],
    [config('x-common: &a [b]\npackages: *a'), '2 warning unknown-key'],
  ],
  order: [
    [config(file('/a', 'owner: ubuntu:ubuntu')), '4 error owner-before-user'],
    [config(`packages: [nginx]\n${file('/a', 'owner: root:nginx')}`), '5 error owner-before-user'],
    [config(`${file('/a', 'owner: app\n    defer: true')}\nruncmd: [useradd app]`), '4 error owner-before-user'],
    [config(file('/a', 'owner: "1000:1000"')), '4 error owner-before-user'],
    [config(`${file('/a', 'owner: redis')}\nruncmd: [apt-get install -y redis]`), '4 error owner-before-user'],
    [config(file('/home/ubuntu/a')), '3 error home-before-user'],
    [config(`${TOOL}\nbootcmd:\n  - sh /opt/tool.sh`), '6 error bootcmd-too-early'],
    [config('packages: [nginx]\nbootcmd:\n  - nginx -t'), '4 error bootcmd-too-early'],
    [config('bootcmd:\n  - chown ubuntu /srv'), '3 error bootcmd-too-early'],
    [config(`${TOOL}\nruncmd:\n  - cd /opt\n  - sudo ./tool.sh`), '7 error not-executable'],
    [config(`${TOOL}\nruncmd:\n  - [/opt/tool.sh]`), '6 error not-executable'],
    [config(file('/var/lib/cloud/scripts/per-boot/a', 'content: "#!/bin/sh"')), '3 error not-executable'],
    [
      mime(configPart('packages: [a]'), configPart('packages: [b]', 'X-Merge-Type: list(append)+dict()+str()\n')),
      '12 error lost-in-merge',
    ],
    [mime(configPart('packages: [a]', 'X-Merge-Type: list(append)\n')), '6 error bad-merge-rule'],
    [mime(...Array(2).fill('Content-Disposition: attachment; filename="a.sh"\n\n#!/bin/sh')), '11 error lost-in-merge'],
    [config(file('/a', 'owner: nobody:nobody')), '4 error owner-before-user'],
    [config(file('/a', 'owner: adm')), '4 error owner-before-user'],
    [config(file('/a', 'owner: nobody:nogroup'))],
    [config(file('/a', 'owner: syslog:syslog'))],
    [config('packages: [netplan.io, kpartx]\nbootcmd:\n  - netplan apply\n  - kpartx -a /dev/sdb')],
    [config(file('/var/www/a', 'owner: www-data:adm'))],
    [config(file('/home/ubuntu/a', 'owner: ubuntu\n    defer: true'))],
    [config(`bootcmd: [useradd -m app]\n${file('/home/app/a', 'owner: app:app')}`)],
    [config(`${file('/home/ubuntu/a')}\nruncmd: ["chown -R ubuntu: /home/ubuntu"]`)],
    [config(`${TOOL}\nruncmd:\n  - chmod +x /opt/*.sh\n  - /opt/tool.sh`)],
    [config(`${TOOL}\nruncmd:\n  - sh /opt/tool.sh`)],
    [config(`${TOOL}\nbootcmd:\n  - test -f /opt/tool.sh && sh /opt/tool.sh`)],
    [mime(configPart('hostname: a\npackages: [a]'), configPart('hostname: b\npackages: [a, b]'))],
  ],
  shell: [
    [runcmd('echo "a', 'echo b'), '3 error shell-syntax'],
    [runcmd('if true; then', 'echo b'), '3 error shell-syntax'],
    [bash('if true; then\n  cat > /a <<EOF\n  a\n  EOF\nfi'), '3 error shell-syntax'],
    [runcmd('echo ${app.name}'), '3 error shell-syntax'],
    [sh('touch /a \\ \n  /b'), '2 error shell-syntax'],
    [sh('cat > /a <<EOF\nb\nEOF  \ntouch /c'), '2 error shell-syntax'],
    [sh('touch /a\\ b \\\n  /c\ncut -d\\  -f1 /a\ncut -f1 /a -d\\ \n')],
    [runcmd('[sh, -c, "echo ("]'), '3 error shell-syntax'],
    ...[
      'source /a',
      'if [[ -f /a ]]; then b; fi',
      'a=(b c)',
      'cat <<< a',
      'diff <(a) b',
      'mkdir /srv/{a,b}',
      'set -euo pipefail',
      'test a == b',
      'a &> /log',
      'echo -e "a" > /b',
      'function f { a; }',
      'a=b; echo ${a//b/c}',
    ].map((line): [string, string] => [runcmd(line), '3 error bash-syntax']),
    [config(`${file('/a.sh', 'content: "#!/bin/bash\\nsource /b"')}\nruncmd: [sh /a.sh]`), '4 error bash-syntax'],
    [runcmd('[cat, /a, "|", wc]'), '3 error list-form-command'],
    [runcmd('["systemctl start app"]'), '3 error list-form-command'],
    [runcmd('[rm, /tmp/*.log]'), '3 warning list-form-command'],
    [runcmd('sudo echo a > /etc/a'), '3 warning sudo-redirect'],
    [runcmd('sudo -u app echo a > /home/app/a'), '3 error sudo-redirect'],
    [runcmd("su - app -c 'sudo echo a > /etc/a'"), '3 error sudo-redirect'],
    [bash('cat > /a.service <<EOF\nExecReload=kill $MAINPID\nEOF'), '3 error heredoc-expands'],
    [bash('cat > /a.sh <<EOF\nn=1\necho $n\nEOF'), '4 error heredoc-expands'],
    [runcmd('echo "try_files $uri" > /a'), '3 warning unset-variable'],
    [runcmd('sudo apt upgrade'), '3 warning apt-without-yes'],
    [runcmd('[cloud-init, status, --wait]'), '3 error waits-for-cloud-init'],
    [bash('while [ ! -f /var/lib/cloud/instance/boot-finished ]; do sleep 1; done'), '2 error waits-for-cloud-init'],
    [config(`${unit('After=cloud-final.service')}\nruncmd:\n  - systemctl enable --now app`), '6 error unit-deadlock'],
    [
      bash("cat > /etc/systemd/system/a.service <<'E'\nAfter=cloud-init.target\nE\nsystemctl start a"),
      '5 error unit-deadlock',
    ],
    [config(unit('After=cloud-final.service\\nWantedBy=multi-user.target')), '4 warning unit-deadlock'],
    [config('bootcmd:\n  - systemctl restart ssh'), '3 warning unit-deadlock'],
    [bash('shutdown -r now\ntouch /a'), '2 error reboot-before-end'],
    [config('bootcmd: [reboot]'), '2 error reboot-before-end'],
    [runcmd('exit 0', 'touch /a'), '3 error exit-before-end'],
    ['#!/bin/sh\ntouch /a\r\n', '2 error crlf-script'],
    [bash('source /a\nif [[ -f /a ]]; then mkdir /{a,b}; fi')],
    [runcmd('[bash, -c, "source /a && b &> /c"]', 'for i in 1 2; do', 'echo $i', 'done', 'find / -exec rm {} +')],
    [runcmd('[find, /a, -exec, rm, "{}", ";"]', '[sh, -c, "a > /b"]', 'echo a | sudo tee /a', 'echo $$ > /a.pid')],
    [bash('a=1\nread -r b\ncat > /a <<EOF\n$a $b \\$c $(date) ${d:-1}\nEOF\ncat <<"EOF"\n$e\nEOF')],
    [bash('. /etc/os-release\ncat > /a <<EOF\n$VERSION_CODENAME\nEOF')],
    [runcmd('apt-get -qy install a', 'yes | apt install b', 'apt-get update', 'shutdown -r +1', 'touch /a', 'reboot')],
    [config(`${unit('After=cloud-final.service')}\nruncmd:\n  - systemctl start --no-block app`)],
    [runcmd('(cloud-init status --wait; touch /a) &')],
    ['#!/usr/bin/env python3\nprint("(")\n'],
  ],
  'written scripts that nothing runs': [
    [config(TEMPLATE), '4 warning shell-syntax'],
    [config(`${TEMPLATE}\nruncmd:\n  - erb /opt/a.sh > /opt/b.sh\n  - sh /opt/b.sh`), '4 warning shell-syntax'],
    [config(`${TEMPLATE}\nruncmd:\n  - sed -i 's/<.*>/a/' /opt/a.sh\n  - sh /opt/a.sh`), '4 warning shell-syntax'],
    [config(file('/opt/a.sh', 'content: "#!/bin/sh\\nsource /a"')), '4 warning bash-syntax'],
    [config(file('/opt/a.sh', 'content: "#!/bin/sh\\r\\ntrue"')), '4 warning crlf-script'],
    [config(`${TEMPLATE}\nruncmd: [sh /opt/a.sh]`), '4 error shell-syntax'],
    [config(`${TEMPLATE}\n  - {path: /etc/cron.d/a, content: "@daily root sh /opt/a.sh"}`), '4 error shell-syntax'],
    [config(`${TEMPLATE}\nruncmd: [systemd-run sh /opt/a.sh]`), '4 error shell-syntax'],
    [config(TEMPLATE.replace('/opt', '/etc/profile.d')), '4 error shell-syntax'],
  ],
  'jinja and unrendered templates': [
    [config('hostname: {{ v1.local_hostname }}'), '2 error jinja-without-header'],
    [bash('echo {{ ds.meta_data.region }}'), '2 error jinja-without-header'],
    [config('hostname: {{ local_hostname }}'), '2 error jinja-without-header'],
    [config('hostname: "{{ local_hostname }}"'), '2 error jinja-without-header'],
    [config(file('/etc/agent.conf', 'content: id={{ instance_id }}')), '4 warning jinja-without-header'],
    [sh('agent --name "{{ instance_id }}"'), '2 warning jinja-without-header'],
    [config(file('/etc/agent.conf', 'content: id={{ instance_id }} app={{ app_name }}'))],
    [config(file('/srv/agent.j2', 'content: id={{ instance_id }}'))],
    [sh('sed -i "s/{{ instance_id }}/a/" /etc/agent.conf')],
    [config('## template: jinja\nhostname: "{{ v1.region }}"'), '2 error jinja-not-rendered'],
    [jinja('runcmd:\n  - docker ps --format "{{.ID}}"'), '4 error jinja-foreign-braces'],
    [jinja('runcmd:\n  - echo "{{ $labels.job }}"'), '4 error jinja-foreign-braces'],
    [jinja('runcmd:\n  - echo "{{ app_name }}"'), '4 error jinja-foreign-braces'],
    [`## template: jinja\n${bash('a=b\necho ${#a}')}`, '4 error jinja-foreign-braces'],
    [jinja('{% if v1.region %}\nhostname: a'), '3 error jinja-syntax'],
    [jinja('hostname: {{ v1.local-hostname }}'), '3 error jinja-undefined'],
    [jinja('hostname: {{ v1.hostname }}'), '3 error jinja-undefined'],
    [jinja('{% if v1.region %}\nhostname: a\n{% else %}\nhostnme: b\n{% endif %}'), '6 error unknown-key'],
    [config('hostname: ${name}'), '2 warning not-a-template'],
    [config(file('/etc/app.conf', 'content: name=${app_name}')), '4 warning not-a-template'],
    [config(file('/opt/main.bicep', "content: name='st${location}'"))],
    [bash('a=1\necho $${a}'), '3 error double-dollar'],
    [jinja('{% if v1.region == "a" %}\nhostname: a\n{% endif %}\n{% if v1.region != "a" %}\nhostname: b\n{% endif %}')],
    [
      jinja(
        '{% set n = v1.region | upper %}\npackage_update: {{ n is defined }}\nfqdn: {{ n ~ ": #" }}.lan\npackages:\n{% for p in ["a"] %}\n  - {{ p }}\n{% endfor %}',
      ),
    ],
    [
      jinja(
        'runcmd:\n  - docker ps --format {% raw %}"{{.ID}}"{% endraw %} > /a\n  - echo {{ "a" if v1.region else "b" }}',
      ),
    ],
    [jinja('hostname: a\n{{ ds.meta_data.extra }}')],
    [runcmd('docker ps --format "{{.ID}}"', 'cloud-init query -f "{{ v1.region }}"')],
    [config(`${file('/srv/compose.yaml', 'content: "tag: ${TAG}"')}\nfinal_message: up \${UPTIME}`)],
  ],
  'what a script takes for granted': [
    [bash('su - app\nmkdir site'), '2 warning su-without-command'],
    [runcmd('sudo -i -u app', 'mkdir site'), '3 warning su-without-command'],
    [bash("su - app <<'EOF'\nmkdir site\nEOF\nsu app -c ls\necho ls | su - app\nsudo su -")],
    [bash('mkdir "$HOME/.tool"'), '2 warning home-unset'],
    [bash('export HOME=/root\nmkdir $HOME/.tool')],
    [bash("su - app -c 'mkdir $HOME/.tool'")],
    [jinja(file('/a', `encoding: b64\n    content: ${btoa('{{ v1.region }}')}`)), '6 error jinja-not-rendered'],
    [jinja(file('/a', `encoding: b64\n    content: ${btoa('{{ .Name }}')}`))],
  ],
  'lock-outs': [
    [config('users: [deploy]'), '2 warning users-without-default'],
    [config('users:\n  - default\n  - name: a\n    passwd: $6$salt$hash'), '5 error password-locked'],
    [config('users:\n  - default\n  - name: a\n    groups: [sudo, a]'), '5 error user-in-own-group'],
    [config('groups: [a]\nusers: [default, a]'), '2 error user-in-own-group'],
    [config('users: [default, operator]'), '2 error user-in-own-group'],
    [
      config('users:\n  - default\n  - {name: a, lock_passwd: false, passwd: hunter22}'),
      '4 error password-not-hashed',
      '4 warning secret-in-user-data',
    ],
    [config('users:\n  - name: a\n    ssh_authorized_keys: [k]')],
    [
      config(
        'groups: [a]\nusers:\n  - default\n  - {name: a, primary_group: a, passwd: $6$salt$hash, lock_passwd: false}',
      ),
    ],
  ],
  'configs that work, beside their faulty neighbours': [
    [runcmd('echo 👨\u200d🔧 > /a')],
    [runcmd('echo 日本\u3000語'), '3 warning pasted-character'],
    [runcmd('touch /a\u200d'), '3 error pasted-character'],
    [runcmd('echo “all done”'), '3 warning pasted-character'],
    [runcmd('echo “a” | tee /a'), '3 error pasted-character'],
    [sh('a=$(echo “b”)'), '2 error pasted-character'],
    [sh('apt-get install –y a'), '2 error pasted-character'],
    [sh('[ -n "$BASH_VERSION" ] || exec bash "$0" "$@"\n[[ -f /a ]]')],
    [sh('[ -n "$BASH_VERSION" ] && source /a')],
    [sh('source /a || . /a')],
    [sh('source /a || exit 1'), '2 error bash-syntax'],
    [sh('(set -o pipefail) 2>/dev/null && set -o pipefail')],
    [sh('set -o pipefail || true'), '2 error bash-syntax'],
    [sh('app & disown'), '2 warning bash-syntax'],
    [sh('app -d {\\"a\\":1,\\"b\\":2}')],
    [runcmd('sudo -u app echo a > /home/app/a', 'chown -R app /home/app')],
    [runcmd('sudo -u app make > /home/app/log'), '3 warning sudo-redirect'],
    [runcmd('chown app /opt/app', "su app -c 'sudo echo a > /opt/app/a'")],
    ...['chown -R ubuntu /home/*', 'cd /home && chown ubuntu ubuntu', 'install -d -o ubuntu /home/ubuntu'].map(
      (mend): [string] => [config(`${file('/home/ubuntu/a')}\nruncmd:\n  - ${mend}`)],
    ),
    [config(`${file('/home/ubuntu/a')}\nruncmd:\n  - chown ubuntu /home/ubuntu/a`), '3 error home-before-user'],
    [config(`${TOOL}\nruncmd:\n  - go() { /opt/tool.sh; }\n  - chmod +x /opt/tool.sh\n  - go`)],
    [config(`${unit('[Service]\\nExecStartPre=/bin/chmod +x /a\\nExecStart=/a')}\n  - {path: /a, content: x}`)],
    [
      config(`${file('/etc/apt/sources.list')}\nbootcmd:\n  - cp /etc/apt/sources.list /root`),
      '6 warning bootcmd-too-early',
    ],
    [config('users: [default, {name: www-data, groups: [www-data]}]')],
    [bash('reboot\necho rebooting'), '2 warning reboot-before-end'],
    [bash('cat > /a <<EOF\n$SUDO_UID\nEOF')],
  ],
};

describe.each(Object.entries(FAMILIES))('%s', (_, rows) => {
  test.each(rows.map(([text, ...expected]) => ({ name: JSON.stringify(text.toString()), text, expected })))(
    '$name',
    async ({ text, expected }) => expect(brief(await lintText(text))).toEqual(expected),
  );
});

describe('clouds', () => {
  const ofSize = (bytes: number) => sh('#'.repeat(bytes - 11));

  test.each([
    ['ec2', 16_384],
    ['azure', 65_535],
  ] as const)('%s takes %d bytes and no more', async (name, limit) => {
    expect(await lintText(ofSize(limit), { name })).toEqual([]);
    const findings = await lintText(ofSize(limit + 1), { name });
    expect(brief(findings)).toEqual(['0 error size-limit']);
    expect(findings[0].fix).toMatch(/With gzip it is about \d+ bytes, which fits/);
  });

  test.each([
    [16_000, []],
    [16_300, ['0 warning size-limit']],
    [16_450, ['0 warning size-limit']],
    [16_700, ['0 error size-limit']],
  ])("gzip data of %d bytes may be a little more or less from Terraform's library", async (bytes, expected) => {
    const findings = await lintText(gzipSync(ofSize(bytes - 23), { level: 0 }), { name: 'ec2' });
    expect(brief(findings.filter(({ rule }) => rule === 'size-limit'))).toEqual(expected);
  });

  test('EC2 undoes one spare layer of base64, and Azure does not', async () => {
    const text = Buffer.from(config('hostname: a')).toString('base64');
    expect(await lintText(text, { name: 'ec2' })).toEqual([]);
    expect(brief(await lintText(text, { name: 'azure' }))).toEqual(['1 error extra-base64']);
  });

  test("Azure's admin user and network", async () => {
    const azure = { name: 'azure', adminUser: 'ops' } as const;
    expect(brief(await lintText(config(file('/home/ops/a')), azure))).toEqual(['3 error home-before-user']);
    expect(brief(await lintText(config('users: [a]'), azure))).toEqual(['2 error users-without-default']);
    const netplan = config(file('/etc/netplan/60-own.yaml'));
    expect(brief(await lintText(netplan, azure))).toEqual(['3 warning azure-network-config']);
    expect(await lintText(netplan)).toEqual([]);
  });
});
