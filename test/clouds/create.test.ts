import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { hostTable, METADATA_HOSTS } from '../../harness/clouds/hosts.js';
import { cloudSchema } from '../../harness/clouds/schema.js';
import { serverOverlay } from '../../harness/clouds/stand-in.js';
import { cloudFor, standInFor } from './stand-in.js';

describe('the cloud key', () => {
  test.each([
    ['gcp', '', /one of nocloud, azure, ec2/],
    [['azure'], '', /one of nocloud, azure, ec2/],
    [{ region: 'westeurope' }, 'name', /one of nocloud, azure, ec2/],
    [{ name: 'azure', imds: 'v2-only' }, '', /imds/],
    [{ name: 'azure', zone: 'westeurope-1' }, 'zone', /a zone such as 1/],
    [{ name: 'azure', vault: 'kv.vault.azure.net' }, 'vault', /without \.vault/],
    [{ name: 'azure', secrets: { db_password: 'long enough' } }, 'secrets.db_password', /letters, digits and hyphens/],
    [{ name: 'azure', secrets: { pin: 12345 } }, 'secrets.pin', /text in quotes/],
    [{ name: 'azure', secrets: { db: { user: 'a', password: 'b' } } }, 'secrets.db', /in quotes, also for JSON/],
    [{ name: 'azure', secrets: { pin: 'abc' } }, 'secrets.pin', /cannot be masked/],
    [{ name: 'azure', secrets: { pin: { env: '$PIN' } } }, 'secrets.pin.env', /without \$/],
    [{ name: 'azure', faults: { forbidden: -1 } }, 'faults.forbidden', /number of requests/],
    [{ name: 'azure', faults: { throttled: true } }, 'faults.throttled', /number of requests/],
    [{ name: 'ec2', region: 'westeurope' }, 'region', /eu-west-1/],
    [{ name: 'ec2', region: 'us-east-1', zone: 'eu-west-1a' }, 'zone', /not in the region/],
    [{ name: 'ec2', tags: { 'cost centre': 'a' } }, 'tags.cost centre', /EC2 serves/],
    [{ name: 'ec2', imds: 'v2' }, 'imds', /v2-only/],
  ])('%j gets one precise error', (value, path, message) => {
    const issues = cloudSchema.safeParse(value).error?.issues ?? [];
    expect(issues.map((issue) => issue.path.join('.'))).toEqual([path]);
    expect(issues[0].message).toMatch(message);
  });

  test("the caller's error map words the issues", () => {
    const { error } = cloudSchema.safeParse({ name: 'azure', regoin: 'x' }, { error: ({ code }) => `mapped ${code}` });
    expect(error?.issues[0].message).toBe('mapped unrecognized_keys');
  });

  test('editors are given every form', () => {
    const schema = JSON.stringify(z.toJSONSchema(cloudSchema, { io: 'input' }));
    for (const word of ['"enum":["nocloud","azure","ec2"]', '"env"', '"scale_set"', '"v2-only"'])
      expect(schema).toContain(word);
  });
});

describe('choosing', () => {
  test('the flag beats the scenario, which beats the resource', () => {
    const resource = { cloud: 'ec2' } as const;
    expect(cloudFor(undefined).cloud.name).toBe('nocloud');
    expect(cloudFor(undefined, { resource }).cloud.name).toBe('ec2');
    expect(cloudFor({ name: 'azure' }, { resource }).cloud.name).toBe('azure');
    expect(cloudFor({ name: 'azure' }, { resource, name: 'nocloud' }).cloud.name).toBe('nocloud');
  });

  test('each setting comes from the scenario, else the resource, else the default', async () => {
    const resource = { region: 'West Europe', size: 'Standard_B1s', adminUser: 'ops', tags: { a: '1', b: '2' } };
    const { cloud, settings } = await standInFor({ name: 'azure', size: 'Standard_F2', tags: { b: 3 } }, { resource });
    expect(cloud.adminUser).toBe('ops');
    expect(settings.compute).toMatchObject({
      location: 'westeurope',
      vmSize: 'Standard_F2',
      tags: 'a:1;b:3',
      resourceGroupName: 'bootcheck',
    });
  });

  test("another cloud's settings are not used", async () => {
    const given = { name: 'ec2', resource: { region: 'westeurope' } } as const;
    const { settings } = await standInFor({ name: 'azure', region: 'uksouth' }, given);
    expect(settings.document).toMatchObject({ region: 'us-east-1', availabilityZone: 'us-east-1a' });
  });
});

describe('secrets', () => {
  const spec = { name: 'azure', secrets: { plain: 'plain-value', db: { env: 'DB_PASSWORD' } } };

  test('are masked, and reach one file that only root reads', async () => {
    const { cloud, files } = await standInFor(spec, { env: { DB_PASSWORD: 'from-the-env' } });
    expect(cloud.secrets.map(({ value }) => value)).toEqual(['plain-value', 'from-the-env']);
    const holders = files.filter(({ content }) => String(content).includes('from-the-env'));
    expect(holders.map(({ mode }) => mode)).toEqual([0o600]);
  });

  test.each([
    [{}, 'is not set'],
    [{ DB_PASSWORD: 'ab' }, 'too few to mask'],
  ])('a variable of %j stops the boot and not lint', async (env, message) => {
    const { cloud, userData } = cloudFor(spec, { env });
    expect(cloud.lint?.(await userData())).toEqual([]);
    await expect(cloud.overlay({ name: 'g', kind: 'vm' })).rejects.toMatchObject({
      name: 'UsageError',
      message: expect.stringContaining(message),
      location: { file: 'scenario.yaml#secrets.db.env' },
    });
  });
});

test.each(['azure', 'ec2'])('the guard of %s bars every address that the stand-in serves', async (name) => {
  const { hosts } = cloudFor(name).cloud;
  const guard = serverOverlay(hosts, '').files.find(({ path }) => path.endsWith('/bootcheck-cloud-guard.service'));
  const barred = /"BARRED=(.*)"/.exec(String(guard?.content))?.[1].split(' ');
  expect(barred).toEqual(
    expect.arrayContaining([...hostTable(hosts).map(({ address }) => address), ...METADATA_HOSTS]),
  );
});
