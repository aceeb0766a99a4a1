const PREFIX = 'user.bootcheck.';

/** Labels as keys of an instance's configuration. */
export function labelConfig(labels: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(labels).map(([key, value]) => [PREFIX + key, value]));
}

export function labelsIn(config: Record<string, string>): Record<string, string> {
  const labels = Object.entries(config).filter(([key]) => key.startsWith(PREFIX));
  return Object.fromEntries(labels.map(([key, value]) => [key.slice(PREFIX.length), value]));
}
