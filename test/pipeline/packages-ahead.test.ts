import { expect, test } from 'vitest';
import { packagesAhead } from '../../harness/pipeline/watch/packages-ahead.js';
import { configPart, mime, modelOf } from '../userdata/payload.js';

const PLAIN = '#cloud-config\npackages: [nginx, libssl3t64]\n';

test.each([
  '',
  'package_update: true\napt_update: true\nruncmd: [nginx -t]',
  'write_files: [{path: /var/www/html/index.html, content: hi}]',
  'write_files: [{path: /usr/local/bin/a, content: hi, owner: "root:root"}]',
  'write_files: [{path: /srv/a, content: hi, owner: nginx, append: true, defer: true}]',
  'write_files: [{path: /etc/apt/sources.list.d/a.list, content: hi, defer: true}]',
])('packages are installed ahead beside %j', async (more) => {
  expect(packagesAhead(await modelOf(PLAIN + more))).toEqual(['nginx', 'libssl3t64']);
});

test.each([
  `${PLAIN}apt: {sources: {a: {source: "deb http://a.example a main"}}}`,
  `${PLAIN}apt_proxy: http://a.example`,
  `${PLAIN}bootcmd: [echo]`,
  `${PLAIN}cloud_final_modules: [scripts_user]`,
  `${PLAIN}write_files: [{path: /etc/apt/preferences.d/pin, content: hi}]`,
  `${PLAIN}write_files: [{path: /usr/sbin/policy-rc.d, content: exit 101}]`,
  `${PLAIN}write_files: [{path: /srv/a, content: hi, owner: "root:nginx"}]`,
  `${PLAIN}write_files: [{path: /etc/nginx/nginx.conf, content: hi, append: true}]`,
  `${PLAIN}write_files: [{path: /usr/share/nginx/html/index.html, content: hi}]`,
  `${PLAIN}mounts: [["files:/a", /mnt, nfs]]`,
  `${PLAIN}ntp: {enabled: true}`,
  `${PLAIN}package_reboot_if_required: true`,
  '#cloud-config\npackages: [nginx, [curl, "8.5"]]',
  '#cloud-config\npackages: [nginx, curl-]',
  '#cloud-config\npackages: [nginx, --purge]',
  '#cloud-config\npackages: [nginx, {snap: [lxd]}]',
  '## template: jinja\n#cloud-config\npackages:\n  - nginx\n  - linux-{{ v1.cloud_name }}',
  '## template: jinja\n#cloud-config\npackages:\n  - curl\n{% if v1.region %}\n  - nginx\n{% endif %}',
  mime(configPart(PLAIN), 'Content-Type: text/cloud-boothook\n\n#!/bin/sh\ntrue'),
])('and none for %j', async (config) => {
  expect(packagesAhead(await modelOf(config))).toEqual([]);
});
