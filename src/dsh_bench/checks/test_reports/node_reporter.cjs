// A reporter for node:test, which writes each event beside this file as it comes.
const fs = require('fs');
const path = require('path');

const report = path.join(__dirname, `node-${process.pid}.jsonl`);

module.exports = async function* (events) {
  for await (const { type, data } of events) {
    const error = data.details?.error;
    const event = {
      type,
      name: data.name,
      file: data.file,
      nesting: data.nesting,
      isSuite: data.details?.type === 'suite',
      isSkipped: data.skip !== undefined || data.todo !== undefined,
      message: String(error?.cause?.message ?? error?.message ?? data.message ?? ''),
    };
    if (type !== 'test:stdout') fs.appendFileSync(report, JSON.stringify(event) + '\n');
  }
};
