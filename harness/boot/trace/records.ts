import { z } from 'zod';

const printed = { time: z.number(), status: z.number(), output: z.string(), suspects: z.array(z.string()) };

const startSchema = z.object({
  event: z.literal('start'),
  time: z.number(),
  /** As `Script.name`, if the script is the user's. */
  name: z.string(),
  path: z.string(),
  /** The script as the guest saved it. */
  text: z.string(),
  marks: z.number(),
  userDataHash: z.string().nullable(),
});

/** `status` is `$?` at the mark, and `output` the end of what was printed since the record before. */
const markSchema = z.object({
  event: z.literal('mark'),
  ...printed,
  at: z.number(),
  kind: z.string(),
  /** Marks in loops and functions are silent from here on. */
  lastRepeat: z.boolean(),
});

/** `refusal` says why the script could not be started at all. */
const endSchema = z.object({ event: z.literal('end'), ...printed, refusal: z.string().optional() });

const recordSchema = z.discriminatedUnion('event', [startSchema, markSchema, endSchema]);

export type MarkRecord = z.output<typeof markSchema>;
export type EndRecord = z.output<typeof endSchema>;

export interface RecordedRun {
  start: z.output<typeof startSchema>;
  marks: MarkRecord[];
  /** Missing when the script is still running, or the guest went down under it. */
  end?: EndRecord;
}

/** Reads what guest/bootcheck_trace wrote. A line that is not a record is skipped. */
export function readRecords(text: string): RecordedRun[] {
  const records = text.split('\n').flatMap((line) => parseRecord(line) ?? []);
  const runs: RecordedRun[] = [];
  for (const record of records) {
    const run = runs.at(-1);
    if (record.event === 'start') runs.push({ start: record, marks: [] });
    else if (run && record.event === 'mark') run.marks.push(record);
    else if (run && record.event === 'end') run.end = record;
  }
  return runs;
}

function parseRecord(line: string): z.output<typeof recordSchema> | undefined {
  try {
    return line ? recordSchema.parse(JSON.parse(line)) : undefined;
  } catch {
    return undefined;
  }
}
