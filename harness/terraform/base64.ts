/** As strict as Go, which skips line ends and nothing else. Undefined when `text` is not base64. */
export function decodeBase64(text: string): Buffer | undefined {
  const bare = text.replace(/[\r\n]/g, '');
  return bare.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(bare) ? Buffer.from(bare, 'base64') : undefined;
}
