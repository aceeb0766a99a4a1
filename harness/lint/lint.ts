import type { Finding } from '../source/finding.js';
import type { CloudName } from '../source/payload.js';
import type { UserData } from '../userdata/model.js';
import type { CloudConfigSchema } from './schema-document.js';

export interface LintOptions {
  cloud: { name: CloudName; adminUser?: string };
  schema?: CloudConfigSchema;
}

export async function lintUserData(userData: UserData, _options: LintOptions): Promise<Finding[]> {
  const { refusal } = userData;
  if (!refusal) return [];
  const message = `The user-data was not read: ${refusal.message}.`;
  return [{ rule: 'over-limit', severity: 'error', stage: 'lint', ...refusal.location, message }];
}

export async function findSecrets(userData: UserData): Promise<string[]> {
  const { password } = userData.config.value;
  return typeof password === 'string' ? [password] : [];
}
