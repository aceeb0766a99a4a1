import { execa } from 'execa';

// Tests run the command line and its detached helpers from dist/.
export default async function build() {
  await execa('node', ['scripts/build.mjs'], { stdio: 'inherit' });
}
