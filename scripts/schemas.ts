import { z } from 'zod';
import { reportSchema } from '../harness/report/json-schema.js';
import { scenarioSchema } from '../harness/scenario/schema.js';

// Draft 7 is what editors know best.
const options = { io: 'input', target: 'draft-7' } as const;

/** The files of schemas/, by name. */
export default {
  'scenario.json': { title: 'A bootcheck scenario', ...z.toJSONSchema(scenarioSchema, options) },
  'result.json': { title: "bootcheck's results", ...z.toJSONSchema(reportSchema, options) },
};
