/** Where Debian and Ubuntu keep cloud-init's schema. */
export const SCHEMA_IN_GUEST = '/usr/lib/python3/dist-packages/cloudinit/config/schemas/schema-cloud-config-v1.json';
