// Loaded into each Node process of a test command. Where that is jest or vitest, it asks for a JSON report.
const path = require('path');

const program = (process.argv[1] || '').replace(/\\/g, '/');
const report = path.join(__dirname, `jest-${process.pid}.json`);
const ownFlags = process.argv.slice(2);
let flags = [];
if (/\/(\.bin\/jest|bin\/jest(\.js)?)$/.test(program)) {
  flags = ['--ci', '--json', `--outputFile=${report}`];
  // By then jest has read them. Tests that it runs in this process must not see them.
  setImmediate(() => process.argv.splice(2 + ownFlags.length));
} else if (/\/(bin\/vitest|\.bin\/vitest|vitest\/vitest\.mjs)$/.test(program)) {
  const readable = ownFlags.some((flag) => flag.startsWith('--reporter')) ? [] : ['--reporter=default'];
  flags = [...readable, '--reporter=json', `--outputFile.json=${report}`];
}
if (flags.length && !process.env.BENCH_IN_RUNNER) {
  process.env.BENCH_IN_RUNNER = '1'; // A runner that the tests start is theirs.
  process.argv.push(...flags.filter((flag) => !ownFlags.includes(flag)));
}
